#pragma once

#include <stdexcept>

namespace jiffy {

/// What every misuse throws. The message names the operation, the actual values and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace jiffy
