// Sanitizers cannot see generated code, so these tests run it between pages that fault.

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>
#include <deque>
#include <random>

#include "backend/guard_pages.hpp"
#include "backend/native/native.hpp"
#include "backend/reference/reference.hpp"
#include "graph/scalar.hpp"
#include "runtime/journal.hpp"
#include "support/computation.hpp"
#include "support/targets.hpp"

namespace jiffy::test {
namespace {

/// The outputs' bytes, for inputs of small whole numbers, whose sums are exact in any order.
std::vector<std::vector<std::byte>> run_guarded(const runtime::Executable& executable,
                                                const graph::Graph& graph, Flush flush) {
  std::mt19937 engine(5);
  std::deque<GuardedBuffer> memory;
  std::vector<runtime::Argument> arguments;
  const auto add = [&](graph::NodeId id) {
    const std::int64_t count = element_count(graph.shape(id));
    arguments.push_back({memory.emplace_back(count * bytes_of(graph.dtype(id)), flush).data()});
    return static_cast<std::size_t>(count);
  };
  for (const graph::NodeId id : graph.parameters()) {
    const DType dtype = graph.dtype(id);
    for (std::size_t at = add(id); at-- > 0;) {
      store_bits(arguments.back().first + at * size_of(dtype),
                 graph::convert_bits(engine() % 7, int64, dtype), dtype);
    }
  }
  for (const graph::NodeId id : graph.outputs) add(id);
  executable.run(arguments);
  std::vector<std::vector<std::byte>> outputs;
  for (std::size_t at = graph.parameters().size(); at < memory.size(); ++at) {
    outputs.emplace_back(memory[at].bytes().begin(), memory[at].bytes().end());
  }
  return outputs;
}

class NativeMemory : public OnEachIsa {
 protected:
  static void expect_right(const graph::Computation& computation, const schedule::Target& cpu) {
    runtime::Journal journal;
    const auto expected = run_guarded(*reference::kBackend.compile(computation, {}, journal),
                                      computation.graph, Flush::end);
    const auto compiled = native::compile_for(cpu, computation);
    for (const Flush flush : {Flush::end, Flush::start}) {
      EXPECT_TRUE(run_guarded(*compiled, computation.graph, flush) == expected);
    }
  }
};

ISA_SUITE(NativeMemory);

TEST_P(NativeMemory, RaggedEndsStayInsideTheirArrays) {
  const TensorFunction work = [](const std::vector<Tensor>& x) {
    return std::vector{
        x[0] + x[1],         transpose(x[0]) * 2, flip(x[0], 1) > x[1],     sum(x[0], 0),
        sum(x[0] * x[1], 1), max(x[0]),           x[0] - max(x[0], 1, true)};
  };
  for (const DType dtype : {uint8, int16, float32, int64, float64}) {
    for (int columns = 1; columns <= 35; ++columns) {
      SCOPED_TRACE(to_string(dtype) + " " + std::to_string(columns));
      for (const schedule::Target& cpu : targets()) {
        expect_right(computation_of(work, {{1 + columns % 11, columns}, {columns}}, 0, dtype), cpu);
      }
    }
  }
}

// With caches this small, small products take every path that large ones do.
TEST_P(NativeMemory, PackedAndBlockedProductsAreRightAndStayInsideTheirArrays) {
  std::mt19937 engine(7);
  const auto up_to = [&](unsigned most) { return 1 + engine() % most; };
  for (int round = 0; round < 150; ++round) {
    const auto [m, n, k] = std::tuple(up_to(70), up_to(70), up_to(round % 3 == 0 ? 700 : 40));
    const bool flip_a = round % 2 == 0;
    const bool flip_b = round % 4 < 2;
    const TensorFunction work = [&](const std::vector<Tensor>& x) {
      const Tensor a = flip_a ? matrix_transpose(x[0]) : x[0];
      const Tensor product = matmul(a, flip_b ? transpose(x[1]) : x[1]);
      return std::vector{relu(product - x[2]), matrix_transpose(product) * 2};
    };
    const auto planes = up_to(2);
    const std::vector<Shape> shapes = {flip_a ? Shape{planes, k, m} : Shape{planes, m, k},
                                       flip_b ? Shape{n, k} : Shape{k, n},
                                       {n}};
    SCOPED_TRACE(to_string(shapes[0]) + to_string(shapes[1]));
    schedule::Target cpu = targets()[engine() % targets().size()];
    cpu.level1_bytes = 1024;
    cpu.level2_bytes = static_cast<std::int64_t>(up_to(64) * 1024);
    expect_right(computation_of(work, shapes, 0, round % 5 == 0 ? float64 : float32), cpu);
  }
}

TEST_P(NativeMemory, ReachesElementsMoreThanFourGigabytesApart) {
  constexpr std::int64_t kApart = (std::int64_t{1} << 30) + 16;
  constexpr std::int64_t kRows = 3;
  constexpr std::size_t kBytes = ((kRows - 1) * kApart + 40) * sizeof(float);
  // Untouched pages take no memory.
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(memory, MAP_FAILED);
  auto* values = static_cast<float*>(memory);
  for (std::int64_t row = 0; row < kRows; ++row) {
    std::fill_n(values + row * kApart, 40, static_cast<float>(row + 1));
  }
  graph::Computation computation = computation_of(
      [](const std::vector<Tensor>& x) {
        return std::vector{sum(x[0], 1), x[0](slice(), 0) * 2, max(x[0], 0)};
      },
      {{kRows, 40}});
  computation.strides[0] = {kApart, 1};
  std::vector<float> sums(kRows);
  std::vector<float> doubled(kRows);
  std::vector<float> largest(40);
  const auto bytes = [](std::vector<float>& floats) {
    return runtime::Argument{reinterpret_cast<std::byte*>(floats.data())};
  };
  native::compile_for(target(), computation)
      ->run(std::array{runtime::Argument{static_cast<std::byte*>(memory)}, bytes(sums),
                       bytes(doubled), bytes(largest)});
  munmap(memory, kBytes);
  EXPECT_EQ(sums, (std::vector<float>{40, 80, 120}));
  EXPECT_EQ(doubled, (std::vector<float>{2, 4, 6}));
  EXPECT_EQ(largest, std::vector<float>(40, 3));
}

}  // namespace
}  // namespace jiffy::test
