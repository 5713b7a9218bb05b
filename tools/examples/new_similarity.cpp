// A similarity written outside the library, in weighted_cosine.h, is trained, saved and loaded.
#include <ccosil/ccosil.h>

#include <iostream>

#include "weighted_cosine.h"

int main(int argc, char** argv) try {
  // The class is the quadrant of the first two of eight features.
  torch::manual_seed(0);
  const torch::Tensor rows = torch::randn({800, 8});
  const torch::Tensor labels = (rows.select(1, 0) > 0) * 2 + (rows.select(1, 1) > 0);
  const auto x = rows.split(600);
  const auto y = labels.split(600);

  const auto compute_accuracy = [&](const ccosil::Model& model) {
    return ccosil::score(y[1], model.predict(x[1])).accuracy;
  };

  ccosil::FitOptions options{
      .similarity = [](int64_t features) { return std::make_shared<WeightedCosine>(features); }};
  const char* path = argc > 1 ? argv[1] : "cosine.safetensors";
  ccosil::fit(x[0], y[0], options).save(path);
  const auto loaded = ccosil::Model::load(path, {.similarity = options.similarity});
  for (const auto& [name, kind] : names(ccosil::ClassifierKind{}))
    std::cout << "loaded, " << name << ": " << compute_accuracy(loaded.with_classifier({kind}))
              << '\n';

  for (const auto& [energy_name, energy] : names(ccosil::EnergyKind{})) {
    for (const auto& [loss_name, loss] : names(ccosil::LossKind{})) {
      options.energy = energy;
      options.loss = loss;
      std::cout << energy_name << " energy, " << loss_name
                << " loss: " << compute_accuracy(ccosil::fit(x[0], y[0], options)) << '\n';
    }
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
