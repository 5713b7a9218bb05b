// A Model to and from a file. docs/model-format.md describes the entries.
#include <ccosil/core/tensors.h>
#include <ccosil/detail/checks.h>
#include <ccosil/model.h>
#include <ccosil/predictors/predictor_registry.h>
#include <ccosil/similarity/similarity_state.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "archive.h"
#include "format_1.h"

namespace ccosil {
namespace {

/// The cases that `predictor` uses, in its order. IHC stores only some of the training rows.
CaseIndex select_predictor_cases(const CaseIndex& index, const Classifier& predictor) {
  const auto case_ids = predictor.cases().case_ids().cpu();
  return case_ids.equal(index.cases().case_ids().cpu())
             ? index
             : index.select(index.find_indices(case_ids));
}

/// As tensors, because the header of a safetensors file is limited to 100 MB.
void save_strings(const std::vector<std::string>& strings, const std::string& key, State& state) {
  std::string bytes;
  std::vector<int64_t> lengths;
  for (const auto& text : strings) {
    bytes += text;
    lengths.push_back(std::ssize(text));
  }
  state.set(key + ".bytes",
            torch::from_blob(bytes.data(), {std::ssize(bytes)}, torch::kByte).clone());
  state.set(key + ".lengths", torch::tensor(lengths));
}

std::vector<std::string> load_strings(const State& state, const std::string& key) {
  std::vector<std::string> strings;
  if (!state.contains(key + ".lengths")) return strings;
  const auto bytes = to_vector<uint8_t>(state.get<torch::Tensor>(key + ".bytes"));
  auto next = bytes.begin();
  for (const int64_t length : to_vector<int64_t>(state.get<torch::Tensor>(key + ".lengths"))) {
    require(length >= 0 && length <= bytes.end() - next, "the entry '{}' is damaged", key);
    strings.emplace_back(next, next + length);
    next += length;
  }
  return strings;
}

void save_index(const CaseIndex& index, State& state) {
  const CaseBase& cases = index.cases();
  state.set_child("cases", {{"values", index.rows().values()},
                            {"origins", cases.case_ids()},
                            {"groups", cases.groups()},
                            {"weights", cases.weights()},
                            {"outcomes", cases.outcomes()}});
  if (!cases.is_regression())
    state.set_child("cases", {{"codes", cases.codes()}, {"classes", cases.classes()}});
  state.set("labels.classes", index.class_names());
  if (!index.id_names().empty()) save_strings(index.id_names(), "cases.ids", state);
}

void check_category_codes(const Table& rows) {
  for (const auto& [index, field] : std::views::enumerate(rows.fields())) {
    if (!field.is_categorical()) continue;
    const auto codes = rows.values().select(1, index);
    require(!((codes < 0) | (codes >= std::ssize(field.categories))).any().item<bool>(),
            "the cases hold a category that the column '{}' lacks", field.name);
  }
}

CaseIndex load_index(const State& state, const Preprocessor& preprocessor, torch::ScalarType dtype,
                     torch::Device device) {
  using torch::Tensor;
  const Table rows(preprocessor.schema(), state.get<Tensor>("cases.values"));
  check_category_codes(rows);
  const auto features = preprocessor.transform(rows, dtype);
  const CaseBase cases =
      state.contains("cases.outcomes")
          ? CaseBase::from_regression_targets(features, state.get<Tensor>("cases.outcomes"))
          : CaseBase(features, state.get<Tensor>("cases.codes"),
                     state.get<Tensor>("cases.classes"));
  return {rows,
          cases.with_groups(state.get_or<Tensor>("cases.groups"))
              .with_weights(state.get_or<Tensor>("cases.weights"))
              .with_case_ids(state.get<Tensor>("cases.origins"))
              .to(device),
          state.get<std::vector<std::string>>("labels.classes"), load_strings(state, "cases.ids")};
}

}  // namespace

State Model::save_state() const {
  State state = preprocessor_.save_state();
  state.set("precision", int64_t{precision_ == torch::kDouble ? 64 : 32});
  state.set_child("similarity", save_similarity(*similarity_));
  if (has_cases()) {
    const ClassifierPtr predictor = classifier().get_current();
    save_index(select_predictor_cases(index(), *predictor), state);
    state.set("cases.next_origin", next_case_id_);
    state.set("training.held_out", held_out_case_ids_);
    state.set_child("classifier", save_classifier(*predictor));
  }
  if (!losses_.empty()) state.set("training.losses", torch::tensor(losses_, torch::kDouble));
  for (const auto& [key, text] : notes_) state.set("notes." + key, text);
  std::vector<State> warnings;
  warnings.reserve(warnings_.size());
  for (const auto& [code, message, option] : warnings_)
    warnings.push_back(
        {{"code", std::string(name_of(code))}, {"message", message}, {"option", option}});
  state.set_children("warnings", warnings);
  state.set_child("checkpoint", checkpoint_);
  return state;
}

Model Model::load_state(const State& state, const LoadOptions& options) {
  const auto preprocessor = Preprocessor::load_state(state);
  const auto similarity = load_similarity(state.get_child("similarity"),
                                          preprocessor.feature_count(), options.similarity);
  similarity->to(options.device);
  Model model(preprocessor, similarity,
              state.get<int64_t>("precision") == 64 ? torch::kDouble : torch::kFloat);
  if (state.contains("classifier.kind") || state.contains("cases.values")) {
    const CaseIndex index = load_index(state, preprocessor, model.precision_, options.device);
    model.next_case_id_ = state.get_or<int64_t>("cases.next_origin");
    model.held_out_case_ids_ = state.get_or<torch::Tensor>("training.held_out");
    model.set_contents(
        {index, load_classifier(state.get_child("classifier"), similarity, index.cases())});
  }
  if (state.contains("training.losses"))
    model.losses_ = to_vector<double>(state.get<torch::Tensor>("training.losses"));
  const State notes = state.get_child("notes");
  for (const auto& key : notes.values() | std::views::keys)
    model.notes_[key] = notes.get<std::string>(key);
  for (const State& warning : state.get_children("warnings"))
    model.warnings_.emplace_back(warning.get_enum<WarningCode>("code"),
                                 warning.get<std::string>("message"),
                                 warning.get<std::string>("option"));
  model.checkpoint_ = state.get_child("checkpoint");
  return model;
}

void Model::save(const std::filesystem::path& path) const {
  detail::Archive{.state = save_state()}.write(path);
}

std::string Model::serialize() const {
  std::string bytes;
  detail::Archive{.state = save_state()}.serialize([&](std::string_view part) { bytes += part; });
  return bytes;
}

Model Model::load(const std::filesystem::path& path, const LoadOptions& options) {
  return load_bytes([&] { return detail::read_archive_file(path); },
                    std::format("cannot load the model '{}'", path.string()), options);
}

Model Model::deserialize(const std::string& bytes, const LoadOptions& options) {
  return load_bytes([&] { return bytes; }, "cannot load the model", options);
}

Model Model::load_bytes(const std::function<std::string()>& read, const std::string& context,
                        const LoadOptions& options) {
  check_device(options.device);
  try {
    const auto [version, state] = detail::Archive::parse(read());
    return load_state(version == 1 ? detail::migrate_format_1(state) : state, options);
  } catch (Error& error) {
    error.add_context(context);
    throw;
  } catch (const nlohmann::json::exception&) {
    fail("{}: its description is damaged", context);
  } catch (const c10::Error& error) {
    fail("{}: {}", context, error.what_without_backtrace());
  }
}

bool Model::is_model_file(const std::filesystem::path& path) {
  constexpr std::string_view kHeaderStart = R"({"__metadata__")";
  if (path.extension() == ".safetensors") return true;
  std::string start(sizeof(std::uint64_t) + kHeaderStart.size(), '\0');
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start)) &&
         start.ends_with(kHeaderStart);
}

}  // namespace ccosil
