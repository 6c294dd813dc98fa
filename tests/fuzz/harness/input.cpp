#include "harness/input.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>

#include "jiffy/io/save.hpp"

namespace jiffy::fuzz {
namespace {

[[noreturn]] void stop(const char* reason) {
  std::fprintf(stderr, "%s\n", reason);
  std::abort();
}

/// Formats go by a file's name, so each name is a link to the one file in memory.
class MemoryFile {
 public:
  MemoryFile() {
    if (descriptor_ < 0 || ::mkdtemp(folder_.data()) == nullptr) stop("cannot create the input");
  }
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  std::string fill(const std::string& name, std::string_view bytes) {
    if (::ftruncate(descriptor_, std::ssize(bytes)) != 0 ||
        std::cmp_not_equal(::pwrite(descriptor_, bytes.data(), bytes.size(), 0), bytes.size())) {
      stop("cannot write the input");
    }
    std::string path = folder_ + "/" + name;
    if (names_.insert(name).second) {
      std::filesystem::create_symlink("/proc/self/fd/" + std::to_string(descriptor_), path);
    }
    return path;
  }

 private:
  int descriptor_ = ::memfd_create("input", MFD_CLOEXEC);
  std::string folder_ = std::filesystem::temp_directory_path() / "jiffy-fuzz-XXXXXX";
  std::set<std::string> names_;
};

void check_message(const std::string& path, const Error& error) {
  const std::string_view message = error.what();
  if (!message.starts_with(path + ": ") || message.find('\n') != std::string_view::npos) {
    stop(error.what());
  }
}

void read_tensor(const TensorFile& file, const std::string& name) {
  try {
    const Tensor tensor = file.read(name);
    if (tensor.dtype() != file.dtype(name) || tensor.shape() != file.shape(name)) {
      stop("a tensor is not what its header says");
    }
    tensor.to_bytes();
  } catch (const Error& error) {
    check_message(file.path(), error);
  }
}

}  // namespace

std::string file_holding(const std::string& name, std::string_view bytes) {
  static MemoryFile file;
  return file.fill(name, bytes);
}

void read_tensors(const std::string& path) {
  try {
    const TensorFile file(path);
    for (const std::string& name : file.names()) read_tensor(file, name);
  } catch (const Error& error) {
    check_message(path, error);
  }
}

}  // namespace jiffy::fuzz
