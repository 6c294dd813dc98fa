#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <string>

#include "io/scratch.hpp"

namespace jiffy::test {

struct Outcome {
  /// -1 if a signal ended it.
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs a program in a scratch folder. `arguments` and `environment` are shell words.
inline Outcome run_program(const Scratch& scratch, const std::string& program,
                           const std::string& arguments = "", const std::string& environment = "") {
  const std::string line = "cd '" + scratch.folder() + "' && " + environment + " '" + program +
                           "' >.output 2>.errors " + arguments;
  const int status = std::system(line.c_str());
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
          .output = scratch.read(".output"),
          .errors = scratch.read(".errors")};
}

}  // namespace jiffy::test
