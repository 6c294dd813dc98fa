#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace jiffy {

/// What every misuse throws. The message names the operation, the actual values and the remedy.
class Error : public std::runtime_error {
 public:
  /// What was at fault, for a program to act on without reading the message.
  enum class Kind : std::uint8_t {
    /// A shape, a setting, a file's contents, or whatever has no kind of its own.
    value,
    /// A dtype, or a traced tensor where one with a value is needed.
    type,
    /// An index, or an axis, that the tensor does not have.
    index,
    axis,
    /// A plain number that does not fit the dtype.
    overflow,
    memory,
    /// The system refused to open, read or write a file.
    file,
  };

  explicit Error(const std::string& message, Kind kind = Kind::value, int error_number = 0)
      : std::runtime_error(message), kind_(kind), error_number_(error_number) {}

  Kind kind() const { return kind_; }
  /// The system's `errno` for a `Kind::file`, and otherwise 0.
  int error_number() const { return error_number_; }

 private:
  Kind kind_;
  int error_number_;
};

}  // namespace jiffy
