#include "compile/cache.hpp"

#include <gtest/gtest.h>

#include "support/backends.hpp"
#include "support/computation.hpp"

namespace jiffy::compile {
namespace {

graph::Computation doubling(std::size_t size) {
  return test::computation_of([](const std::vector<Tensor>& x) { return std::vector{x[0] * 2}; },
                              {{size}});
}

TEST(ProgramCache, KeepsOnlyTheMostRecentlyUsed) {
  ProgramCache cache;
  for (std::size_t size = 2; size < 2 * ProgramCache::kMaxPrograms; ++size) {
    cache.get(doubling(1));
    cache.get(doubling(size));
  }
  EXPECT_EQ(cache.size(), ProgramCache::kMaxPrograms);
  const std::size_t compiled = cache.compile_count();
  EXPECT_EQ(compiled, 2 * ProgramCache::kMaxPrograms - 1);
  cache.get(doubling(2));
  EXPECT_EQ(cache.compile_count(), compiled + 1);
}

TEST(ProgramCache, TellsStridesApart) {
  ProgramCache cache;
  graph::Computation strided = doubling(4);
  strided.strides[0] = {2};
  cache.get(doubling(4));
  cache.get(strided);
  EXPECT_EQ(cache.compile_count(), 2U);
}

TEST(ProgramCache, KeepsBothOfTwoProgramsThatDifferOnlyInTheirPass) {
  ProgramCache cache;
  for (int round = 0; round < 2; ++round) {
    for (const graph::Stage stage : {graph::Stage::forward, graph::Stage::backward}) {
      graph::Graph graph;
      const graph::NodeIds inputs{graph.add_parameter({}, float32)};
      const graph::Primitive negate{.op = graph::Op::map, .fn = graph::Fn::negate, .stage = stage};
      graph.outputs = {graph.add(negate, inputs, {}, float32)};
      cache.get({.graph = graph, .strides = {Strides()}});
    }
  }
  EXPECT_EQ(cache.compile_count(), 2U);
}

TEST(ProgramCache, TellsBackEndsAndInstructionSetsApart) {
  ProgramCache cache;
  for (int round = 0; round < 2; ++round) {
    for (const std::string& name : test::usable_backends()) {
      const test::ScopedBackend backend(name);
      cache.get(doubling(4));
    }
  }
  EXPECT_EQ(cache.compile_count(), test::usable_backends().size());
}

}  // namespace
}  // namespace jiffy::compile
