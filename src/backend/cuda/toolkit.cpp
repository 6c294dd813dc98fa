#include "backend/cuda/toolkit.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "backend/cuda/api.hpp"
#include "base/fail.hpp"
#include "base/os.hpp"

namespace jiffy::cuda {
namespace {

using Path = std::filesystem::path;

Path folder_named_by(const char* variable) {
  const char* value = std::getenv(variable);
  return value == nullptr ? "" : value;
}

/// The folders in which pip would have put NVIDIA's wheels: beside Jiffy's own, if this is its
/// Python package, and in the active environment.
std::vector<Path> wheel_folders() {
  std::vector<Path> folders;
  Dl_info own{};
  if (dladdr(reinterpret_cast<void*>(&wheel_folders), &own) != 0 && own.dli_fname != nullptr) {
    const Path packages = Path(own.dli_fname).parent_path().parent_path();
    if (packages.string().ends_with("-packages")) folders.push_back(packages / "nvidia");
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    const Path environment = folder_named_by(variable);
    if (environment.empty()) continue;
    std::error_code absent;
    for (const Path& entry : std::filesystem::directory_iterator(environment / "lib", absent)) {
      if (entry.filename().string().starts_with("python3")) {
        folders.push_back(entry / "site-packages" / "nvidia");
      }
    }
  }
  return folders;
}

}  // namespace

std::vector<std::string> toolkit_files(const std::string& name, int release) {
  std::vector<std::string> files;
  const auto look_in = [&](const Path& root) {
    for (int each = release; each >= kOldestRelease && !root.empty(); --each) {
      // A toolkit; one wheel, or a conda environment; the wheels from release 13 on, and those of
      // release 12, in which NVRTC's is named `cuda_nvrtc`; and the library's own folder.
      for (const Path& folder : {root / "lib64", root / "lib", root / text("cu{}", each) / "lib",
                                 root / name / "lib", root / ("cuda_" + name) / "lib", root}) {
        const Path file = folder / os::library_file(name, each);
        if (std::error_code error; std::filesystem::exists(file, error)) files.push_back(file);
      }
    }
  };
  look_in(folder_named_by("CUDA_PATH"));
  for (int each = release; each >= kOldestRelease; --each) {
    files.push_back(os::library_file(name, each));
  }
  for (const Path& folder : wheel_folders()) look_in(folder);
  look_in("/usr/local/cuda");
  return files;
}

}  // namespace jiffy::cuda
