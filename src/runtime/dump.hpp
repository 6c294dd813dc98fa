#pragma once

#include <string>

namespace jiffy::runtime {

/// Writes the stages of one compile into the folder that `JIFFY_DUMP` names, if it is set. Files
/// start with the compile's number in this process.
class Dump {
 public:
  Dump();

  explicit operator bool() const { return !prefix_.empty(); }
  void write(const char* name, const std::string& contents) const;

 private:
  std::string prefix_;
};

}  // namespace jiffy::runtime
