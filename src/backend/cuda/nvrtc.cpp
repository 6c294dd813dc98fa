#include "backend/cuda/nvrtc.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "backend/cuda/disk_cache.hpp"
#include "base/fail.hpp"

namespace jiffy::cuda {
namespace {

/// The latest that NVRTC knows, and that a GPU can run.
int architecture_for(const NvrtcApi& nvrtc, int capability) {
  int count = 0;
  nvrtc.architecture_count(&count);
  std::vector<int> known(static_cast<std::size_t>(count));
  nvrtc.architectures(known.data());
  std::erase_if(known, [&](int architecture) { return architecture > capability; });
  if (known.empty()) {
    fail(
        "back end 'cuda': this NVRTC is too new for a GPU of compute capability {}.{}; install an "
        "older one",
        capability / 10, capability % 10);
  }
  return std::ranges::max(known);
}

class NvrtcProgram {
 public:
  NvrtcProgram(const NvrtcApi& nvrtc, const std::string& source) : nvrtc_(nvrtc) {
    nvrtc.create(&handle_, source.c_str(), "jiffy.cu", 0, nullptr, nullptr);
  }
  NvrtcProgram(const NvrtcProgram&) = delete;
  NvrtcProgram& operator=(const NvrtcProgram&) = delete;
  // It fails only for a handle that is not a program's.
  ~NvrtcProgram() { std::ignore = nvrtc_.destroy.attempt(&handle_); }

  std::string compile(std::span<const char* const> options, bool to_machine_code) const {
    const int status =
        nvrtc_.compile.attempt(handle_, static_cast<int>(options.size()), options.data());
    if (status != 0) {
      fail("back end 'cuda': NVRTC cannot build a program ({}): {:.2000}",
           nvrtc_.error_string.attempt(status), read(nvrtc_.log_size, nvrtc_.log).c_str());
    }
    return to_machine_code ? read(nvrtc_.cubin_size, nvrtc_.cubin)
                           : read(nvrtc_.ptx_size, nvrtc_.ptx);
  }

 private:
  template <class Size, class Contents>
  std::string read(const Size& size_of, const Contents& contents_of) const {
    std::size_t size = 0;
    size_of(handle_, &size);
    std::string contents(size, '\0');
    contents_of(handle_, contents.data());
    return contents;
  }

  const NvrtcApi& nvrtc_;
  Handle handle_ = nullptr;
};

}  // namespace

std::string build_image(const NvrtcApi& nvrtc, const std::string& source, int capability) {
  const int architecture = architecture_for(nvrtc, capability);
  const bool is_exact = architecture == capability;
  const std::string target =
      text("--gpu-architecture={}_{}", is_exact ? "sm" : "compute", architecture);
  // Each operation rounds by itself, and float32's subnormals are flushed as they are on a CPU.
  const std::array options{target.c_str(),    "--std=c++17",      "--fmad=false",      "--ftz=true",
                           "--prec-div=true", "--prec-sqrt=true", "--disable-warnings"};
  int major = 0;
  int minor = 0;
  nvrtc.version(&major, &minor);
  std::string key = text("NVRTC {}.{}", major, minor);
  for (const char* option : options) key += text(" {}", option);
  return cached_on_disk(key + '\n' + source,
                        [&] { return NvrtcProgram(nvrtc, source).compile(options, is_exact); });
}

}  // namespace jiffy::cuda
