#pragma once

#include <ccosil/recipes/fit_options.h>

#include <chrono>

namespace ccosil::detail {

using Deadline = std::chrono::time_point<std::chrono::steady_clock, std::chrono::duration<double>>;

struct FittedSimilarity {
  SimilarityPtr similarity;
  std::vector<double> losses;
  /// The text of `kRecipeNote`.
  std::string description;
};

/// `callbacks` that also stop training at `deadline`.
inline Callbacks add_deadline(const Callbacks& callbacks, Deadline deadline) {
  return {[on_epoch = callbacks.on_epoch, deadline](const Progress& progress) {
            return (!on_epoch || on_epoch(progress)) && std::chrono::steady_clock::now() < deadline;
          },
          callbacks.on_gradients};
}

}  // namespace ccosil::detail
