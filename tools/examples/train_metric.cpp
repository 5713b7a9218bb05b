// Training from C++: first with one call, then from the individual components.
#include <ccosil/ccosil.h>

#include <iostream>

int main() try {
  // Only the first two of ten features separate the three classes.
  torch::manual_seed(0);
  const torch::Tensor labels = torch::randint(3, {900}, torch::kLong);
  const torch::Tensor rows = torch::randn({900, 10}) * 4;
  rows.slice(1, 0, 2) = torch::randn({900, 2}) / 2 + labels.unsqueeze(1) * 2;
  const auto x = rows.split(600);
  const auto y = labels.split(600);
  const auto compute_accuracy = [&](const torch::Tensor& predicted) {
    return ccosil::score(y[1], predicted).accuracy;
  };

  const ccosil::Model model = ccosil::fit(x[0], y[0]);
  std::cout << "fit():              " << compute_accuracy(model.predict(x[1])) << '\n';

  const auto metric = std::make_shared<ccosil::Mahalanobis>(rows.size(1));
  const ccosil::Knn knn(metric, {x[0], y[0]}, {.k = 3});
  std::cout << "3-NN, untrained:    " << compute_accuracy(knn.predict(x[1])) << '\n';
  ccosil::Trainer(metric, {.epochs = 50}).fit(x[0], y[0]);
  std::cout << "3-NN, trained:      " << compute_accuracy(knn.predict(x[1])) << '\n';
  std::cout << "The diagonal of M:\n" << metric->matrix().diagonal().unsqueeze(0) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
