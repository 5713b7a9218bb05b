// MPI's default handler ends the job on any error, so no return code needs checking.
#include "communicator.h"

#include <ccosil/core/error.h>
#include <mpi.h>

#include <numeric>

namespace ccosil::distributed {

torch::Tensor flatten_tensors(const std::vector<torch::Tensor>& tensors) {
  std::vector<torch::Tensor> parts{torch::empty({0}, torch::kDouble)};
  for (const auto& tensor : tensors)
    parts.push_back(tensor.detach().flatten().to(torch::kCPU, torch::kDouble));
  return torch::cat(parts);
}

Communicator::Communicator() {
  // LibTorch has threads of its own, which make no MPI calls.
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine);
  MPI_Comm_rank(machine, &local_rank_);
  MPI_Comm_free(&machine);
}

Communicator::~Communicator() { MPI_Finalize(); }

void Communicator::abort() {
  MPI_Abort(MPI_COMM_WORLD, 1);
  std::_Exit(1);
}

std::vector<torch::Tensor> Communicator::exchange(const torch::Tensor& rows,
                                                  const std::vector<int>& starts,
                                                  const std::vector<int>& counts) const {
  const auto ranks = static_cast<size_t>(size_);
  std::vector<int> received_counts(ranks);
  MPI_Alltoall(counts.data(), 1, MPI_INT, received_counts.data(), 1, MPI_INT, MPI_COMM_WORLD);
  auto shape = rows.sizes().vec();
  shape[0] = std::accumulate(received_counts.begin(), received_counts.end(), int64_t{0});
  require(std::max(shape[0], rows.size(0)) <= std::numeric_limits<int>::max(),
          "a rank holds at most 2 billion rows; use more ranks");
  std::vector<int> offsets(ranks);
  std::exclusive_scan(received_counts.begin(), received_counts.end(), offsets.begin(), 0);
  const auto sent = rows.cpu().contiguous();
  auto received = sent.new_empty(shape);
  // Counted in rows, because MPI's counts are ints.
  MPI_Datatype row = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(
      static_cast<int>(c10::multiply_integers(rows.sizes().slice(1)) * rows.element_size()),
      MPI_BYTE, &row);
  MPI_Type_commit(&row);
  MPI_Alltoallv(sent.const_data_ptr(), counts.data(), starts.data(), row, received.data_ptr(),
                received_counts.data(), offsets.data(), row, MPI_COMM_WORLD);
  MPI_Type_free(&row);
  return received.split_with_sizes(
      std::vector<int64_t>(received_counts.begin(), received_counts.end()));
}

std::vector<torch::Tensor> Communicator::gather(const torch::Tensor& local) const {
  const auto ranks = static_cast<size_t>(size_);
  return exchange(local, std::vector(ranks, 0),
                  std::vector(ranks, static_cast<int>(local.size(0))));
}

std::vector<std::string> Communicator::gather(const std::string& local) const {
  const auto bytes = torch::empty({std::ssize(local)}, torch::kByte);
  local.copy(static_cast<char*>(bytes.data_ptr()), local.size());
  std::vector<std::string> texts;
  for (const auto& part : gather(bytes)) {
    texts.emplace_back(static_cast<const char*>(part.const_data_ptr()),
                       static_cast<size_t>(part.numel()));
  }
  return texts;
}

torch::Tensor Communicator::redistribute_rows(const torch::Tensor& rows) const {
  std::vector<torch::Tensor> partitions;
  std::vector<int> counts;
  for (int to = 0; to < size_; ++to) {
    // Each rank starts at a different destination, which balances the remainders.
    partitions.push_back(rows.slice(0, (to + rank_) % size_, std::nullopt, size_));
    counts.push_back(static_cast<int>(partitions.back().size(0)));
  }
  std::vector<int> starts(counts.size());
  std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
  return torch::cat(exchange(torch::cat(partitions), starts, counts)).to(rows.device());
}

void Communicator::average(const std::vector<torch::Tensor>& tensors) const {
  const auto flat = flatten_tensors(tensors);
  MPI_Allreduce(MPI_IN_PLACE, flat.data_ptr(), static_cast<int>(flat.numel()), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
  const auto means = at::unflatten_dense_tensors(flat / size_, tensors);
  for (size_t i = 0; i < tensors.size(); ++i) tensors[i].copy_(means[i]);
}

}  // namespace ccosil::distributed
