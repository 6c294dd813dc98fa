#include "backend/cc/folder.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "base/fail.hpp"
#include "base/os.hpp"

namespace jiffy::cc {
namespace {

[[noreturn]] void fail_in_folder(const std::string& folder, const std::string& cause) {
  fail("cannot build code in the temporary folder {}: {}; set TMPDIR to another", folder, cause);
}

std::string last_error() { return std::generic_category().message(errno); }

}  // namespace

std::string temporary_root() {
  const char* given = std::getenv("TMPDIR");
  std::string root = given != nullptr && *given != '\0' ? given : P_tmpdir;
  // The slash makes a file fail as not being a folder.
  if (access((root + "/").c_str(), W_OK | X_OK) != 0) fail_in_folder(root, last_error());
  if (os::is_mounted_noexec(root)) fail_in_folder(root, "it is mounted noexec");
  return root;
}

PrivateFolder::PrivateFolder() {
  const std::string root = temporary_root();
  // Another thread may change the working folder meanwhile.
  std::error_code error;
  path_ = std::filesystem::absolute(root, error) / "jiffy-cc-XXXXXX";
  if (error) fail_in_folder(root, error.message());
  if (mkdtemp(path_.data()) == nullptr) fail_in_folder(root, last_error());
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void PrivateFolder::write(const std::string& name, const std::string& contents) const {
  std::ofstream file(path(name), std::ios::binary);
  file << contents;
  file.close();
  if (!file) fail_in_folder(path_, last_error());
}

}  // namespace jiffy::cc
