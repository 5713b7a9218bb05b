#include <ccosil/core/error.h>
#include <ccosil/detail/autograd_graph.h>
#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/variable.h>

#include <algorithm>
#include <unordered_set>

namespace ccosil::detail {
namespace {

using torch::autograd::Edge;
using torch::autograd::Node;
using torch::autograd::impl::gradient_edge;

/// Calls `visit(edge, index)` for each edge of the graph that ends in `leaves[index]`.
template <class Visit>
void for_each_leaf_edge(const torch::Tensor& output, const std::vector<torch::Tensor>& leaves,
                        const Visit& visit) {
  if (!output.grad_fn()) return;
  std::vector<Edge> leaf_edges;
  std::ranges::transform(leaves, std::back_inserter(leaf_edges), gradient_edge);
  std::vector<Node*> pending{output.grad_fn().get()};
  std::unordered_set<Node*> visited;
  while (!pending.empty()) {
    Node* const node = pending.back();
    pending.pop_back();
    require(node->num_outputs() > 0,
            "the similarity uses a tensor that requires a gradient but is not registered, so it "
            "would not be trained or saved; pass it to register_parameter, or its module to "
            "register_module, or detach it");
    for (Edge& edge : node->next_edges()) {
      if (!edge.is_valid()) continue;
      if (const auto leaf = std::ranges::find(leaf_edges, edge); leaf != leaf_edges.end()) {
        visit(edge, static_cast<size_t>(leaf - leaf_edges.begin()));
      } else if (visited.insert(edge.function.get()).second) {
        pending.push_back(edge.function.get());
      }
    }
  }
}

}  // namespace

void check_registered_leaves(const torch::Tensor& output,
                             const std::vector<torch::Tensor>& leaves) {
  for_each_leaf_edge(output, leaves, [](const Edge&, size_t) {});
}

std::vector<torch::Tensor> substitute_leaves(const torch::Tensor& output,
                                             const std::vector<torch::Tensor>& leaves) {
  std::vector<torch::Tensor> substitutes;
  substitutes.reserve(leaves.size());
  for (const auto& leaf : leaves) substitutes.push_back(leaf.detach().requires_grad_());
  // Edges change only after the check has passed, so a graph that is shared stays intact.
  std::vector<std::pair<Edge*, size_t>> edges;
  for_each_leaf_edge(output, leaves,
                     [&](Edge& edge, size_t index) { edges.emplace_back(&edge, index); });
  for (const auto& [edge, index] : edges) *edge = gradient_edge(substitutes[index]);
  return substitutes;
}

}  // namespace ccosil::detail
