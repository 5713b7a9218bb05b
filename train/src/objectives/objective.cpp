#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/objectives/objective.h>

namespace ccosil {

Step make_batch_step(const torch::Tensor& rows, const torch::Tensor& labels,
                     const torch::Tensor& cases, const torch::Tensor& case_labels) {
  require(cases.defined() == case_labels.defined(), "give the cases together with their labels");
  const auto widen = [](const torch::Tensor& x) {
    return c10::isReducedFloatingType(x.scalar_type()) ? x.to(torch::kFloat) : x;
  };
  const CaseBase queries(widen(rows), labels);
  if (!cases.defined()) {
    const auto own_rows = torch::arange(queries.size(), queries.codes().options()).unsqueeze(1);
    return {queries.features(), queries.codes(), queries, own_rows, {.left_out = own_rows}};
  }
  const CaseBase reference(widen(cases), case_labels);
  const auto [classes, codes] =
      unique_with_inverse(torch::cat({queries.labels(), reference.labels()}));
  return {queries.features(),
          codes.slice(0, 0, queries.size()),
          CaseBase(reference.features(), codes.slice(0, queries.size()), classes),
          torch::full({queries.size(), 1}, -1, codes.options()),
          {}};
}

}  // namespace ccosil
