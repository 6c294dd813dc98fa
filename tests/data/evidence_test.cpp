// Which columns are learnt value by value.

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <vector>

#include "data/columns.hpp"
#include "jiffy/data/encoder.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/random.hpp"

namespace jiffy::data {
namespace {

class Codes : public ::testing::Test {
 public:
  static constexpr std::int64_t kRows = 2000;

  Tensor noise(std::int64_t rows = kRows) { return rng.normal({rows}, 0.0, 1.0, float64); }
  Tensor whole_numbers(std::int64_t count) {
    return astype(rng.permutation(kRows) % count, float64);
  }
  /// A number drawn for each code.
  Tensor effect_of(const Tensor& codes) { return take(noise(), astype(codes, int64)); }

  /// What becomes of a column beside `x`.
  Encoder encoder_for(const io::Column& column, const Tensor& target) const {
    return fit_encoder({.columns = {{.name = "x", .values = x}, column}}, {.target = target})
        .encoder;
  }
  std::size_t codes_in(const Tensor& values, const Tensor& target) const {
    return encoder_for({.name = "n", .values = values}, target).inputs.at(1).codes.size();
  }

  Rng rng{0};
  Tensor x = noise();
};

TEST_F(Codes, AreFoundWhereverTheyTell) {
  const Tensor store = whole_numbers(60);
  const Tensor effect = effect_of(store);
  EXPECT_EQ(codes_in(store, effect + noise()), 60);
  EXPECT_EQ(codes_in(store, effect + 20 * x), 60) << "beside a far greater effect";
  EXPECT_EQ(codes_in(store, effect * x), 60) << "as a slope";
  EXPECT_EQ(codes_in(store, astype(effect + noise() > 0, int64)), 60) << "in classes";
}

TEST_F(Codes, AreNotFoundInAgesOrCounts) {
  for (const int values : {12, 60, 400}) {
    const Tensor age = whole_numbers(values);
    const Tensor trend = square(age / values);
    for (const Tensor& target : {noise(), 3 * trend + noise(), trend * x + 0.1 * noise(),
                                 astype(3 * trend + noise() > 1, int64)}) {
      EXPECT_EQ(codes_in(age, target), 0) << values;
    }
  }
}

TEST_F(Codes, AreNotFoundBecauseAnotherColumnAlternatesWithThem) {
  const Tensor age = whole_numbers(60);
  x = age % 2;
  EXPECT_EQ(codes_in(age, age / 20 + noise()), 0);
}

TEST_F(Codes, ThatSeldomRepeatAreIdentifiersOnlyIfTheyTellNothing) {
  const Tensor customer = whole_numbers(700);
  const io::Column numbered{.name = "customer_id", .values = customer};
  EXPECT_EQ(encoder_for(numbered, effect_of(customer) + 0.3 * noise()).embeddings(), 700);
  EXPECT_EQ(encoder_for(numbered, noise()).inputs.size(), 1);

  const Tensor product = whole_numbers(1300);
  const io::Column named{.name = "product",
                         .kind = io::ColumnKind::text,
                         .values = astype(product, int64),
                         .categories = test::cells<std::string>(
                             1300, [](int at) { return "box of nails no " + std::to_string(at); })};
  EXPECT_EQ(encoder_for(named, effect_of(product) + 0.3 * noise()).embeddings(), 1300);
  EXPECT_EQ(encoder_for(named, noise()).inputs.size(), 1);
}

}  // namespace
}  // namespace jiffy::data
