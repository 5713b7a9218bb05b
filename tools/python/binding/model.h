#pragma once

#include <ccosil/analysis/input_validation.h>

#include <mutex>

#include "common.h"

namespace ccosil::python {

/// An immutable `Model`, so that Python threads can share it while the GIL is released.
class BoundModel {
 public:
  explicit BoundModel(Model model);

  [[nodiscard]] const Model& model() const { return current_->model; }
  /// A model with the same schema, whose use does not merge the added cases.
  [[nodiscard]] const Model& schema_model() const { return before_additions_->model; }

  /// `Model::validate`, with the bounds computed once.
  [[nodiscard]] Warnings validate(const Table& rows) const;
  /// The extended model, and the warnings about `rows`.
  [[nodiscard]] std::pair<BoundModel, Warnings> with_added_cases(const Table& rows,
                                                                 const Labels& labels) const;

 private:
  struct Reference {
    Model model;
    std::once_flag flag{};
    std::optional<InputValidator> validator{};

    const InputValidator& get_validator();
  };

  std::shared_ptr<Reference> current_;
  std::shared_ptr<Reference> before_additions_;
};

}  // namespace ccosil::python
