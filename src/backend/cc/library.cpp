#include "backend/cc/library.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cstdint>

#include "backend/cc/compiler.hpp"
#include "backend/cc/folder.hpp"
#include "base/fail.hpp"
#include "base/os.hpp"

namespace jiffy::cc {
namespace {

constinit std::mutex loader_mutex;

/// Both GCC and Clang take these. The loops come tiled and unrolled, so -O2 would take twice as
/// long to make the same code.
constexpr auto kFlags = std::to_array<const char*>({
    "-std=c99",
    "-O1",
    "-ftree-vectorize",
    "-w",
    "-pipe",
    // No result may change, but nothing reads errno or the exception flags.
    "-fno-fast-math",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
});

}  // namespace

std::unique_lock<std::mutex> lock_loader() {
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] { loader_mutex.lock(); }, [] { loader_mutex.unlock(); }, [] { loader_mutex.unlock(); });
  return std::unique_lock(loader_mutex);
}

Library::Library(const std::string& code, const std::vector<std::string>& cpu_flags) {
  const Compiler compiler;
  const PrivateFolder folder;
  folder.write("kernels.c", code);
  std::vector<std::string> arguments(kFlags.begin(), kFlags.end());
  for (const char* flag : os::shared_library_flags()) arguments.emplace_back(flag);
  arguments.insert(arguments.end(), cpu_flags.begin(), cpu_flags.end());
  arguments.insert(arguments.end(), {folder.path("kernels.c"), "-lm"});
  // The loader knows a library by its path, and a removed folder's name may come up again.
  static std::atomic<std::uint64_t> count;
  const std::string output = folder.path(text("kernels{}.so", count++));
  compiler.build(arguments, output, folder);

  const auto lock = lock_loader();
  handle_ = dlopen(output.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle_ == nullptr) {
    fail("cannot load what the C compiler '{}' built: {}; check JIFFY_CC and TMPDIR",
         compiler.command(), dlerror());
  }
}

Library::~Library() {
  const auto lock = lock_loader();
  dlclose(handle_);
}

const void* Library::find(const char* name) const {
  const auto lock = lock_loader();
  const void* address = dlsym(handle_, name);
  if (address == nullptr) fail("the C compiler left {} out of its library; check JIFFY_CC", name);
  return address;
}

}  // namespace jiffy::cc
