#pragma once

#include <ccosil/core/case_base.h>
#include <ccosil/core/error.h>
#include <ccosil/core/warning.h>
#include <ccosil/similarity/metric.h>
#include <torch/utils.h>

#include <filesystem>
#include <functional>
#include <string>

// c10 defines a CHECK of its own, which would hide Catch2's.
#undef CHECK
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

/// Checks that an expression throws ccosil::Error, with `text` in its message.
#define CHECK_ERROR(expression, text) \
  CHECK_THROWS_MATCHES(expression, ::ccosil::Error, ::ccosil::testing::MessageContains(text))

namespace ccosil::testing {

using torch::Tensor;

class MessageContains : public Catch::Matchers::MatcherBase<Error> {
 public:
  explicit MessageContains(std::string text) : text_(std::move(text)) {}
  [[nodiscard]] bool match(const Error& error) const override {
    return std::string_view(error.what()).find(text_) != std::string_view::npos;
  }
  [[nodiscard]] std::string describe() const override { return "mentions \"" + text_ + '"'; }

 private:
  std::string text_;
};

/// The CPU, and the GPU if there is one.
std::vector<torch::Device> list_devices();

/// Runs `test` under every available kernel backend: portable on each device, Highway on each
/// instruction set, and fused CUDA.
void for_each_backend(const std::function<void(torch::Device)>& test);

/// The largest difference, relative to the largest finite expected value. Infinities must match.
double compute_max_relative_error(const Tensor& actual, const Tensor& expected);

/// Float64 `[n, 1]`.
Tensor make_column(const std::vector<double>& values);
Tensor make_longs(const std::vector<int64_t>& values);

inline bool has_warning(const Warnings& warnings, WarningCode code) {
  return std::ranges::contains(warnings, code, &Warning::code);
}

/// Rows around one centre per class, in the first two features; the rest are noise.
CaseBase make_blobs(int64_t rows, int64_t features, int64_t classes, double noise = 1);

/// A metric on the untransformed features, with no learnable parameters.
SimilarityPtr make_identity_metric(int64_t features, const MetricOptions& options = {});

/// An asymmetric similarity, with parameters in both `embed` and `compare`. On small integers
/// its arithmetic is exact, so that ties are the same on every device.
class AsymmetricSimilarity : public Similarity {
 public:
  explicit AsymmetricSimilarity(int64_t features);
  Tensor embed(const Tensor& x) override { return x * scale_.to(x.scalar_type()); }
  Tensor compare(const Tensor& a, const Tensor& b) override;

 private:
  Tensor scale_;
  Tensor tilt_;
};

/// A directory that is removed with the object.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] std::string path(const std::string& name = "") const { return directory_ / name; }
  /// Returns the file's path.
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  std::string write(const std::string& name, std::string_view bytes) const;
  [[nodiscard]] std::string read(const std::string& name) const;
  [[nodiscard]] size_t file_count() const;

 private:
  std::filesystem::path directory_;
};

}  // namespace ccosil::testing
