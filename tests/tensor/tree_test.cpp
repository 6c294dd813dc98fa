#include <array>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

struct Branch {
  Tensor weight;
  std::optional<Tensor> bias;
  int stride = 1;
  JIFFY_FIELDS(weight, bias, stride);
};

struct Trunk {
  std::vector<Branch> layers;
  Frozen<Branch> fixed;
  std::map<std::string, std::array<Tensor, 1>> named;
  std::tuple<Tensor, std::pair<std::string, Tensor>> mixed;
  JIFFY_FIELDS(layers, fixed, named, mixed);
};

Trunk trunk() {
  return {.layers = {{1.0, Tensor(2.0)}, {3.0, {}}},
          .fixed = {{4.0, {}}},
          .named = {{"z", {Tensor(6.0)}}, {"a", {Tensor(5.0)}}},
          .mixed = {7, {"label", 8.0}}};
}

TEST(Tree, ListsLeavesInFieldOrderWithDottedPaths) {
  const Trunk model = trunk();
  EXPECT_HOLDS(stack(tree::leaves(model)), {1, 2, 3, 4, 5, 6, 7, 8});
  std::vector<std::string> paths;
  tree::for_each(model, [&](const std::string& path, const Tensor&) { paths.push_back(path); });
  EXPECT_EQ(paths, (std::vector<std::string>{"layers.0.weight", "layers.0.bias", "layers.1.weight",
                                             "fixed.weight", "named.a.0", "named.z.0", "mixed.0",
                                             "mixed.1.1"}));
}

TEST(Tree, TrainsNeitherFrozenNorIntegerLeaves) {
  Trunk model = trunk();
  tree::for_each_trainable(model, [](Tensor& leaf) { leaf = -leaf; });
  EXPECT_HOLDS(stack(tree::leaves(model)), {-1, -2, -3, 4, -5, -6, 7, -8});
}

TEST(Tree, MapsCorrespondingLeavesAndKeepsSettings) {
  const Trunk products = tree::map(multiply, trunk(), trunk());
  EXPECT_HOLDS(stack(tree::leaves(products)), {1, 4, 9, 16, 25, 36, 49, 64});
  EXPECT_EQ(std::get<1>(products.mixed).first, "label");
}

TEST(Tree, MapRejectsTreesOfDifferentStructure) {
  std::vector<Trunk> others(4, trunk());
  others[0].layers.pop_back();
  others[1].layers[0].bias.reset();
  others[2].fixed->stride = 2;
  others[3].named = {{"a", {Tensor(5.0)}}, {"y", {Tensor(6.0)}}};
  for (const Trunk& other : others) EXPECT_ERROR(tree::map(add, trunk(), other), "tree::map");
}

}  // namespace
}  // namespace jiffy::test
