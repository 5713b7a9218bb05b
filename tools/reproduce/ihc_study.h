#pragma once

#include <ccosil/similarity/distance.h>

#include <array>
#include <filesystem>

// The study of Lopes and Ribeiro, "Trading off Distance Metrics vs Accuracy in Incremental Learning
// Algorithms".
namespace ccosil::reproduce {

constexpr std::array<std::string_view, 15> kStudySets{
    "balance", "breast", "ecoli", "german",    "glass",   "haberman", "heart", "ionosphere",
    "iris",    "pima",   "sonar", "tictactoe", "vehicle", "wine",     "yeast"};
/// In percent of the training rows.
constexpr std::array kStudyMemories{20, 40, 60, 80, 100};

/// Macro F-scores in percent, as `[2, memories, sets]`: on the test rows, then on all rows. Each is
/// the mean over `repeats` stratified 5-fold cross-validations of the sets in `directory`.
///
/// With a distance, features are scaled to [−1, 1]. Without, each fold learns the default metric.
torch::Tensor run_study(const std::filesystem::path& directory, std::optional<Distance> distance,
                        int64_t repeats);

}  // namespace ccosil::reproduce
