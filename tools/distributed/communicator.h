#pragma once

#include <torch/types.h>

#include <string>
#include <vector>

namespace ccosil::distributed {

/// All the values in one float64 vector on the CPU, for transfer.
torch::Tensor flatten_tensors(const std::vector<torch::Tensor>& tensors);

/// The processes that mpirun started. Every rank must make the same calls in the same order.
/// Tensors may be on any device; they are transferred through host memory.
class Communicator {
 public:
  Communicator();
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  [[nodiscard]] int rank() const { return rank_; }
  /// The rank among the processes of this machine.
  [[nodiscard]] int local_rank() const { return local_rank_; }
  [[nodiscard]] int size() const { return size_; }

  /// Every rank's text, in rank order.
  [[nodiscard]] std::vector<std::string> gather(const std::string& local) const;

  /// Every rank's tensor, on the CPU. They may differ in their first dimension only.
  [[nodiscard]] std::vector<torch::Tensor> gather(const torch::Tensor& local) const;

  /// Sends the rows to the ranks round-robin, and returns those that this rank received.
  [[nodiscard]] torch::Tensor redistribute_rows(const torch::Tensor& rows) const;

  /// Replaces float tensors by their mean over the ranks, in one message.
  void average(const std::vector<torch::Tensor>& tensors) const;

  /// Ends every rank, with the exit code 1.
  [[noreturn]] static void abort();

 private:
  /// Sends `counts[r]` rows from `starts[r]` to each rank `r`, and returns what each sent here.
  [[nodiscard]] std::vector<torch::Tensor> exchange(const torch::Tensor& rows,
                                                    const std::vector<int>& starts,
                                                    const std::vector<int>& counts) const;

  int rank_ = 0;
  int local_rank_ = 0;
  int size_ = 1;
};

}  // namespace ccosil::distributed
