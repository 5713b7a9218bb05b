// ccosil's energy and loss in a custom training loop, with a custom network.
#include <ccosil/ccosil.h>
#include <torch/nn/modules/activation.h>
#include <torch/nn/modules/container/sequential.h>
#include <torch/nn/modules/linear.h>
#include <torch/optim/adam.h>

#include <iostream>

int main() try {
  // The class is whether the first two of six features have the same sign.
  torch::manual_seed(0);
  const torch::Tensor rows = torch::randn({1000, 6});
  const auto x = rows.split(700);
  const auto y = (rows.select(1, 0) * rows.select(1, 1) > 0).to(torch::kLong).split(700);
  const ccosil::CaseBase cases(x[0], y[0]);

  torch::nn::Sequential network(torch::nn::Linear(6, 32), torch::nn::ReLU(),
                                torch::nn::Linear(32, 4));
  const auto euclidean =
      std::make_shared<ccosil::Metric>(std::make_shared<ccosil::IdentityEmbedding>(4));
  const auto compute_accuracy = [&] {
    const torch::NoGradGuard no_grad;
    const ccosil::CcoatR classifier(euclidean, cases.with_features(network->forward(x[0])));
    return ccosil::score(y[1], classifier.predict(network->forward(x[1]))).accuracy;
  };
  std::cout << "before: " << compute_accuracy() << '\n';

  torch::optim::Adam adam(network->parameters(), 0.01);
  for (int epoch = 0; epoch < 30; ++epoch) {
    for (const auto& batch : torch::randperm(cases.size(), torch::kLong).split(100)) {
      const torch::Tensor z = network->forward(cases.features());
      // Leave-one-out: each query is excluded from its own case base.
      const auto energies = ccosil::reduced_energy(*euclidean, z.index_select(0, batch),
                                                   cases.with_features(z), {.left_out = batch});
      adam.zero_grad();
      ccosil::hinge_loss(energies, cases.codes().take(batch)).mean().backward();
      adam.step();
    }
  }
  std::cout << "after: " << compute_accuracy() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
