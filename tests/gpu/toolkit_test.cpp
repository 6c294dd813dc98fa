#include "backend/cuda/toolkit.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "io/scratch.hpp"
#include "support/backends.hpp"

namespace jiffy::test {
namespace {

/// The layouts are those of NVIDIA's wheels for releases 12 and 13.
class ToolkitFiles : public testing::Test {
 protected:
  std::string make(const std::string& file) const {
    std::filesystem::create_directories(std::filesystem::path(scratch.path(file)).parent_path());
    scratch.write(file, "");
    return scratch.path(file);
  }

  Scratch scratch;
  ScopedVariable no_toolkit{"CUDA_PATH", ""};
  ScopedVariable no_environment{"VIRTUAL_ENV", ""};
  ScopedVariable no_conda{"CONDA_PREFIX", ""};
};

TEST_F(ToolkitFiles, ThoseInCudaPathComeBeforeTheSystemsHoweverItNamesThem) {
  const std::string nvrtc = make("nvidia/cuda_nvrtc/lib/libnvrtc.so.12");
  const std::string blas = make("nvidia/cublas/lib/libcublas.so.12");
  const std::string later = make("later/nvidia/cu13/lib/libnvrtc.so.13");
  const std::string whole = make("toolkit/lib64/libnvrtc.so.13");
  const auto first_in = [&](const char* folder, const char* name, int release = 13) {
    const ScopedVariable path("CUDA_PATH", scratch.path(folder));
    return cuda::toolkit_files(name, release).at(0);
  };
  for (const char* folder : {"nvidia", "nvidia/cuda_nvrtc", "nvidia/cuda_nvrtc/lib"}) {
    EXPECT_EQ(first_in(folder, "nvrtc"), nvrtc);
  }
  EXPECT_EQ(first_in("nvidia", "cublas"), blas);
  EXPECT_EQ(first_in("later/nvidia", "nvrtc"), later);
  EXPECT_EQ(first_in("later/nvidia/cu13", "nvrtc"), later);
  EXPECT_EQ(first_in("toolkit", "nvrtc"), whole);
  // Too new for the driver, and not there at all.
  EXPECT_EQ(first_in("toolkit", "nvrtc", 12), "libnvrtc.so.12");
  EXPECT_EQ(first_in("absent", "cublas"), "libcublas.so.13");
}

TEST_F(ToolkitFiles, WheelsInTheActiveEnvironmentComeAfterTheLoadersPath) {
  const std::string wheel = make("env/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13");
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const ScopedVariable active(variable, scratch.path("env"));
    std::vector<std::string> files = cuda::toolkit_files("nvrtc", 13);
    files.resize(3);
    EXPECT_THAT(files, testing::ElementsAre("libnvrtc.so.13", "libnvrtc.so.12", wheel));
  }
}

}  // namespace
}  // namespace jiffy::test
