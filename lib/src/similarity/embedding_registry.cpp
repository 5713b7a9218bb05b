#include <ccosil/similarity/embedding_registry.h>
#include <ccosil/similarity/tabular.h>

namespace ccosil {

Registry<EmbeddingEntry>& get_embedding_registry() {
  static Registry<EmbeddingEntry> registry("embedding",
                                           {
                                               EmbeddingEntry::make<IdentityEmbedding>("identity"),
                                               EmbeddingEntry::make<DiagonalEmbedding>("diagonal"),
                                               EmbeddingEntry::make<LinearEmbedding>("linear"),
                                               EmbeddingEntry::make<MlpEmbedding>("mlp"),
                                               EmbeddingEntry::make<TabularEmbedding>("tabular"),
                                           });
  return registry;
}

}  // namespace ccosil
