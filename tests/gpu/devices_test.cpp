// Where data lies, and what happens when a device is missing, full or lacking.

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "backend/gpu/gpu.hpp"
#include "gpu/each_gpu.hpp"
#include "support/computation.hpp"

namespace jiffy::test {
namespace {

GPU_SUITE(GpuMemory);

Tensor add_to_state(Tensor& state, const Tensor& x) {
  state += x;
  return sum(state);
}

TEST_P(GpuMemory, KeepsDataUntilItIsRead) {
  const auto step = jit([](Tensor& state, const Tensor& x) {
    state += x;
    return sum(x);
  });
  Tensor state = asarray(std::vector<float>(1000, 1));
  const Tensor rows = asarray(std::vector<float>(3000, 2), {3, 1000});
  Tensor total;
  EXPECT_EQ(bytes_copied_by([&] { step(state, rows(0)); }), 4000 + 12'000);
  EXPECT_EQ(bytes_copied_by([&] {
              for (int call = 0; call < 9; ++call) total = step(state, rows(call % 3));
            }),
            0);
  EXPECT_EQ(bytes_copied_by([&] { EXPECT_HOLDS(total, {2000}); }), 4);
  // Another handle makes the next call copy the state, on the device.
  const Tensor before = state;
  EXPECT_EQ(bytes_copied_by([&] { step(state, rows(0)); }), 4000);
  EXPECT_EQ(bytes_copied_by([&] { EXPECT_HOLDS(before(7), {21}); }), 4000);
  EXPECT_EQ(bytes_copied_by([&] { EXPECT_HOLDS(before(8), {21}); }), 0);
  EXPECT_HOLDS(state(7), {23});
}

TEST_P(GpuMemory, PassesStateBetweenBackEnds) {
  Tensor state = asarray(std::vector<float>(1000, 0));
  std::vector<float> borrowed(1000, 1);
  const Tensor x = borrow(std::span<const float>(borrowed), {1000});
  std::vector<std::string> names = chosen_gpus();
  names.insert(names.end(), {"reference", GetParam(), "", GetParam()});
  for (double calls = 0; const std::string& name : names) {
    const ScopedBackend scope(name);
    EXPECT_HOLDS(jit(add_to_state)(state, x), {1000 * ++calls}) << name;
  }
}

TEST_P(GpuMemory, IsCountedAndPooled) {
  const auto twice = jit([](const Tensor& x) { return x * 2; });
  const Tensor x = asarray(std::vector<float>(1 << 18, 1));
  eval(twice(x));
  reset_peak_memory();
  const std::int64_t held = memory_stats().bytes_in_use;
  for (int call = 0; call < 5; ++call) {
    const Tensor y = twice(x);
    EXPECT_EQ(memory_stats().bytes_in_use, held + (1 << 20));
  }
  EXPECT_EQ(memory_stats().bytes_in_use, held);
  EXPECT_EQ(describe_backend().memory.peak_bytes, held + (1 << 20));
}

TEST_P(GpuMemory, RunningOutIsAnErrorThatLosesNothing) {
  const auto step = jit([](Tensor& state, std::int64_t size) {
    state += 1;
    return sort(sin(arange(size) * state(0)))(0);
  });
  Tensor state = asarray<float>({1, 2});
  eval(step(state, 10));
  const std::int64_t held = memory_stats().bytes_in_use;
  EXPECT_THAT([&] { step(state, std::int64_t{1} << 36); },
              testing::Throws<Error>(testing::AllOf(
                  testing::Property(&Error::kind, Error::Kind::memory),
                  testing::Property(&Error::what, testing::HasSubstr("out of memory on '")))));
  EXPECT_EQ(memory_stats().bytes_in_use, held);
  eval(step(state, 10));
  EXPECT_HOLDS(state, {3, 4});
}

TEST_P(GpuMemory, IsSharedByThreads) {
  const auto step = jit(add_to_state);
  const Tensor x = jit([](const Tensor& y) { return y * 2; })(
      asarray(std::vector<float>(1 << 18, 0.5F)))(slice(0, 1000));
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      Tensor state = asarray(std::vector<float>(1000, 0));
      for (double call = 1; call <= 50; ++call) EXPECT_HOLDS(step(state, x), {1000 * call});
      EXPECT_HOLDS(x(3), {1});
    });
  }
}

TEST_P(GpuMemory, IsOutOfReachInAForkedChild) {
  const auto step = jit(add_to_state);
  Tensor state = asarray(std::vector<float>(1000, 0));
  const Tensor x = asarray(std::vector<float>(1000, 1));
  step(state, x);
  const pid_t child = fork();
  if (child == 0) {
    const bool refuses = fails_saying([&] { step(state, x); }, {"forked"}) &&
                         fails_saying([&] { state.to_bytes(); }, {"forked"});
    const ScopedOptions on_the_cpu({.backend = "reference"});
    state = x;
    _exit(refuses && holds(sum(x), {1000}) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_HOLDS(step(state, x), {2000});
}

GPU_SUITE(GpuChoice);

TEST_P(GpuChoice, IsByNameAndNumber) {
  const std::string name = GetParam().substr(0, GetParam().find(':'));
  EXPECT_EQ(selected_backend({.backend = name + ":0"}), name + ":0");
  EXPECT_EQ(describe_backend(name).device, describe_backend(name + ":0").device);
  for (const char* number : {":99", ":", ":-1", ":0x", ":0:0"}) {
    EXPECT_ERROR(selected_backend({.backend = name + number}), "there is no device",
                 name + ":0 is ");
  }
  EXPECT_ERROR(selected_backend({.backend = "reference:0"}), "takes no device's number");
}

/// Only says what it lacks.
class WithoutFloat64 final : public gpu::Driver {
  [[noreturn]] static void refuse() { throw Error("the driver was reached"); }

  Traits traits() const override { return {.name = "a phone", .has_float64 = false}; }
  gpu::Handle load(const std::string& /*image*/) override { refuse(); }
  gpu::Handle function(gpu::Handle /*module*/, const std::string& /*name*/) override { refuse(); }
  void unload(gpu::Handle /*module*/, std::span<const gpu::Handle> /*functions*/) override {}
  std::optional<gpu::Memory> allocate(std::int64_t /*bytes*/) override { refuse(); }
  void free(const gpu::Memory& /*memory*/) override {}
  void upload(const gpu::Memory& /*to*/, std::int64_t /*offset*/,
              std::span<const std::byte> /*from*/) override {}
  void download(std::span<std::byte> /*to*/, const gpu::Memory& /*from*/,
                std::int64_t /*offset*/) override {}
  void copy(const gpu::Memory& /*to*/, const gpu::Memory& /*from*/, std::int64_t /*offset*/,
            std::int64_t /*bytes*/) override {}
  void launch(gpu::Handle /*function*/, std::int64_t /*groups*/, int /*threads*/,
              std::span<const gpu::Parameter> /*parameters*/, int /*stream*/) override {}
  void wait() override {}
};

TEST(GpuWithoutFloat64, RefusesOnlyTheProgramsThatNeedIt) {
  gpu::Device device("opencl:3", std::make_unique<WithoutFloat64>());
  const auto compile_in = [&](DType dtype) {
    const auto halves = [](const std::vector<Tensor>& x) { return std::vector{mean(x[0] * 0.5)}; };
    runtime::Journal journal;
    gpu::compile_for(device, gpu::target_of(device.traits().gpu),
                     computation_of(halves, {{4}}, 0, dtype), {}, journal);
  };
  EXPECT_ERROR(compile_in(float64), "'opencl:3' (a phone) has no float64");
  EXPECT_ERROR(compile_in(float32), "the driver was reached");
}

}  // namespace
}  // namespace jiffy::test
