#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/jiffy.hpp"

namespace jiffy::test {
namespace {

using detail::names_every_member;

template <class Extra>
struct Forgetful {
  Tensor weight;
  Extra extra;
  JIFFY_FIELDS(weight);
};

template <class Extra>
struct Thorough {
  Extra extra;
  Tensor weight;
  JIFFY_FIELDS(weight, extra);
};

template <class... Extras>
constexpr bool tells_apart =
    ((!names_every_member<Forgetful<Extras>>() && names_every_member<Thorough<Extras>>()) && ...);

TEST(Fields, AMemberOfAnyTypeMustBeListed) {
  EXPECT_TRUE((tells_apart<Tensor, bool, double, std::string, Rng, nn::Linear, nn::Layer>));
  EXPECT_TRUE((tells_apart<std::optional<Tensor>, std::vector<Tensor>, std::array<Tensor, 3>>));
  EXPECT_TRUE((tells_apart<Frozen<Tensor>, Static<double>, Shape, nn::Training, nn::Activation>));
  EXPECT_TRUE((tells_apart<std::map<std::string, Tensor>, std::pair<Tensor, int>>));
}

struct WithScratch {
  Tensor weight;
  Tensor cache;
  float scratch[4];  // NOLINT(modernize-avoid-c-arrays)
  JIFFY_FIELDS(weight);
  JIFFY_LEFT_OUT(cache, scratch);
};

struct TwoForgotten {
  Tensor weight;
  int count;
  Rng rng;
  JIFFY_FIELDS(weight);
};

TEST(Fields, AMemberThatIsMarkedIsLeftOut) {
  const WithScratch model{.weight = 1, .cache = 2, .scratch = {}};
  EXPECT_EQ(tree::leaves(model).size(), 1);
  EXPECT_FALSE(names_every_member<TwoForgotten>());
}

struct Inheriting : Thorough<int> {};
struct Adding : Thorough<int> {
  Tensor more;
};
struct Relisting : Thorough<int> {
  Tensor more;
  JIFFY_FIELDS(weight, extra, more);
};

TEST(Fields, ADerivedStructMustListWhatItAdds) {
  EXPECT_TRUE(names_every_member<Inheriting>());
  EXPECT_FALSE(names_every_member<Adding>());
  EXPECT_TRUE(names_every_member<Relisting>());
}

}  // namespace
}  // namespace jiffy::test
