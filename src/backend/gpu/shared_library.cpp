#include "backend/gpu/shared_library.hpp"

#include <dlfcn.h>

#include "base/fail.hpp"
#include "base/log.hpp"

namespace jiffy::gpu {

SharedLibrary::SharedLibrary(std::span<const std::string> files, const char* remedy,
                             Complaint complain)
    : complain_(std::move(complain)) {
  std::string first_cause;
  for (const std::string& file : files) {
    file_ = file;
    handle_ = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (handle_ != nullptr) {
      write_log(LogLevel::info, "loaded " + file);
      return;
    }
    if (first_cause.empty()) first_cause = dlerror();
  }
  fail("{}; {}", first_cause, remedy);
}

void* SharedLibrary::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail("{} lacks {}; install a later version", file_, name);
  return address;
}

}  // namespace jiffy::gpu
