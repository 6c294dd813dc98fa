#pragma once

#include <string>
#include <vector>

#include "backend/cc/folder.hpp"

namespace jiffy::cc {

/// The system's C compiler: what `JIFFY_CC` names, or else `CC`, or else `cc`.
class Compiler {
 public:
  /// Only looks for it, and throws if it is not there. Unless the variable is a program's whole
  /// name, it is split at spaces, so that it may hold a launcher or flags. No shell ever reads it.
  Compiler();

  /// Its path, and the arguments that came with it.
  std::string command() const;

  /// Runs it to make `output`, with its own temporary files in the folder. If that fails, the error
  /// holds the first lines that it printed.
  void build(const std::vector<std::string>& arguments, const std::string& output,
             const PrivateFolder& folder) const;

 private:
  std::vector<std::string> words_;
};

}  // namespace jiffy::cc
