#pragma once

#include <torch/types.h>

// A loss maps `[m, classes]` energies and `m` class codes (see `CaseBase::encode`) to one value per
// query. A query whose class, or every other class, has infinite energy adds no loss.
namespace ccosil {

/// The true class's energy minus the minimum of the others: negative when the query is classified
/// correctly. Minus infinity for a query that adds no loss.
torch::Tensor energy_margin(const torch::Tensor& energies, const torch::Tensor& codes);

/// Minimum classification error: `sigmoid(energy_margin)`.
torch::Tensor mce_loss(const torch::Tensor& energies, const torch::Tensor& codes);

/// `max(0, margin + energy_margin)`.
torch::Tensor hinge_loss(const torch::Tensor& energies, const torch::Tensor& codes,
                         double margin = 1);

/// Minus the logarithm of the true class's probability under `softmax(bias − scale × energies)`.
/// `scale` is one positive value and `bias` has one per class; both may be learned.
torch::Tensor log_loss(const torch::Tensor& energies, const torch::Tensor& codes,
                       const torch::Tensor& scale, const torch::Tensor& bias);

}  // namespace ccosil
