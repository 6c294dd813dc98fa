#include "backend/cuda/api.hpp"

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "base/fail.hpp"

namespace jiffy::cuda {
namespace {

/// Where one of the toolkit's libraries may be: the loader's path, and then the toolkit's folder.
std::vector<std::string> toolkit_files(const char* name, int release) {
  const char* given = std::getenv("CUDA_PATH");
  const std::string toolkit = given != nullptr && *given != '\0' ? given : "/usr/local/cuda";
  std::vector<std::string> files;
  for (; release >= kOldestRelease; --release) {
    files.push_back(text("lib{}.so.{}", name, release));
    files.push_back(text("{}/lib64/{}", toolkit, files.back()));
  }
  return files;
}

void complain_of_driver(const char* call, int status) {
  const DriverApi& api = DriverApi::get();
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (api.error_name.attempt(status, &name) != 0 ||
      api.error_string.attempt(status, &meaning) != 0) {
    fail("CUDA's {} failed with status {}", call, status);
  }
  fail(status == kOutOfMemory ? Error::Kind::memory : Error::Kind::value,
       "CUDA's {} failed with {}: {}", call, name, meaning);
}

}  // namespace

const DriverApi& DriverApi::get() {
  static const DriverApi& api = *new DriverApi{
      {std::array<std::string, 1>{"libcuda.so.1"}, "install NVIDIA's driver", complain_of_driver}};
  return api;
}

int DriverApi::release() const {
  int thousands = 0;
  version(&thousands);
  return thousands / 1000;
}

const NvrtcApi& NvrtcApi::get(int release) {
  static const NvrtcApi& api = *new NvrtcApi{
      {toolkit_files("nvrtc", release),
       "install NVRTC, and put it on the loader's path or name its toolkit in CUDA_PATH",
       [release](const char* call, int status) {
         fail("{} failed with {}", call, get(release).error_string.attempt(status));
       }}};
  return api;
}

const BlasApi& BlasApi::get() {
  static const BlasApi& api =
      *new BlasApi{{toolkit_files("cublas", DriverApi::get().release()),
                    "large products will be slower", [](const char* call, int status) {
                      fail("{} failed: {}", call, get().error_string.attempt(status));
                    }}};
  return api;
}

}  // namespace jiffy::cuda
