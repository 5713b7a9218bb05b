#include <ccosil/core/case_base.h>
#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>

namespace ccosil {
namespace {

void check_not_empty(int64_t rows) {
  require(rows > 0, "the case base is empty; it needs at least one row");
}

}  // namespace

CaseBase::CaseBase(const torch::Tensor& x, const torch::Tensor& y) : features_(x) {
  detail::check_float_matrix(x, "the cases");
  check_not_empty(x.size(0));
  detail::check_integer_vector(y, x.size(0), "the labels");
  detail::check_finite(x, "cases");
  std::tie(classes_, codes_) = unique_with_inverse(y.to(x.device(), torch::kLong));
  count_classes();
}

CaseBase::CaseBase(const torch::Tensor& x, const torch::Tensor& codes, const torch::Tensor& classes)
    : CaseBase(x, codes) {
  detail::check_integer_vector(classes, classes.numel(), "the classes");
  require(classes_[0].item<int64_t>() >= 0 && classes_[-1].item<int64_t>() < classes.numel(),
          "the class codes must be from 0 to {}", classes.numel() - 1);
  codes_ = labels();
  classes_ = classes.to(classes_.options()).contiguous();
  require((classes_.slice(0, 1) > classes_.slice(0, 0, -1)).all().item<bool>(),
          "`classes` must be strictly increasing");
  count_classes();
}

CaseBase CaseBase::from_regression_targets(const torch::Tensor& x, const torch::Tensor& outcomes) {
  constexpr int64_t kMaxCandidates = 64;
  detail::check_float_matrix(x, "the cases");
  check_not_empty(x.size(0));
  detail::check_finite_vector(outcomes, x.size(0), "the regression targets");
  const auto values = outcomes.detach().to(x.device(), torch::kDouble).contiguous();
  auto candidates = sorted_unique(values);
  if (candidates.size(0) > kMaxCandidates) {
    const auto indices = (torch::arange(kMaxCandidates, x.device()) * (x.size(0) - 1))
                             .floor_divide(kMaxCandidates - 1);
    candidates = sorted_unique(std::get<0>(values.sort()).take(indices));
  }
  const auto bounds = candidates.slice(0, 0, -1) / 2 + candidates.slice(0, 1) / 2;
  CaseBase result(x, torch::bucketize(values, bounds), torch::arange(candidates.size(0)));
  result.outcomes_ = values;
  result.candidates_ = candidates;
  return result;
}

torch::Tensor CaseBase::case_ids() const {
  return case_ids_.defined() ? case_ids_ : torch::arange(size(), codes_.options());
}

void CaseBase::count_classes() {
  const auto tensor_options = codes_.options().dtype(torch::kDouble);
  // On a GPU, bincount would synchronize with the device.
  sizes_ = codes_.is_cpu()
               ? codes_.bincount({}, class_count()).to(tensor_options)
               : torch::zeros({class_count()}, tensor_options)
                     .scatter_add_(0, codes_, torch::ones(codes_.sizes(), tensor_options));
}

torch::Tensor CaseBase::encode(const torch::Tensor& labels) const {
  detail::check_integer_vector(labels, labels.numel(), "the labels");
  const auto device_labels = labels.to(classes_.options()).contiguous();
  auto codes = torch::searchsorted(classes_, device_labels).clamp_max_(class_count() - 1);
  if (const auto found = classes_.take(codes); !found.equal(device_labels)) {
    fail("the label {} is not a class of the case base",
         device_labels.masked_select(found != device_labels)[0].item<int64_t>());
  }
  return codes;
}

CaseBase CaseBase::select(const torch::Tensor& rows) const {
  check_not_empty(rows.numel());
  const auto indices = rows.to(features_.device());
  CaseBase result = *this;
  for (auto* part : {&result.features_, &result.codes_, &result.groups_, &result.weights_,
                     &result.case_ids_, &result.outcomes_}) {
    if (part->defined()) *part = part->index_select(0, indices);
  }
  result.count_classes();
  return result;
}

CaseBase CaseBase::with_features(const torch::Tensor& features) const {
  detail::check_float_matrix(features, "the features");
  require(features.size(0) == size(), "the features must have {} rows, one for each case, got {}",
          size(), features.size(0));
  CaseBase result = *this;
  result.features_ = features;
  for (auto* part : {&result.codes_, &result.sizes_, &result.classes_, &result.groups_,
                     &result.weights_, &result.case_ids_, &result.outcomes_, &result.candidates_}) {
    if (part->defined()) *part = part->to(features.device());
  }
  return result;
}

CaseBase CaseBase::with_groups(const torch::Tensor& groups) const {
  CaseBase result = *this;
  if (groups.defined()) detail::check_integer_vector(groups, size(), "the groups");
  // Renumbered, so that no identifier reaches a model file.
  result.groups_ =
      groups.defined() ? unique_with_inverse(groups.to(codes_.options())).second : groups;
  return result;
}

CaseBase CaseBase::with_weights(const torch::Tensor& weights) const {
  CaseBase result = *this;
  result.weights_ = weights;
  if (!weights.defined()) return result;
  detail::check_finite_vector(weights, size(), "the weights");
  require((weights > 0).all().item<bool>(), "the weights of cases must be above 0");
  result.weights_ = weights.detach().to(features_.device(), torch::kDouble).contiguous();
  return result;
}

CaseBase CaseBase::with_class_similarity(const torch::Tensor& matrix) const {
  CaseBase result = *this;
  result.class_similarity_ =
      matrix.defined()
          ? matrix.detach().to(torch::kCPU, torch::kDouble, false, /*copy=*/true).contiguous()
          : matrix;
  if (!matrix.defined()) return result;
  require(!outcomes_.defined(),
          "`class_similarity` requires classification, but the cases have regression targets");
  require(matrix.sizes() == at::IntArrayRef{class_count(), class_count()},
          "`class_similarity` must have a row and a column for each of the {} classes, got "
          "shape {}",
          class_count(), matrix.sizes());
  const auto& stored = result.class_similarity_;
  detail::check_finite(stored, "class_similarity");
  if (const auto excess = (stored > stored.diagonal().unsqueeze(1)).nonzero(); excess.size(0) > 0) {
    const auto row = excess[0][0].item<int64_t>();
    const auto column = excess[0][1].item<int64_t>();
    fail("class_similarity[{}][{}] ({}) exceeds the diagonal ({}); negate a matrix of distances",
         row, column, stored[row][column].item<double>(), stored[row][row].item<double>());
  }
  return result;
}

CaseBase CaseBase::with_case_ids(const torch::Tensor& case_ids) const {
  if (case_ids.defined()) detail::check_integer_vector(case_ids, size(), "the case IDs");
  CaseBase result = *this;
  result.case_ids_ = case_ids.defined() ? case_ids.to(codes_.options()) : case_ids;
  return result;
}

torch::Tensor CaseBase::sample_stratified_indices(int64_t max_count,
                                                  const torch::Tensor& rows) const {
  auto all = rows.defined() ? rows : torch::arange(size());
  const int64_t count = all.size(0);
  if (count <= max_count) return all;
  const auto by_class = all.take(stable_argsort(codes_.cpu().take(all)));
  return by_class.take(((2 * torch::arange(max_count) + 1) * count).floor_divide(2 * max_count));
}

CaseBase::Sample CaseBase::sample_with_rare_classes(int64_t max_count,
                                                    const torch::Tensor& rows) const {
  const auto all = rows.defined() ? rows : torch::arange(size());
  const auto codes = codes_.cpu().take(all);
  const auto by_class = all.take(stable_argsort(codes));
  const int64_t count = all.size(0);
  if (count <= max_count) return {by_class, {}};
  const int64_t min_class_size = std::max<int64_t>(1, max_count / (4 * class_count()));
  std::vector<int64_t> ranks;
  std::vector<double> factors;
  int64_t first = 0;
  for (const int64_t class_size : to_vector<int64_t>(codes.bincount())) {
    const int64_t kept =
        std::min(class_size, std::max(min_class_size, class_size * max_count / count));
    for (int64_t index = 0; index < kept; ++index) {
      ranks.push_back(first + (((2 * index) + 1) * class_size / (2 * kept)));
      factors.push_back(static_cast<double>(class_size) / static_cast<double>(kept));
    }
    first += class_size;
  }
  return {by_class.take(torch::tensor(ranks)), torch::tensor(factors, torch::kDouble)};
}

CaseBase CaseBase::multiply_weights(const torch::Tensor& factors) const {
  if (!factors.defined()) return *this;
  return with_weights(weights_.defined() ? weights_.cpu() * factors.cpu() : factors);
}

CaseBase CaseBase::detach() const {
  CaseBase result = *this;
  for (auto* part :
       {&result.features_, &result.codes_, &result.sizes_, &result.classes_, &result.groups_,
        &result.weights_, &result.case_ids_, &result.outcomes_, &result.candidates_}) {
    if (part->defined()) *part = part->is_inference() ? part->clone() : part->detach();
  }
  return result;
}

CaseBase CaseBase::to(torch::Device device) const {
  check_device(device);
  return with_features(features_.to(device));
}

}  // namespace ccosil
