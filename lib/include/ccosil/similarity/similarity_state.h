#pragma once

#include <ccosil/core/state.h>
#include <ccosil/similarity.h>

namespace ccosil {

/// The configuration, parameters and buffers of `similarity`.
State save_similarity(const Similarity& similarity);

/// Rebuilds a `Metric` on a registered embedding. With `factory`, it fills the instance that
/// `factory` returns instead, and throws unless its class and tensor shapes are the saved ones.
SimilarityPtr load_similarity(const State& state, int64_t feature_count,
                              const SimilarityFactory& factory = {});

}  // namespace ccosil
