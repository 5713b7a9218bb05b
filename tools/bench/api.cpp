// Times one workload through the C++ API, for the benchmark in `suite`. Its argument is a JSON
// object, and it prints one: the median `seconds`, and an `answer` to check.
#include <ccosil/ccosil.h>
#include <ccosil/core/tensors.h>

#include <nlohmann/json.hpp>

#include <ccosil/io/read_table.h>
#include "measure.h"

#include <format>
#include <print>

namespace ccosil::bench {
namespace {

using nlohmann::json;

template <class Enum>
Enum parse_choice(const json& job, const char* key, Enum fallback) {
  if (!job.contains(key)) return fallback;
  const auto value = parse_enum<Enum>(job[key].get<std::string>());
  if (!value) throw Error(std::format("unknown {} {}", key, job[key].dump()));
  return *value;
}

class Job {
 public:
  explicit Job(json options) : options_(std::move(options)) {}

  json run() {
    using Workload = void (Job::*)();
    const std::map<std::string, Workload> workloads{
        {"read", &Job::time_read},         {"neighbours", &Job::time_neighbours},
        {"classify", &Job::time_classify}, {"step", &Job::time_step},
        {"fit", &Job::time_fit},           {"load", &Job::time_load},
        {"predict", &Job::time_predict},   {"explain", &Job::time_explain},
        {"judge", &Job::time_judge},       {"prune", &Job::time_prune}};
    (this->*workloads.at(options_.at("work")))();
    return result_;
  }

 private:
  [[nodiscard]] std::string get_path(const std::string& name) const {
    return std::filesystem::path(options_.at("directory").get<std::string>()) / name;
  }

  /// Reads a file of raw float32 values.
  [[nodiscard]] torch::Tensor read_floats(const std::string& name) const {
    const auto count =
        static_cast<int64_t>(std::filesystem::file_size(get_path(name)) / sizeof(float));
    return torch::from_file(get_path(name), false, count, torch::kFloat).clone();
  }
  [[nodiscard]] torch::Tensor read_rows(const std::string& name) const {
    return read_floats(name).view({-1, options_.at("features")});
  }
  [[nodiscard]] CaseBase read_cases() const {
    return {read_rows("x"), read_floats("y").to(torch::kLong)};
  }
  [[nodiscard]] Model load_model() const { return Model::load(get_path("model")); }

  [[nodiscard]] SimilarityPtr make_untrained_metric() const {
    return std::make_shared<Metric>(
        std::make_shared<IdentityEmbedding>(options_.at("features")),
        MetricOptions{parse_choice(options_, "distance", Distance::euclidean),
                      options_.value("p", 0.0)});
  }

  /// A workload that takes over a second is run once.
  void time_call(const std::function<void()>& work) {
    const double first = measure_seconds(work);
    result_["seconds"] = first > 1 ? first : measure_median_seconds({work}, 0.3)[0];
  }

  /// Times `run_batch` on all the queries, at once or, with `single`, one at a time.
  void time_queries(const std::function<torch::Tensor(const torch::Tensor&)>& run_batch) {
    const auto queries = read_rows("queries").slice(0, 0, options_.value("queries", INT64_MAX));
    const auto batches = queries.split(options_.value("single", false) ? 1 : queries.size(0));
    if (batches.size() > 1)
      result_["first_seconds"] = measure_seconds([&] { run_batch(batches[0]); });
    std::vector<torch::Tensor> outputs(batches.size());
    time_call([&] { std::ranges::transform(batches, outputs.begin(), run_batch); });
    result_["answer"] = to_vector<double>(torch::cat(outputs));
  }

  void time_read() {
    time_call([&] { io::read_table(get_path(options_.at("file"))); });
    result_["answer"] =
        io::read_table(get_path(options_.at("file"))).table.values().sum().item<double>();
  }

  void time_neighbours() {
    const Knn knn(make_untrained_metric(), read_cases());
    time_queries([&](const auto& queries) { return knn.neighbours(queries); });
  }

  void time_classify() {
    const auto classifier =
        make_classifier(make_untrained_metric(), read_cases(),
                        {parse_choice(options_, "classifier", ClassifierKind::knn)});
    time_queries([&](const auto& queries) { return classifier->predict(queries); });
  }

  /// Forward and backward from the first queries to the other rows. `answer` is the gradient of
  /// `L`.
  void time_step() {
    const CaseBase all = read_cases();
    const int64_t count = options_.at("queries");
    const CaseBase rest = all.select(torch::arange(count, all.size()));
    const auto query_codes = all.codes().slice(0, 0, count).unsqueeze(1);
    const auto queries = all.features().slice(0, 0, count);
    Mahalanobis metric(all.features().size(1));
    const bool triplets = options_.at("loss") == "triplets";
    time_call([&] {
      metric.zero_grad();
      const auto pairs = rest.class_sizes() * (rest.size() - rest.class_sizes());
      const auto losses =
          triplets ? (reduced_energy(metric, queries, rest) * pairs).gather(1, query_codes)
                   : -neighbour_shares(metric, queries, rest).gather(1, query_codes).log();
      losses.sum().backward();
    });
    result_["answer"] = to_vector<double>(metric.parameters()[0].grad());
  }

  void time_fit() {
    const auto x = read_rows("x");
    const Labels labels = options_.value("regression", false)
                              ? Labels::numbers(read_floats("y"))
                              : Labels(read_floats("y").to(torch::kLong));
    std::optional<Model> fitted;
    time_call([&] { fitted = fit(x, labels); });
    if (fitted) fitted->save(get_path("model"));
  }

  void time_load() {
    time_call([&] { std::ignore = load_model(); });
  }

  void time_predict() {
    time_queries([loaded = load_model()](const auto& queries) { return loaded.predict(queries); });
  }

  void time_explain() {
    time_queries([loaded = load_model()](const auto& queries) {
      return loaded.explain(queries).predictions;
    });
  }

  void time_judge() {
    time_call([loaded = load_model()] { judge(loaded); });
  }
  void time_prune() {
    time_call([loaded = load_model()] { prune(loaded, 0.2); });
  }

  json options_;
  json result_;
};

}  // namespace
}  // namespace ccosil::bench

int main(int argc, char** argv) try {
  if (argc != 2) throw ccosil::Error("usage: bench_api JSON; tools/bench/run calls it");
  std::print("{}\n", ccosil::bench::Job(nlohmann::json::parse(argv[1])).run().dump());
} catch (const std::exception& error) {
  std::print(stderr, "{}\n", error.what());
  return 1;
}
