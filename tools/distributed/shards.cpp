#include "shards.h"

#include <ccosil/core/error.h>
#include <ccosil/core/tensors.h>

#include <nlohmann/json.hpp>

namespace ccosil::distributed {
namespace {

using nlohmann::json;
using Strings = std::vector<std::string>;

/// Every rank's strings, in rank order.
std::vector<Strings> gather_strings(const Communicator& communicator, const Strings& local) {
  std::vector<Strings> result;
  for (const auto& message : communicator.gather(json(local).dump()))
    result.push_back(json::parse(message).get<Strings>());
  return result;
}

Strings flatten(const std::vector<Strings>& parts) {
  return parts | std::views::join | std::ranges::to<Strings>();
}

/// This rank's labels, encoded against the classes of all the ranks.
Labels encode_labels_globally(const Communicator& communicator, const Labels& local,
                              SimilarLabels policy) {
  const auto [classes, codes] = unique_with_inverse(local.values());
  const auto names = gather_strings(communicator, local.names_of(classes));
  int64_t offset = 0;
  for (const Strings& earlier : names | std::views::take(communicator.rank()))
    offset += std::ssize(earlier);
  return Labels(flatten(names), local.column(), policy).select(codes + offset);
}

/// The case IDs of a shard, counted through all `file_count` files in the order that they were
/// given.
torch::Tensor compute_global_case_ids(const Communicator& communicator, const io::Dataset& shard,
                                      size_t file_count) {
  const auto local_counts = torch::tensor(shard.file_row_counts, torch::kLong);
  const auto all_counts = torch::empty({static_cast<int64_t>(file_count)}, torch::kLong);
  for (const auto& [rank, counts] : std::views::enumerate(communicator.gather(local_counts)))
    all_counts.slice(0, rank, std::nullopt, communicator.size()).copy_(counts);
  const auto local_ends = local_counts.cumsum(0);
  const auto shifts =
      all_counts.cumsum(0).slice(0, communicator.rank(), std::nullopt, communicator.size()) -
      local_ends;
  const auto& case_ids = shard.labels.case_ids();
  return case_ids + shifts.take(torch::searchsorted(local_ends, case_ids, /*out_int32=*/false,
                                                    /*right=*/true));
}

/// The rows of every rank, as the same table on each.
Table gather_table(const Communicator& communicator, const Table& local) {
  json categories;
  for (const Field& field : local.fields()) categories.push_back(field.categories);
  const auto messages = communicator.gather(categories.dump());
  std::vector<Table> parts;
  for (const auto& [message, values] :
       std::views::zip(messages, communicator.gather(local.values()))) {
    Schema schema = local.schema();
    const auto lists = json::parse(message);
    for (auto [i, field] : std::views::enumerate(schema.features))
      lists.at(i).get_to(field.categories);
    parts.emplace_back(std::move(schema), values);
  }
  return concatenate(parts);
}

/// `count` random rows, and the first row of each class that they lack, in ascending order.
torch::Tensor sample_rows(const torch::Tensor& labels, int64_t count, uint64_t seed) {
  const int64_t row_count = labels.size(0);
  const auto sampled = random_permutation(row_count, create_generator(seed)).slice(0, 0, count);
  if (labels.is_floating_point()) return std::get<0>(sampled.sort());
  const auto [classes, codes] = unique_with_inverse(labels);
  const auto first_rows = torch::full_like(classes, row_count)
                              .scatter_reduce_(0, codes, torch::arange(row_count), "amin");
  return std::get<0>(
      torch::cat({sampled, first_rows.masked_select(~torch::isin(classes, labels.take(sampled)))})
          .sort());
}

}  // namespace

void check_read_options(const io::ReadOptions& options) {
  require(!options.group,
          "`group` cannot be used with `distributed`, which moves rows between ranks");
  require(!options.weight, "`weight` cannot be used with `distributed`");
  require(!options.format.label_file,
          "`label_file` cannot be used with `distributed`, where each rank has files of its own");
}

io::Dataset read_shard(const Communicator& communicator, const Strings& paths,
                       const io::ReadOptions& options) {
  require(std::ssize(paths) >= communicator.size(),
          "each rank needs a file of its own, but there are {} for {} ranks", paths.size(),
          communicator.size());
  const auto local_paths = paths | std::views::drop(communicator.rank()) |
                           std::views::stride(communicator.size()) | std::ranges::to<Strings>();
  auto shard = io::read_tables(local_paths, options, [&](const std::string& message) {
    return communicator.gather(message);
  });
  const Schema& schema = shard.table.schema();
  require(
      schema.group.empty(),
      "the column '{}' groups the rows, which `distributed` does not support; name it in `ignore`",
      schema.group);
  const auto case_ids = compute_global_case_ids(communicator, shard, paths.size());
  auto ids = shard.labels.get_id_names();
  if (!shard.labels.is_regression())
    shard.labels = encode_labels_globally(communicator, shard.labels, schema.similar_labels);
  shard.labels = shard.labels.with_case_ids(case_ids);
  if (!ids.empty()) shard.labels = shard.labels.with_ids(std::move(ids));
  shard.warnings.append_range(shard.labels.warnings());
  return shard;
}

io::Dataset gather_sample(const Communicator& communicator, const io::Dataset& shard,
                          int64_t max_row_count, uint64_t seed) {
  const int64_t row_count = shard.table.row_count();
  const auto total_count =
      torch::cat(communicator.gather(torch::tensor({row_count}))).sum().item<int64_t>();
  require(total_count > 0, "no row has a label");
  const auto rows = sample_rows(shard.labels.values(),
                                std::min(max_row_count, total_count) * row_count / total_count,
                                seed + static_cast<uint64_t>(communicator.rank()));
  const Labels local = shard.labels.select(rows);
  const auto ids = flatten(gather_strings(communicator, local.get_id_names()));
  const Labels labels =
      (local.is_regression()
           ? Labels::numbers(torch::cat(communicator.gather(local.values())), local.column())
           : Labels(flatten(gather_strings(communicator, local.names_of(local.values()))),
                    local.column(), SimilarLabels::keep))
          .with_case_ids(torch::cat(communicator.gather(local.case_ids())));
  return {gather_table(communicator, shard.table.select(rows)),
          ids.empty() ? labels : labels.with_ids(ids)};
}

}  // namespace ccosil::distributed
