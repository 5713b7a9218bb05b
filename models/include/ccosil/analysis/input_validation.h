#pragma once

#include <ccosil/data/labels.h>
#include <ccosil/model.h>

namespace ccosil {

/// What is imputed or ambiguous in training data. `fit` returns these among its warnings.
Warnings validate_training_data(const Table& table, const Labels& labels);

/// `Model::validate` for rows that arrive in blocks.
class InputValidator {
 public:
  explicit InputValidator(const Model& model);

  void add(const Table& rows);

  /// For all the rows so far.
  [[nodiscard]] Warnings get_warnings() const;

 private:
  struct ColumnCounts {
    /// The range of plausible numbers.
    double lower_bound;
    double upper_bound;
    /// The centre and the weight of a numeric column. Any other has the weight 0.
    double centre = 0;
    double weight = 0;
    size_t out_of_range_count = 0;
    /// The first such cell, and its row counted from 1.
    double first_out_of_range_value = 0;
    int64_t first_out_of_range_row = 0;
    size_t unknown_category_count = 0;
    std::string first_unknown_category{};
  };

  Preprocessor preprocessor_;
  std::vector<ColumnCounts> columns_;
  /// A row is novel if its scaled numbers are farther from the centre than this.
  double max_row_length_;
  size_t novel_count_ = 0;
  int64_t first_novel_row_ = 0;
  size_t missing_count_ = 0;
  int64_t row_count_ = 0;
};

}  // namespace ccosil
