// What the toolkit's own NVRTC is asked for, for GPUs of each age.

#ifdef JIFFY_REAL_NVRTC

#include "backend/cuda/nvrtc.hpp"

#include <gmock/gmock.h>

#include <array>
#include <string>

#include "backend/gpu/control.hpp"
#include "io/scratch.hpp"
#include "support/backends.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

TEST(Nvrtc, GivesMachineCodeOrElseWhatANewerGpuCanFinish) {
  if (!chosen_gpus().empty()) GTEST_SKIP() << "NVRTC would call into the stand-in driver";
  const Scratch scratch;
  const ScopedVariable cache("JIFFY_CACHE_DIR", scratch.folder());
  const cuda::NvrtcApi nvrtc{{std::array<std::string, 1>{JIFFY_REAL_NVRTC}, "",
                              [](const char* call, int /*status*/) { FAIL() << call; }}};
  const std::string source = gpu::control_source(source::Dialect::cuda, 256).text;
  using testing::HasSubstr;
  EXPECT_THAT(cuda::build_image(nvrtc, source, 90), testing::StartsWith("\177ELF"));
  // No GPU has capability 8.5, so no NVRTC knows it.
  EXPECT_THAT(cuda::build_image(nvrtc, source, 85),
              testing::AllOf(HasSubstr(".target sm_80"), HasSubstr(".entry jf_turn")));
  EXPECT_ERROR(cuda::build_image(nvrtc, source, 35), "too new", "3.5");
}

}  // namespace
}  // namespace jiffy::test

#endif
