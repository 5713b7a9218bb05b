#include <ATen/Parallel.h>
#include <ccosil/detail/parallel_parts.h>
#include <torch/utils.h>

#include "kernels/kernels.h"

namespace ccosil::detail {

void for_each_part(int64_t count, const torch::Tensor& rows,
                   const std::function<void(int64_t)>& run) {
  const bool has_few_rows = rows.is_cpu() && rows.size(0) < 8 * int64_t{at::get_num_threads()};
  const auto backend = kernels::BackendGuard::current();
  at::parallel_for(0, count, has_few_rows ? 1 : count, [&](int64_t begin, int64_t end) {
    const torch::NoGradGuard no_grad;
    const at::AutoDispatchBelowADInplaceOrView skips_autograd;
    const kernels::BackendGuard guard(backend);
    for (int64_t index = begin; index < end; ++index) run(index);
  });
}

}  // namespace ccosil::detail
