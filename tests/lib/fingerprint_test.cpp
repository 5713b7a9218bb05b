#include <ccosil/detail/fingerprint.h>

#include "support/common.h"

namespace ccosil::testing {

TEST_CASE("a fingerprint detects a change of any element, of the order, the shape or the dtype") {
  const std::vector reference{torch::randn({1000})};
  const detail::Fingerprint reference_fingerprint(reference);
  for_each_backend([&](torch::Device device) {
    CHECK(reference_fingerprint.matches(reference));
    const std::vector tensors{torch::randn({100'003}, device), torch::zeros({7, 3}, device).t(),
                              torch::zeros({0}, device), torch::zeros({600}, device)};
    const detail::Fingerprint fingerprint(tensors);
    for (const auto& element : {tensors[0][0], tensors[0][50'000], tensors[0][-1], tensors[1][2][6],
                                tensors[3][255], tensors[3][256]}) {
      const auto original = element.clone();
      element.copy_(element.nextafter(original + 1));
      CHECK_FALSE(fingerprint.matches(tensors));
      element.copy_(original);
      CHECK(fingerprint.matches(tensors));
    }
    for (const auto& other :
         {tensors[0].roll(256), -tensors[0], tensors[0].unsqueeze(0), tensors[0].view(torch::kInt)})
      CHECK_FALSE(fingerprint.matches({other, tensors[1], tensors[2], tensors[3]}));
    CHECK_FALSE(fingerprint.matches({tensors[0]}));
  });
}

}  // namespace ccosil::testing
