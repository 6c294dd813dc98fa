#pragma once

#include <gmock/gmock.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <string_view>

#include "jiffy/base/error.hpp"

namespace jiffy::test {

/// A folder for one test's files, removed afterwards.
class Scratch {
 public:
  Scratch() : folder_(::testing::TempDir() + "jiffy-XXXXXX") {
    if (::mkdtemp(folder_.data()) == nullptr) throw Error("cannot create " + folder_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  const std::string& folder() const { return folder_; }
  std::string path(const std::string& name) const { return folder_ + "/" + name; }

  /// Returns the file's path.
  std::string write(const std::string& name, std::string_view contents) const {
    std::ofstream(path(name), std::ios::binary) << contents;
    return path(name);
  }

  std::string read(const std::string& name) const {
    std::ostringstream contents;
    contents << std::ifstream(path(name), std::ios::binary).rdbuf();
    return contents.str();
  }

 private:
  std::string folder_;
};

/// Matches a function that throws an `Error` of one line, which gives the path and then the cause.
inline auto refuses(const std::string& path, const std::string& cause) {
  using ::testing::HasSubstr;
  return ::testing::ThrowsMessage<Error>(::testing::AllOf(
      ::testing::StartsWith(path + ": "), HasSubstr(cause), ::testing::Not(HasSubstr("\n"))));
}

}  // namespace jiffy::test
