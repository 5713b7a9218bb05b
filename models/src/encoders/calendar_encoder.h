#pragma once

#include <ccosil/encoders/column_encoder.h>

namespace ccosil::detail {

/// A datetime's seconds, then the sine and the cosine of its phase in the day, the week and the
/// year. A cycle is omitted unless the training cells span it and have different phases in it.
class CalendarEncoder : public ColumnEncoder {
 public:
  void fit(const Field& field, const torch::Tensor& cells) override;
  [[nodiscard]] torch::Tensor encode(const Field& field, const torch::Tensor& cells) const override;
  [[nodiscard]] std::vector<std::string> get_feature_names(const Field& field) const override;
  void save_state(State& state) const override { state.set("cycles", cycles_); }
  void load_state(const State& state) override {
    cycles_ = state.get<std::vector<std::string>>("cycles");
  }

 private:
  std::vector<std::string> cycles_;
};

}  // namespace ccosil::detail
