// In a loop, an integer that passes from turn to turn is computed in general registers.

#include <cstdint>
#include <string>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

constexpr std::int64_t kHardIntegers[] = {  // NOLINT(modernize-avoid-c-arrays)
    0,         1,         -1,           2,         3,          7,
    -7,        64,        100,          127,       -128,       255,
    32767,     65521,     INT32_MAX,    INT32_MIN, 4294967291, 1'000'000'000'039,
    INT64_MAX, INT64_MIN, INT64_MIN + 1};

std::vector<Tensor> all_integer_results(const Tensor& a, const Tensor& b) {
  const DType dtype = a.dtype();
  std::vector<Tensor> results{a + b,
                              a - b,
                              a * b,
                              floor_divide(a, b),
                              a % b,
                              a & b,
                              a | b,
                              a ^ b,
                              ~a,
                              -a,
                              abs(a),
                              relu(a),
                              maximum(a, b),
                              minimum(a, b),
                              a << 3,
                              a >> 3,
                              a << b,
                              a >> b,
                              a < b,
                              a <= b,
                              a == b,
                              (a != b) & ~(a > 1),
                              where(a < b, a + 1, b),
                              astype(a, bool_) | (b > 2),
                              astype(a % 7, float32)};
  for (const DType other : {int8, uint16, int32, uint32, int64, uint64})
    results.push_back(astype(a - 1, other));
  for (const std::int64_t number : kHardIntegers) {
    const Tensor divisor = astype(full({}, number, int64), dtype);
    results.insert(results.end(), {floor_divide(a, divisor), a % divisor});
  }
  return results;
}

TEST(ScalarIntegers, InALoopGiveWhatTheyDoToTheReference) {
  const Tensor numbers = asarray(std::vector(std::begin(kHardIntegers), std::end(kHardIntegers)));
  for (const DType dtype : {int8, uint8, int16, uint16, int32, uint32, int64, uint64}) {
    const Tensor a = astype(repeat(numbers, numbers.size()), dtype);
    const Tensor b = astype(tile(numbers, {numbers.size()}), dtype);
    const auto one_by_one = [](const Tensor& left, const Tensor& right) {
      const auto step = [](const Tensor& none, const std::vector<Tensor>& pair) {
        return std::pair(none, all_integer_results(pair[0], pair[1]));
      };
      return scan(step, 0, std::vector{left, right}).second;
    };
    const std::vector<Tensor> expected = jit(all_integer_results, {.backend = "reference"})(a, b);
    for (const std::string& backend : sampled_backends(8)) {
      const std::vector<Tensor> found = jit(one_by_one, options_for(backend))(a, b);
      for (std::size_t at = 0; at < found.size(); ++at) {
        EXPECT_EQ(found[at].to_bytes(), expected[at].to_bytes())
            << to_string(dtype) << ", result " << at << ", on " << backend;
      }
    }
  }
}

}  // namespace
}  // namespace jiffy::test
