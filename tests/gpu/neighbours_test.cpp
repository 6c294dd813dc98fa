// The `cuda` back end beside NVIDIA's other software. These run on a real GPU too.

#include <atomic>
#include <thread>

#include "backend/cuda/api.hpp"
#include "gpu/each_gpu.hpp"

namespace jiffy::test {
namespace {

class CudaNeighbours : public OnEachGpu {
  void SetUp() override {
    if (GetParam() != "cuda") GTEST_SKIP() << "this is not CUDA";
  }
};
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(CudaNeighbours);
INSTANTIATE_TEST_SUITE_P(, CudaNeighbours, testing::ValuesIn(chosen_gpus()), backend_test_name);

TEST_P(CudaNeighbours, CublasGivesTheCpusProductsDirectlyAndInAGraph) {
  const auto product = [](const Tensor& a, const Tensor& b) {
    return matmul(a, matrix_transpose(b)) + 1;
  };
  for (const DType dtype : {float32, float64}) {
    const Tensor a = astype(quarters({2, 300, 500}), dtype);
    const Tensor b = astype(quarters({2, 450, 500}, 1), dtype);
    const Tensor expected =
        jit(product, {.backend = usable_isas().empty() ? "cc" : "native"})(a, b);
    const auto on_the_gpu = jit(product);
    for (int call = 0; call < 3; ++call) {
      EXPECT_TRUE(on_the_gpu(a, b).to_bytes() == expected.to_bytes()) << "call " << call;
    }
  }
}

TEST_P(CudaNeighbours, AnotherThreadMayWaitForTheWholeDevice) {
  const auto count = jit([](Tensor& counts) { counts += sum(counts * 0 + 1) / 4096; });
  Tensor counts = zeros({4096});
  count(counts);
  std::atomic<int> waits = 0;
  std::atomic<bool> is_done = false;
  // As `torch.cuda.synchronize()` does.
  std::thread other([&] {
    const cuda::DriverApi& api = cuda::DriverApi::get();
    const gpu::Entry<int()> wait_for_device(api.library, "cuCtxSynchronize");
    cuda::Handle context = nullptr;
    api.retain_context(&context, 0);
    api.push_context(context);
    for (; !is_done; ++waits) std::ignore = wait_for_device.attempt();
    api.pop_context(&context);
  });
  while (waits == 0) std::this_thread::yield();
  for (int call = 1; call < 50; ++call) EXPECT_NO_THROW(count(counts));
  is_done = true;
  other.join();
  EXPECT_EQ(counts.to_vector<float>(), std::vector<float>(4096, 50));
}

}  // namespace
}  // namespace jiffy::test
