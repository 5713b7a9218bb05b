#include <ccosil/similarity/embedding_registry.h>
#include <ccosil/similarity/metric.h>
#include <ccosil/similarity/similarity_state.h>

namespace ccosil {
namespace {

constexpr const char* kUnregistered = "custom";

/// Without the scope and the template arguments, which compilers format differently.
std::string strip_qualifiers(const std::string& class_name) {
  std::string bare;
  int depth = 0;
  for (const char c : class_name) {
    depth += c == '<' ? 1 : 0;
    if (depth == 0) bare += c;
    depth -= c == '>' ? 1 : 0;
  }
  return bare.substr(bare.rfind(':') + 1);
}

std::string describe_class(const State& state) {
  if (state.get<std::string>("kind") != "metric")
    return std::format("similarity \"{}\"", state.get<std::string>("name"));
  return std::format(
      "metric ({} embedding, {} distance, p = {}, {} profile{})",
      state.get<std::string>("embedding"), state.get<std::string>("distance"),
      state.get<double>("p"), state.get<std::string>("profile"),
      state.contains("scale") ? std::format(", scale {}", state.get<double>("scale")) : "");
}

SimilarityPtr rebuild_metric(const State& state, int64_t feature_count) {
  const auto name = state.get_or<std::string>("embedding", kUnregistered);
  if (name == kUnregistered)
    fail("its {} is from outside ccosil; load it from C++, with LoadOptions::similarity",
         describe_class(state));
  return make_metric(
      get_embedding_registry().get(name).load_state(state.get_child("embedding"), feature_count),
      {state.get_enum<Distance>("distance"), state.get<double>("p"),
       state.get_enum<Profile>("profile"), state.get_or<double>("scale", 1)});
}

void restore_tensors(const State& saved, const State& instance) {
  for (const auto& [key, value] : saved.values())
    require(instance.contains(key), "it holds 'similarity.{}', which the instance lacks", key);
  for (const auto& [key, value] : instance.values()) {
    const auto* target = std::get_if<torch::Tensor>(&value);
    if (target == nullptr) continue;
    const auto& source = saved.get<torch::Tensor>(key);
    require(source.sizes() == target->sizes(),
            "its 'similarity.{}' has the shape {}, but the instance's has {}", key, source.sizes(),
            target->sizes());
    target->set_data(source);
  }
}

}  // namespace

State save_similarity(const Similarity& similarity) {
  State state;
  if (const Metric* metric = as_built_in(similarity)) {
    const Embedding& embedding = *metric->embedding();
    // The exact type must match: a subclass may behave in ways that the state does not describe.
    const auto* entry = get_embedding_registry().find_if(
        [&](const EmbeddingEntry& other) { return other.type == typeid(embedding); });
    state = {{"kind", "metric"},
             {"embedding", entry != nullptr ? entry->name : kUnregistered},
             {"distance", std::string(name_of(metric->options().distance))},
             {"p", metric->options().p},
             {"profile", std::string(name_of(metric->options().profile))}};
    if (metric->options().scale != 1) state.set("scale", metric->options().scale);
    State configuration;
    embedding.save_state(configuration);
    state.set_child("embedding", configuration);
  } else {
    state = {{"kind", kUnregistered}, {"name", strip_qualifiers(similarity.name())}};
  }
  for (const auto& tensors : {similarity.named_parameters(), similarity.named_buffers()}) {
    for (const auto& item : tensors) {
      require(!state.contains(item.key()), "the tensor name '{}' is reserved in model files",
              item.key());
      state.set(item.key(), item.value());
    }
  }
  return state;
}

SimilarityPtr load_similarity(const State& state, int64_t feature_count,
                              const SimilarityFactory& factory) {
  SimilarityPtr similarity =
      factory ? factory(feature_count) : rebuild_metric(state, feature_count);
  require(similarity != nullptr, "the similarity factory returned a null pointer");
  const State instance = save_similarity(*similarity);
  require(describe_class(state) == describe_class(instance),
          "it holds the {}, but the instance is a {}", describe_class(state),
          describe_class(instance));
  restore_tensors(state, instance);
  return similarity;
}

}  // namespace ccosil
