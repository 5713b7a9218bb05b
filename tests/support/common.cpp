#include "common.h"

#include <torch/cuda.h>

#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#include <cstdlib>
#include <fstream>

#include "kernels/kernels.h"

#ifdef CCOSIL_WITH_HIGHWAY
#include <hwy/targets.h>
#endif

namespace ccosil::testing {
namespace {

/// Makes every test's random input the same in every run.
class Seeder : public Catch::EventListenerBase {
 public:
  using EventListenerBase::EventListenerBase;
  void testCasePartialStarting(const Catch::TestCaseInfo& /*test*/, uint64_t part) override {
    torch::manual_seed(part);
  }
};
CATCH_REGISTER_LISTENER(Seeder)

}  // namespace

std::vector<torch::Device> list_devices() {
  if (!torch::cuda::is_available()) return {torch::kCPU};
  return {torch::kCPU, torch::Device(torch::kCUDA, 0)};
}

void for_each_backend(const std::function<void(torch::Device)>& test) {
  for (const torch::Device device : list_devices()) {
    INFO("on " << device.str());
    const auto& tuned = kernels::get_kernels(device);
    {
      const kernels::BackendGuard guard(kernels::Backend::portable);
      INFO("with the portable kernels");
      test(device);
    }
    if (tuned.name() == "portable") continue;
    INFO("with the " << tuned.name() << " kernels");
    if (device.is_cuda()) test(device);
#ifdef CCOSIL_WITH_HIGHWAY
    if (device.is_cuda()) continue;
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      INFO("for " << hwy::TargetName(target));
      hwy::SetSupportedTargetsForTest(target);
      test(device);
    }
    hwy::SetSupportedTargetsForTest(0);
#endif
  }
}

double compute_max_relative_error(const Tensor& actual, const Tensor& expected) {
  REQUIRE(actual.sizes() == expected.sizes());
  if (expected.numel() == 0) return 0;
  const auto a = actual.detach().to(torch::kCPU, torch::kDouble);
  const auto b = expected.detach().to(torch::kCPU, torch::kDouble);
  const auto scale = b.nan_to_num(0, 0, 0).abs().max().item<double>();
  return (a - b).abs().masked_fill(a == b, 0).max().item<double>() / (scale > 0 ? scale : 1);
}

Tensor make_column(const std::vector<double>& values) {
  return torch::tensor(values, torch::kDouble).unsqueeze(1);
}

Tensor make_longs(const std::vector<int64_t>& values) {
  return torch::tensor(values, torch::kLong);
}

CaseBase make_blobs(int64_t rows, int64_t features, int64_t classes, double noise) {
  const auto labels = torch::arange(rows) % classes;
  const auto angle = labels * (6.283 / static_cast<double>(classes));
  auto x = torch::randn({rows, features}) * noise;
  x.slice(1, 0, 2) =
      torch::stack({angle.cos(), angle.sin()}, 1) * 2 + torch::randn({rows, 2}) * 0.4;
  return {x, labels};
}

SimilarityPtr make_identity_metric(int64_t features, const MetricOptions& options) {
  return std::make_shared<Metric>(std::make_shared<IdentityEmbedding>(features), options);
}

AsymmetricSimilarity::AsymmetricSimilarity(int64_t features)
    : scale_(register_parameter("scale", torch::arange(features, torch::kFloat) % 2 + 1)),
      tilt_(register_parameter("tilt", torch::arange(features, torch::kFloat) % 3 + 0.5)) {}

Tensor AsymmetricSimilarity::compare(const Tensor& a, const Tensor& b) {
  auto total = a.new_zeros({a.size(0), b.size(0)});
  for (int64_t f = 0; f < a.size(1); ++f) {
    const auto difference = a.narrow(1, f, 1) - b.select(1, f);
    total = total + difference * (tilt_[f] - difference);
  }
  return total;
}

TemporaryDirectory::TemporaryDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "ccosil test XXXXXX";
  REQUIRE(::mkdtemp(name.data()) != nullptr);
  directory_ = name;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(directory_, ignored);
}

std::string TemporaryDirectory::write(const std::string& name, std::string_view bytes) const {
  std::ofstream(path(name), std::ios::binary) << bytes;
  return path(name);
}

std::string TemporaryDirectory::read(const std::string& name) const {
  std::ostringstream bytes;
  bytes << std::ifstream(path(name), std::ios::binary).rdbuf();
  return bytes.str();
}

size_t TemporaryDirectory::file_count() const {
  return static_cast<size_t>(std::distance(std::filesystem::directory_iterator(directory_), {}));
}

}  // namespace ccosil::testing
