// What only the stand-in driver can show of the `cuda` back end, and its calls against the
// toolkit's own headers.

#ifdef JIFFY_REAL_NVRTC

#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include "backend/cuda/api.hpp"
#include "gpu/each_gpu.hpp"
#include "io/scratch.hpp"

namespace jiffy::test {
namespace {

static_assert(cuda::kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
static_assert(cuda::kMultiprocessorCount == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
static_assert(cuda::kCapabilityMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
static_assert(cuda::kCapabilityMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
static_assert(cuda::kStreamNonBlocking == CU_STREAM_NON_BLOCKING);
static_assert(cuda::kEventWithoutTiming == CU_EVENT_DISABLE_TIMING);
static_assert(cuda::kCaptureRelaxed == CU_STREAM_CAPTURE_MODE_RELAXED);
static_assert(cuda::kBlasOutOfMemory == CUBLAS_STATUS_ALLOC_FAILED);
static_assert(cuda::kAsItIs == CUBLAS_OP_N && cuda::kTransposed == CUBLAS_OP_T);
static_assert(CUDA_SUCCESS == 0 && NVRTC_SUCCESS == 0 && CUBLAS_STATUS_SUCCESS == 0);

/// Whether they are passed alike. Our `void*` stands for any handle.
template <class Ours, class Theirs>
constexpr bool is_passed_as() {
  if constexpr (std::is_pointer_v<Ours> != std::is_pointer_v<Theirs>) {
    return false;
  } else if constexpr (std::is_pointer_v<Ours>) {
    using Pointee = std::remove_pointer_t<Ours>;
    if constexpr (std::is_void_v<Pointee>) {
      return true;
    } else {
      return is_passed_as<Pointee, std::remove_pointer_t<Theirs>>();
    }
  } else {
    return sizeof(Ours) == sizeof(Theirs) &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <class Result, class... Ours, class Status, class... Theirs>
void expect_declared(const gpu::Entry<Result(Ours...)>& entry, Status (* /*declared*/)(Theirs...),
                     const char* symbol) {
  static_assert(is_passed_as<Result, Status>() && (is_passed_as<Ours, Theirs>() && ...));
  EXPECT_STREQ(entry.name(), symbol);
}

// The headers' macros turn a function's documented name into its current symbol.
#define JIFFY_SPELT(symbol) #symbol
#define EXPECT_DECLARED(entry, function) \
  expect_declared(entry, static_cast<decltype(&(function))>(nullptr), JIFFY_SPELT(function))

class StandIn : public OnEachGpu {
 protected:
  void SetUp() override {
    void* library = dlopen("libcuda.so.1", RTLD_NOW);
    count = reinterpret_cast<decltype(count)>(
        library == nullptr ? nullptr : dlsym(library, "stand_in_count"));
    if (count == nullptr || GetParam() != "cuda") GTEST_SKIP() << "this is not the stand-in";
    fail_next = reinterpret_cast<decltype(fail_next)>(dlsym(library, "stand_in_fail_next"));
    invalidate_capture_after = reinterpret_cast<decltype(invalidate_capture_after)>(
        dlsym(library, "stand_in_invalidate_capture_after"));
  }

  int calls_during(const char* function, const std::function<void()>& work) const {
    const int before = count(function);
    work();
    return count(function) - before;
  }

  int (*count)(const char* function) = nullptr;
  void (*fail_next)(const char* function) = nullptr;
  void (*invalidate_capture_after)(int operations) = nullptr;
};
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(StandIn);
INSTANTIATE_TEST_SUITE_P(, StandIn, testing::ValuesIn(chosen_gpus()), backend_test_name);

TEST_P(StandIn, IsCalledAsTheToolkitDeclares) {
  ASSERT_EQ(selected_backend(), "cuda");
  const cuda::DriverApi& api = cuda::DriverApi::get();
  EXPECT_DECLARED(api.error_name, cuGetErrorName);
  EXPECT_DECLARED(api.error_string, cuGetErrorString);
  EXPECT_DECLARED(api.init, cuInit);
  EXPECT_DECLARED(api.version, cuDriverGetVersion);
  EXPECT_DECLARED(api.device_count, cuDeviceGetCount);
  EXPECT_DECLARED(api.device, cuDeviceGet);
  EXPECT_DECLARED(api.device_name, cuDeviceGetName);
  EXPECT_DECLARED(api.device_attribute, cuDeviceGetAttribute);
  EXPECT_DECLARED(api.device_memory, cuDeviceTotalMem);
  EXPECT_DECLARED(api.retain_context, cuDevicePrimaryCtxRetain);
  EXPECT_DECLARED(api.push_context, cuCtxPushCurrent);
  EXPECT_DECLARED(api.pop_context, cuCtxPopCurrent);
  EXPECT_DECLARED(api.load_module, cuModuleLoadData);
  EXPECT_DECLARED(api.module_function, cuModuleGetFunction);
  EXPECT_DECLARED(api.unload_module, cuModuleUnload);
  EXPECT_DECLARED(api.allocate, cuMemAlloc);
  EXPECT_DECLARED(api.free, cuMemFree);
  EXPECT_DECLARED(api.upload, cuMemcpyHtoDAsync);
  EXPECT_DECLARED(api.download, cuMemcpyDtoHAsync);
  EXPECT_DECLARED(api.copy, cuMemcpyDtoDAsync);
  EXPECT_DECLARED(api.launch, cuLaunchKernel);
  EXPECT_DECLARED(api.create_stream, cuStreamCreate);
  EXPECT_DECLARED(api.synchronize, cuStreamSynchronize);
  EXPECT_DECLARED(api.create_event, cuEventCreate);
  EXPECT_DECLARED(api.record_event, cuEventRecord);
  EXPECT_DECLARED(api.wait_for_event, cuStreamWaitEvent);
  EXPECT_DECLARED(api.begin_capture, cuStreamBeginCapture);
  EXPECT_DECLARED(api.end_capture, cuStreamEndCapture);
  EXPECT_DECLARED(api.instantiate, cuGraphInstantiateWithFlags);
  EXPECT_DECLARED(api.destroy_graph, cuGraphDestroy);
  EXPECT_DECLARED(api.launch_graph, cuGraphLaunch);
  EXPECT_DECLARED(api.destroy_instance, cuGraphExecDestroy);
  const cuda::NvrtcApi& nvrtc = cuda::NvrtcApi::get();
  EXPECT_DECLARED(nvrtc.error_string, nvrtcGetErrorString);
  EXPECT_DECLARED(nvrtc.version, nvrtcVersion);
  EXPECT_DECLARED(nvrtc.architecture_count, nvrtcGetNumSupportedArchs);
  EXPECT_DECLARED(nvrtc.architectures, nvrtcGetSupportedArchs);
  EXPECT_DECLARED(nvrtc.create, nvrtcCreateProgram);
  EXPECT_DECLARED(nvrtc.destroy, nvrtcDestroyProgram);
  EXPECT_DECLARED(nvrtc.compile, nvrtcCompileProgram);
  EXPECT_DECLARED(nvrtc.log_size, nvrtcGetProgramLogSize);
  EXPECT_DECLARED(nvrtc.log, nvrtcGetProgramLog);
  EXPECT_DECLARED(nvrtc.cubin_size, nvrtcGetCUBINSize);
  EXPECT_DECLARED(nvrtc.cubin, nvrtcGetCUBIN);
  EXPECT_DECLARED(nvrtc.ptx_size, nvrtcGetPTXSize);
  EXPECT_DECLARED(nvrtc.ptx, nvrtcGetPTX);
  const cuda::BlasApi& blas = cuda::BlasApi::get();
  EXPECT_DECLARED(blas.error_string, cublasGetStatusString);
  EXPECT_DECLARED(blas.create, cublasCreate);
  EXPECT_DECLARED(blas.set_stream, cublasSetStream);
  EXPECT_DECLARED(blas.set_workspace, cublasSetWorkspace);
  EXPECT_DECLARED(blas.multiply_floats, cublasSgemmStridedBatched);
  EXPECT_DECLARED(blas.multiply_doubles, cublasDgemmStridedBatched);
}

Tensor layer_step(Tensor& w, const Tensor& x) {
  const auto [loss, gradient] =
      value_and_grad([&](const Tensor& v) { return sum(square(matmul(x, v))); })(w);
  w -= gradient / 1024;
  return loss;
}

TEST_P(StandIn, ReplaysAWarmStepAsOneGraph) {
  const auto step = jit(layer_step);
  const auto oracle = jit(layer_step, {.backend = "reference"});
  Tensor w = quarters({4, 3});
  Tensor expected = quarters({4, 3});
  const Tensor batches = quarters({6, 8, 4}, 1);
  for (int call = 0; call < 6; ++call) {
    const int graphs = count("cuGraphLaunch");
    const int others =
        count("cuLaunchKernel") + count("cuStreamSynchronize") + count("cuMemAlloc_v2");
    const Tensor loss = step(w, batches(call));
    if (call >= 2) {
      EXPECT_EQ(count("cuGraphLaunch"), graphs + 1);
      EXPECT_EQ(count("cuLaunchKernel") + count("cuStreamSynchronize") + count("cuMemAlloc_v2"),
                others);
    }
    EXPECT_EQ(calls_during("cuStreamSynchronize", [] { synchronize(); }), 1);
    EXPECT_HOLDS(loss, {oracle(expected, batches(call)).item<double>()}, 1e-5);
  }
}

TEST_P(StandIn, IsNotWaitedForAtEachTurnOfALoop) {
  const auto counted = jit([](const Tensor& x) {
    return scan([](const Tensor& total,
                   const Tensor& each) { return std::pair(total + each, total); },
                x(0), x)
        .first;
  });
  const auto guarded = jit([](const Tensor& end) {
    return while_loop([&](const Tensor& n) { return n < end; },
                      [](const Tensor& n) { return n + 1; }, 0);
  });
  const Tensor x = asarray(std::vector<float>(5000, 1));
  EXPECT_LT(calls_during("cuStreamSynchronize", [&] { EXPECT_HOLDS(counted(x), {5001}); }), 10);
  EXPECT_LT(calls_during("cuStreamSynchronize", [&] { EXPECT_HOLDS(guarded(5000), {5000}); }), 100);
}

TEST_P(StandIn, RunsSharesOnStreamsOfTheirOwn) {
  const auto share = [](const Tensor& w, const Tensor& rows) { return sum(matmul(rows, w), 0); };
  const auto shares = jit(data_parallel(share, {.streams = 4, .in_axes = {std::nullopt, 0}}));
  EXPECT_EQ(calls_during("cuStreamWaitEvent",
                         [&] { eval(shares(quarters({64, 64}), quarters({512, 64}))); }),
            2 * 4);
}

TEST_P(StandIn, MultipliesLargeMatricesInCublas) {
  const auto products = jit([](const Tensor& a, const Tensor& b) {
    return std::pair(nn::relu(matmul(a, b)), matmul(matrix_transpose(b), matrix_transpose(a)));
  });
  const Tensor a = quarters({2, 300, 500});
  const Tensor b = quarters({2, 500, 450}, 1);
  std::pair<Tensor, Tensor> found;
  EXPECT_EQ(calls_during("cublasSgemmStridedBatched", [&] { found = products(a, b); }), 2);
  const ScopedBackend on_the_cpu("");
  const Tensor expected = matmul(a, b);
  EXPECT_TRUE(found.first.to_bytes() == nn::relu(expected).to_bytes());
  EXPECT_TRUE(found.second.to_bytes() == matrix_transpose(expected).to_bytes());
}

TEST_P(StandIn, ReplaysAProductWhoseArenaMoves) {
  // The result is as large as the arena, so the pool passes its blocks between them.
  const auto product = jit([](const Tensor& a) { return tile(matmul(a, a), {3, 1}); });
  const Tensor a = quarters({512, 512});
  Tensor result;
  const auto call = [&] { result = product(a); };
  // After the first call, three blocks take turns, and each is recorded on its second.
  for (int warm = 0; warm < 7; ++warm) call();
  for (int again = 0; again < 6; ++again) EXPECT_EQ(calls_during("cuLaunchKernel", call), 0);
}

TEST_P(StandIn, MultipliesNothingInABranchThatIsNotTaken) {
  const auto either = jit([](const Tensor& which, const Tensor& a) {
    return cond(which, [&] { return matmul(a, a); }, [&] { return a + 1; });
  });
  EXPECT_EQ(calls_during("cublasSgemmStridedBatched", [&] { either(false, quarters({512, 512})); }),
            0);
}

TEST_P(StandIn, CompilesOnceForEachGpuAndReleasesWhatItLoads) {
  const Scratch scratch;
  const ScopedVariable folder("JIFFY_CACHE_DIR", scratch.folder());
  const auto held = [&] {
    for (const char* device : {"cuda:0", "cuda:1"}) synchronize(device);
    return std::pair(count("cuModuleLoadData") - count("cuModuleUnload"),
                     count("cuGraphInstantiateWithFlags") - count("cuGraphExecDestroy"));
  };
  const auto before = held();
  const auto compiles_on = [&](const char* backend) {
    return calls_during("nvrtcCompileProgram", [&] {
      const auto step = jit(layer_step, {.backend = backend});
      Tensor w = quarters({5, 2});
      for (int call = 0; call < 3; ++call) step(w, quarters({3, 5}));
    });
  };
  EXPECT_EQ(compiles_on("cuda:0"), 1);
  EXPECT_EQ(compiles_on("cuda:0"), 0);
  EXPECT_EQ(compiles_on("cuda:1"), 1);
  EXPECT_EQ(held(), before);
}

TEST_P(StandIn, CallsNoDriverAsAProgramOrATensorGoes) {
  auto step = std::optional(jit(layer_step));
  std::optional<Tensor> w = quarters({7, 2});
  for (int call = 0; call < 3; ++call) (*step)(*w, quarters({3, 7}));
  const auto drop_both = [&] {
    step.reset();
    w.reset();
  };
  EXPECT_EQ(calls_during("cuCtxPushCurrent_v2", drop_both), 0);
  EXPECT_EQ(calls_during("cuModuleUnload", [] { synchronize(); }), 1);
}

TEST_P(StandIn, UnloadsProgramsThatNeverRun) {
  const auto doubled = jit([](const Tensor& x) { return x + x; });
  const Tensor x = quarters({9});
  const auto lower_many = [&] {
    for (int round = 0; round < 20; ++round) std::ignore = doubled.lower(x);
  };
  EXPECT_GE(calls_during("cuModuleUnload", lower_many), 16);
}

TEST_P(StandIn, GivesUpSpareMemoryWhenTheDriverHasNoMore) {
  // The second GPU has 48 MiB to give, of 256.
  const auto filled =
      jit([](const Tensor& x,
             std::int64_t mebibytes) { return broadcast_to(x, {mebibytes << 18}) + 1; },
          {.backend = "cuda:1"});
  eval(filled(1.0, 28));
  EXPECT_GT(calls_during("cuMemFree_v2", [&] { EXPECT_HOLDS(filled(2.0, 41)(-1), {3}); }), 0);
  // cuBLAS's workspace needs the room too.
  EXPECT_NO_THROW(jit([](const Tensor& a) { return matmul(a, a); }, {.backend = "cuda:1"})
                      .lower(quarters({512, 512})));
  EXPECT_ERROR(filled(1.0, 56), "out of memory on 'cuda:1'");
}

TEST_P(StandIn, HasEveryFailureReportedAndSurvived) {
  const auto train = [] {
    const auto step = jit(layer_step);
    Tensor w = quarters({4, 3});
    for (int call = 0; call < 3; ++call) step(w, quarters({8, 4}));
    return w.to_bytes();
  };
  const std::vector<std::byte> expected = train();
  for (const char* function : {"cuCtxPushCurrent_v2", "cuDeviceGetAttribute", "nvrtcVersion",
                               "cuModuleLoadData", "cuModuleGetFunction", "cuMemcpyHtoDAsync_v2",
                               "cuLaunchKernel", "cuGraphLaunch", "cuMemcpyDtoHAsync_v2"}) {
    fail_next(function);
    EXPECT_ERROR(train(), function);
  }
  EXPECT_EQ(train(), expected);
  // Without a graph, the work is queued as it is.
  for (const char* function :
       {"cuStreamBeginCapture_v2", "cuStreamEndCapture", "cuGraphInstantiateWithFlags"}) {
    fail_next(function);
    EXPECT_EQ(train(), expected) << function;
  }
}

TEST_P(StandIn, QueuesTheWorkItselfWhereverACaptureIsInvalidated) {
  const auto share = [](const Tensor& w, const Tensor& rows) { return sum(matmul(rows, w), 0); };
  const auto advance = [&](Tensor& total, const Tensor& w, const Tensor& rows) {
    total += data_parallel(share, {.streams = 4, .in_axes = {std::nullopt, 0}})(w, rows);
  };
  const Tensor w = quarters({64, 64});
  const Tensor rows = quarters({512, 64}, 1);
  Tensor expected = zeros({64});
  jit(advance, {.backend = "reference"})(expected, w, rows);

  const auto step = jit(advance);
  Tensor total = zeros({64});
  ASSERT_GT(calls_during("cuStreamWaitEvent", [&] { step(total, w, rows); }), 0);
  // Each call tries again, and gets one operation further, until one has its graph.
  int calls = 1;
  for (int graphs = 0; graphs == 0 && calls < 100; ++calls) {
    invalidate_capture_after(calls - 1);
    graphs = calls_during("cuGraphLaunch", [&] { step(total, w, rows); });
  }
  EXPECT_GT(calls, 10);
  EXPECT_LT(calls, 100);
  const ScopedBackend on_the_cpu("");
  EXPECT_EQ(total.to_vector<float>(), (calls * expected).to_vector<float>());
}

TEST_P(StandIn, MultipliesInCublasOnceWhenItsCaptureIsInvalidated) {
  const auto add_square = jit([](Tensor& total, const Tensor& a) { total += sum(matmul(a, a)); });
  Tensor total = zeros({});
  const Tensor a = eye(512);
  add_square(total, a);
  for (int operations = 0; operations < 3; ++operations) {
    invalidate_capture_after(operations);
    add_square(total, a);
  }
  EXPECT_HOLDS(total, {4 * 512});
}

}  // namespace
}  // namespace jiffy::test

#endif
