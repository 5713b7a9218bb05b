#pragma once

#include <ccosil/metrics/retrieval.h>
#include <ccosil/model_selection/cross_validation.h>

// Prints each classifier's mean scores, and those of its folds if it has any.
namespace ccosil::cli {

void print_scores(const std::vector<Evaluation>& results,
                  const std::optional<RetrievalScores>& retrieval = {});

/// `labels` names the classes.
void print_scores_json(const std::vector<Evaluation>& results, const Labels& labels,
                       const std::optional<RetrievalScores>& retrieval = {});

}  // namespace ccosil::cli
