#pragma once

#include <ccosil/model.h>

namespace ccosil {

/// One entry of `feature_weights`.
struct FeatureWeight {
  /// Its index in `Preprocessor::feature_names()`.
  int64_t feature;
  std::string name;
  double weight;
};

/// `[features, features]` on the CPU: the change in the preprocessed row when each feature
/// increases by one standard deviation, or by one unit of another `Scaling`. A one-hot step also
/// decreases the column's other categories, so that they still sum to 1.
torch::Tensor compute_feature_steps(const Model& model);

/// How far each of those steps moves a row in the learned space, the largest first. For a
/// Mahalanobis metric and a numeric column that is the square root of `M`'s diagonal in
/// `Units::standardized`; for any other similarity, the root mean square over a sample of the
/// cases.
std::vector<FeatureWeight> feature_weights(const Model& model);

}  // namespace ccosil
