#include "oracle.h"

#include <limits>

namespace ccosil::testing {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

struct Member {
  int64_t row;
  int64_t code;
};

/// Calls `visit(i, j, k, extent)` for each violated triplet.
template <class Visit>
void for_each_violation(const Tensor& sigma, const std::vector<Member>& members,
                        const Visit& visit) {
  const auto s = sigma.accessor<double, 2>();
  for (const Member& i : members) {
    for (const Member& j : members) {
      if (j.code != i.code) continue;
      for (const Member& k : members) {
        if (k.code != i.code && s[i.row][j.row] <= s[i.row][k.row])
          visit(i.row, j.row, k.row, s[i.row][k.row] - s[i.row][j.row]);
      }
    }
  }
}

std::vector<Member> get_members(const Tensor& codes, const Tensor& rows) {
  std::vector<Member> members;
  for (const auto& row : rows.unbind())
    members.push_back({row.item<int64_t>(), codes[row.item<int64_t>()].item<int64_t>()});
  return members;
}

Tensor get_included_rows(int64_t count, const Tensor& left_out) {
  return (torch::arange(count).unsqueeze(1) != left_out.cpu()).all(1).nonzero().squeeze(1);
}

/// The target similarity among the cases, followed by one for each class.
Tensor compute_target_similarity(const CaseBase& cases) {
  if (cases.outcomes().defined()) {
    const auto targets = torch::cat({cases.outcomes(), cases.candidates()});
    return -(targets.unsqueeze(1) - targets).abs();
  }
  const auto codes = torch::cat({cases.codes(), torch::arange(cases.class_count())});
  const auto matrix = cases.is_graded() ? cases.class_similarity()
                                        : torch::eye(cases.class_count(), torch::kDouble);
  return matrix.index_select(0, codes).index_select(1, codes);
}

}  // namespace

std::pair<Tensor, Tensor> compute_reference_contributions(const Tensor& sigma,
                                                          const CaseBase& cases,
                                                          const Tensor& left_out) {
  const int64_t n = cases.size();
  const auto table = compute_target_similarity(cases);
  const auto r = table.accessor<double, 2>();
  const auto s = sigma.accessor<double, 2>();
  const auto contributions =
      torch::zeros({2, left_out.size(0), cases.class_count(), n}, torch::kDouble);
  auto out = contributions.accessor<double, 4>();
  for (int64_t query = 0; query < left_out.size(0); ++query) {
    const auto included = get_members(torch::arange(n), get_included_rows(n, left_out[query]));
    for (int64_t code = 0; code < cases.class_count(); ++code) {
      const Member q{n + query, n + code};
      const auto add_contribution = [&](const Member& i, const Member& j, const Member& k,
                                        int64_t owner) {
        const double extent = s[i.row][k.row] - s[i.row][j.row];
        if (r[i.code][j.code] <= r[i.code][k.code] || extent < 0) return;
        out[0][query][code][owner] += 1;
        out[1][query][code][owner] += extent;
      };
      for (const Member& a : included) {
        for (const Member& b : included) {
          add_contribution(q, a, b, b.row);
          add_contribution(a, q, b, a.row);
          add_contribution(a, b, q, a.row);
        }
      }
    }
  }
  return {contributions[0], contributions[1]};
}

std::pair<Tensor, Tensor> count_reference_violations(const Tensor& sigma, const CaseBase& cases) {
  const auto between_cases = [&](const Tensor& table) {
    return table.slice(0, 0, cases.size()).slice(1, 0, cases.size());
  };
  const auto r = between_cases(compute_target_similarity(cases));
  const auto possible = r.unsqueeze(2) > r.unsqueeze(1);
  const auto violated =
      possible & (between_cases(sigma).unsqueeze(2) <= between_cases(sigma).unsqueeze(1));
  return {violated.sum({1, 2}).to(torch::kDouble), possible.sum({1, 2}).to(torch::kDouble)};
}

Energies compute_reference_energies(const Tensor& sigma, const CaseBase& cases,
                                    const Tensor& left_out) {
  const auto zeros = torch::zeros({left_out.size(0), cases.class_count()}, torch::kDouble);
  Energies result{zeros.to(torch::kLong), zeros.clone(), zeros.clone()};
  for (int64_t query = 0; query < left_out.size(0); ++query) {
    const int64_t q = cases.size() + query;
    const auto included =
        get_members(cases.codes().cpu(), get_included_rows(cases.size(), left_out[query]));
    for (int64_t code = 0; code < cases.class_count(); ++code) {
      auto members = included;
      members.push_back({q, code});
      int64_t count = 0;
      double all = 0;
      double anchored = 0;
      for_each_violation(sigma, members, [&](int64_t i, int64_t j, int64_t k, double extent) {
        if (std::ranges::count(std::array{i, j, k}, q) != 1) return;
        ++count;
        all += extent;
        if (i == q) anchored += extent;
      });
      const auto own = std::ranges::count(included, code, &Member::code);
      result.coat[query][code] = count;
      result.all[query][code] = all;
      result.reduced[query][code] = own == 0
                                        ? kInfinity
                                        : anchored / static_cast<double>(std::max<int64_t>(
                                                         1, own * (std::ssize(included) - own)));
    }
  }
  return result;
}

int64_t compute_reference_gamma(const Tensor& sigma, const Tensor& codes) {
  int64_t count = 0;
  for_each_violation(sigma, get_members(codes.cpu(), torch::arange(codes.size(0))),
                     [&](auto...) { ++count; });
  return count;
}

Energies compute_relu_energies(const Tensor& sigma, const CaseBase& cases, const Tensor& left_out) {
  const int64_t n = cases.size();
  const int64_t m = left_out.size(0);
  const auto codes = cases.codes().cpu();
  const auto included = (torch::arange(n).view({1, n, 1}) != left_out.cpu().unsqueeze(1)).all(2);
  // Masks are [query, class, case], and differences are [query, first case, second case].
  const auto in = (codes == torch::arange(cases.class_count()).unsqueeze(1)).unsqueeze(0);
  const auto own = (in & included.unsqueeze(1)).to(torch::kDouble);
  const auto other = (~in & included.unsqueeze(1)).to(torch::kDouble);
  const auto between_cases = sigma.narrow(0, 0, n).narrow(1, 0, n);
  const auto from_query = sigma.narrow(0, n, m).narrow(1, 0, n);
  const auto to_query = sigma.narrow(0, 0, n).narrow(1, n, m).t().unsqueeze(2);
  const auto sum = [](const Tensor& first, const Tensor& terms, const Tensor& second) {
    return (first.bmm(terms) * second).sum(2);
  };
  const auto t1 = sum(own, (from_query.unsqueeze(1) - from_query.unsqueeze(2)).relu(), other);
  const auto t2 = sum(own, (between_cases - to_query).relu(), other);
  const auto t3 =
      sum(other, (to_query - between_cases).relu() * (codes.unsqueeze(1) == codes), other);
  return {{},
          t1 + t2 + t3,
          (t1 / (own.sum(2) * other.sum(2)).clamp_min(1)).masked_fill(own.sum(2) == 0, kInfinity)};
}

Problem Problem::make_random(int64_t cases, int64_t queries, int64_t classes, bool ties,
                             int64_t left_out, torch::ScalarType dtype) {
  const auto rows = (ties ? torch::randint(-1, 2, {cases + queries, 3})
                          : torch::randn({cases + queries, 3}, torch::kDouble))
                        .to(dtype);
  auto labels = torch::randint(classes, {cases}, torch::kLong);
  labels.slice(0, 0, classes) = torch::arange(std::min(classes, cases));
  auto excluded = torch::rand({queries, cases}).argsort(int64_t{1}).slice(1, 0, left_out);
  excluded = excluded.masked_fill(torch::rand(excluded.sizes()) < 0.2, -1);
  return {{rows.slice(0, 0, cases), labels}, rows.slice(0, cases), excluded};
}

Tensor Problem::compute_sigma(Similarity& similarity) const {
  const auto rows = torch::cat({cases.features(), queries});
  return similarity.forward(rows, rows).to(torch::kCPU, torch::kDouble);
}

}  // namespace ccosil::testing
