#include "compile/cache.hpp"

#include <gtest/gtest.h>

#include <functional>

#include "support/backends.hpp"

namespace jiffy::compile {
namespace {

using graph::Fn;
using graph::Op;

/// A function of two vectors.
struct Binary {
  Fn fn = Fn::add;
  graph::Stage stage = graph::Stage::none;
  DType dtype = float32;
  std::int64_t extent = 4;
  std::int64_t stride = 1;
  graph::NodeIds inputs = {0, 1};
  graph::NodeId output = 2;
  bool is_state = false;

  operator graph::Transcript() const {
    graph::Transcript transcript;
    transcript.add_parameter(Shape{extent}, row_major(Shape{extent}), dtype);
    transcript.add_parameter(Shape{extent}, Strides{stride}, dtype);
    transcript.add({Op::map, fn, stage}, inputs, std::identity(), Shape{extent}, dtype);
    is_state ? transcript.add_state(output, 0) : transcript.add_output(output);
    return transcript;
  }
};

TEST(ProgramCache, KeepsOnlyTheMostRecentlyUsed) {
  constexpr auto kMost = static_cast<std::int64_t>(ProgramCache::kMaxPrograms);
  ProgramCache cache;
  for (std::int64_t extent = 3; extent <= 2 * kMost; ++extent) {
    cache.get(Binary{.extent = 2});
    cache.get(Binary{.extent = extent});
  }
  EXPECT_EQ(cache.size(), ProgramCache::kMaxPrograms);
  const std::size_t compiled = cache.compile_count();
  EXPECT_EQ(compiled, 2 * ProgramCache::kMaxPrograms - 1);
  cache.get(Binary{.extent = 3});
  EXPECT_EQ(cache.compile_count(), compiled + 1);
}

TEST(ProgramCache, KeepsEachOfProgramsThatDifferInOneThing) {
  const std::vector<Binary> programs = {{},
                                        {.fn = Fn::subtract},
                                        {.stage = graph::Stage::backward},
                                        {.dtype = int32},
                                        {.extent = 5},
                                        {.stride = 2},
                                        {.inputs = {1, 0}},
                                        {.output = 1},
                                        {.is_state = true}};
  ProgramCache cache;
  for (int round = 0; round < 2; ++round) {
    for (const Binary& program : programs) cache.get(program);
  }
  EXPECT_EQ(cache.compile_count(), programs.size());
}

TEST(ProgramCache, TellsBackEndsAndInstructionSetsApart) {
  ProgramCache cache;
  for (int round = 0; round < 2; ++round) {
    for (const std::string& name : test::usable_backends()) {
      const test::ScopedBackend backend(name);
      cache.get(Binary{});
    }
  }
  EXPECT_EQ(cache.compile_count(), test::usable_backends().size());
}

}  // namespace
}  // namespace jiffy::compile
