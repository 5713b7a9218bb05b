#pragma once

#include <ccosil/core/registry.h>
#include <ccosil/similarity/embedding.h>

#include <typeindex>

namespace ccosil {

/// The built-in embeddings. `automatic` is `linear` or `tabular`, whichever validates better.
enum class EmbeddingKind { identity, diagonal, linear, mlp, tabular, automatic };

constexpr Names<EmbeddingKind, 6> names(EmbeddingKind /*tag*/) {
  return {{{"identity", EmbeddingKind::identity},
           {"diagonal", EmbeddingKind::diagonal},
           {"linear", EmbeddingKind::linear},
           {"mlp", EmbeddingKind::mlp},
           {"tabular", EmbeddingKind::tabular},
           {"auto", EmbeddingKind::automatic}}};
}

/// How `fit` and `Model::load` construct an embedding.
struct EmbeddingEntry {
  std::string name;
  std::type_index type;
  EmbeddingStructure structure;
  EmbeddingPtr (*create)(const EmbeddingOptions&);
  EmbeddingPtr (*load_state)(const State&, int64_t feature_count);

  /// `T` has the static functions `create` and `load_state`, with the signatures above.
  template <std::derived_from<Embedding> T>
  static EmbeddingEntry make(std::string_view name) {
    return {std::string(name), typeid(T), T::kStructure, T::create, T::load_state};
  }
};

/// The built-in embeddings, and those from `register_embedding`.
Registry<EmbeddingEntry>& get_embedding_registry();

/// Makes `T` available to `FitOptions::embedding` and to model files. Call it once per program.
template <std::derived_from<Embedding> T>
void register_embedding(std::string_view name) {
  get_embedding_registry().add(EmbeddingEntry::make<T>(name));
}

}  // namespace ccosil
