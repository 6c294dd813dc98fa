#include "backend/cuda/api.hpp"

#include <dlfcn.h>

#include <array>
#include <string>

#include "backend/cuda/toolkit.hpp"
#include "base/fail.hpp"
#include "base/os.hpp"

namespace jiffy::cuda {
namespace {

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

const NvrtcApi& load_nvrtc() {
  const auto complain = [](const char* call, int status) {
    fail("{} failed with {}", call, NvrtcApi::get().error_string.attempt(status));
  };
  const NvrtcApi& api = *new NvrtcApi{
      {toolkit_files("nvrtc", DriverApi::get().toolkit_release()),
       "install NVRTC, as with `pip install nvidia-cuda-nvrtc`, or name its folder in CUDA_PATH",
       complain}};
  // It asks the loader for its other half by name alone, and so finds it only if that is loaded.
  const std::string& file = api.library.file();
  int major = 0;
  int minor = 0;
  if (api.version.attempt(&major, &minor) == 0) {
    const std::string folder = file.substr(0, file.rfind('/') + 1);
    dlopen(text("{}libnvrtc-builtins.so.{}.{}", folder, major, minor).c_str(),
           RTLD_NOW | RTLD_LOCAL);
  }
  return api;
}

}  // namespace

const DriverApi& DriverApi::get() {
  static const DriverApi& api = *new DriverApi{
      {std::array{os::library_file("cuda", 1)}, "install NVIDIA's driver", complain_of_driver}};
  return api;
}

int DriverApi::release() const {
  int thousands = 0;
  version(&thousands);
  return thousands / 1000;
}

int DriverApi::toolkit_release() const {
  // Release 13 dropped the GPUs before compute capability 7.5.
  constexpr int kLeastForLater = 75;
  int count = 0;
  device_count(&count);
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    int each = 0;
    device(&each, ordinal);
    if (capability(each) < kLeastForLater) return kOldestRelease;
  }
  return release();
}

int DriverApi::capability(int of) const {
  int major = 0;
  int minor = 0;
  device_attribute(&major, kCapabilityMajor, of);
  device_attribute(&minor, kCapabilityMinor, of);
  return 10 * major + minor;
}

const NvrtcApi& NvrtcApi::get() {
  static const NvrtcApi& api = load_nvrtc();
  return api;
}

const BlasApi& BlasApi::get() {
  static const BlasApi& api =
      *new BlasApi{{toolkit_files("cublas", DriverApi::get().toolkit_release()),
                    "large products will be slower", [](const char* call, int status) {
                      fail(status == kBlasOutOfMemory ? Error::Kind::memory : Error::Kind::value,
                           "{} failed: {}", call, get().error_string.attempt(status));
                    }}};
  return api;
}

}  // namespace jiffy::cuda
