#pragma once

#include "layout.h"

namespace ccosil::io {

/// Expands the columns of delimited text whose cells are lists, such as "[0.1, 0.2]".
class VectorCells {
 public:
  /// A column is a vector if its first cell in the sample is one, or a model has its components.
  VectorCells(const Layout& layout, const SourceOptions& options);

  [[nodiscard]] const SourceMetadata& metadata() const { return metadata_; }

  /// Replaces each vector column by its components. A cell of another dimension is a row error.
  void expand(Block& block) const;

 private:
  SourceMetadata metadata_;
  /// For each column of the file: 0 if it is no vector.
  std::vector<size_t> dimensions_;
};

}  // namespace ccosil::io
