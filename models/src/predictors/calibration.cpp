#include <ccosil/predictors/calibration.h>
#include <torch/optim/lbfgs.h>

#include <limits>
#include <optional>

namespace ccosil {
namespace {

constexpr int64_t kMaxBlockLogits = int64_t{1} << 16;
constexpr double kMaskedLogit = -std::numeric_limits<double>::infinity();

/// With `initial`, the penalties pull towards it. Otherwise they pull towards no bias, and a scale
/// under which the mean gap to the runner-up is 1.
Calibration maximize_likelihood(const torch::Tensor& evidence, const torch::Tensor& codes,
                                const torch::Tensor& class_sizes, const torch::Tensor& row_weights,
                                const std::optional<Calibration>& initial) {
  const c10::InferenceMode normal_tensors(false);
  const torch::AutoGradMode record(true);
  const int64_t classes = evidence.size(1);
  const auto cpu_evidence = evidence.detach().cpu();
  // A row whose class has no other case is uninformative.
  const auto rows =
      cpu_evidence.gather(1, codes.cpu().unsqueeze(1)).squeeze(1).isfinite().nonzero().squeeze(1);
  const auto true_codes = codes.cpu().index_select(0, rows);
  const auto is_finite = cpu_evidence.index_select(0, rows).isfinite();
  const auto count = static_cast<double>(rows.size(0));
  const auto initial_bias = initial ? initial->bias : torch::zeros({classes}, torch::kDouble);
  if (count == 0) return {1, initial_bias};
  auto shifted_logits = cpu_evidence.index_select(0, rows);
  shifted_logits =
      (shifted_logits - shifted_logits.amax(1, /*keepdim=*/true)).masked_fill(~is_finite, 0);
  const auto gap = -std::get<0>(shifted_logits.topk(2, 1)).select(1, 1).mean().item<double>();
  const double unit = initial ? 1 / initial->scale : gap > 0 ? gap : 1;
  // Blocks of rows stay in the cache. They are class-major, since a softmax across rows is
  // vectorised, and one along a short row is not.
  const int64_t block_rows = std::max<int64_t>(16, kMaxBlockLogits / classes);
  const auto split_blocks = [&](const torch::Tensor& values) {
    auto blocks = values.split(block_rows);
    for (auto& block : blocks) block = block.t().contiguous().unsqueeze(0);
    return blocks;
  };
  const auto logit_blocks = split_blocks(shifted_logits / unit);
  const auto mask_blocks =
      split_blocks(torch::zeros_like(shifted_logits).masked_fill(~is_finite, kMaskedLogit));
  auto loss_weights = row_weights.defined() ? row_weights.cpu().take(rows)
                                            : torch::ones(rows.sizes(), torch::kDouble);
  loss_weights = loss_weights / loss_weights.mean();
  const auto prior = class_sizes.defined()
                         ? class_sizes.cpu().masked_fill(class_sizes.cpu() == 0, 1).log()
                         : torch::zeros({classes}, torch::kDouble);
  const double offset_scale = class_sizes.defined() ? 1 : 0;

  // The log of the scale, the weight of the log class sizes, then each class's own offset.
  const auto weights = torch::zeros({2 + classes}, torch::kDouble).requires_grad_();
  const auto compute_bias = [&] {
    return initial_bias + weights[1] * prior + offset_scale * weights.slice(0, 2);
  };
  torch::optim::LBFGS solver(
      {weights},
      torch::optim::LBFGSOptions().max_iter(40).tolerance_grad(1e-5).history_size(8).line_search_fn(
          "strong_wolfe"));
  solver.step([&] {
    solver.zero_grad();
    // The penalties keep the scale finite when no row is misclassified, and a rare class's offset
    // small.
    const auto penalty = ((initial ? 1 : 0.1) * weights.slice(0, 0, 2).square().sum() +
                          0.5 * weights.slice(0, 2).square().sum()) /
                         count;
    penalty.backward();
    auto loss = penalty.detach();
    for (const auto& [logits, mask, block_codes, block_weights] :
         std::views::zip(logit_blocks, mask_blocks, true_codes.split(block_rows),
                         loss_weights.split(block_rows))) {
      const auto term = torch::cross_entropy_loss(weights[0].clamp_max(30).exp() * logits +
                                                      (mask + compute_bias().unsqueeze(1)),
                                                  block_codes.unsqueeze(0), {}, at::Reduction::None)
                            .mul(block_weights)
                            .sum() /
                        count;
      term.backward();
      loss = loss + term.detach();
    }
    return loss;
  });
  return {std::exp(weights[0].item<double>()) / unit, compute_bias().detach()};
}

}  // namespace

torch::Tensor Calibration::logits(const torch::Tensor& evidence) const {
  return scale * evidence + bias.to(evidence.device());
}

int64_t Calibration::get_sample_size(int64_t classes, int64_t cases) {
  // Enough rows to estimate a rare class's bias, with bounds on the logit count and the pair count.
  return std::clamp<int64_t>(std::min((1 << 20) / classes, (1 << 28) / cases), 512, 4096);
}

Calibration Calibration::fit(const torch::Tensor& evidence, const torch::Tensor& codes,
                             const torch::Tensor& class_sizes) {
  return maximize_likelihood(evidence, codes, class_sizes, {}, std::nullopt);
}

Calibration Calibration::fit_shares(const torch::Tensor& log_shares, const torch::Tensor& codes,
                                    const torch::Tensor& class_sizes,
                                    const torch::Tensor& row_weights) {
  // A share is proportional to its class's size. Without that factor, the bias is near the log
  // prior at any scale.
  const auto prior = class_sizes.cpu().masked_fill(class_sizes.cpu() == 0, 1).log();
  const auto [scale, bias] = maximize_likelihood(log_shares.cpu() - prior, codes, class_sizes,
                                                 row_weights, Calibration{1, prior});
  return {scale, bias - scale * prior};
}

}  // namespace ccosil
