#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "jiffy/base/dtype.hpp"

namespace jiffy::source {

/// The C type that holds a dtype in memory. A bool is a byte, and a half type is its 16 bits.
std::string type_name(DType dtype);

/// The unsigned type, no narrower than 32 bits, in which an integer dtype's overflow wraps.
std::string wrapping_type_name(DType dtype);

enum class Dialect : std::uint8_t { c, cuda, opencl };

/// The functions that printed code calls. Only those asked for are defined, since the compiler's
/// time grows with the text.
class Routines {
 public:
  explicit Routines(Dialect dialect = Dialect::c) : dialect_(dialect) {}

  /// The C name of one of the routines in routines.cpp, for a dtype. A conversion has two.
  std::string use(std::string_view routine, DType dtype) { return use(routine, dtype, dtype); }
  std::string use(std::string_view routine, DType dtype, DType result);
  /// The C name of a function of libm, for float32 or float64.
  std::string use_library(std::string_view function, DType dtype);

  Dialect dialect() const { return dialect_; }
  /// What qualifies a pointer to a program's memory.
  const char* address_space() const { return dialect_ == Dialect::c ? "" : "JF_GLOBAL "; }
  /// The type that a function reaches elements there through. That memory holds one type after
  /// another, and a GPU's compiler cannot be kept from seeing two such uses together.
  std::string element_type(DType dtype) {
    return dialect_ == Dialect::c ? type_name(dtype) : use("element", dtype);
  }

  const std::string& definitions() const { return definitions_; }
  /// Of the functions of libm. They are read far sooner than <math.h> is.
  const std::string& prototypes() const { return prototypes_; }

 private:
  std::string instantiate(std::string_view pattern, const std::string& name, DType dtype,
                          DType result);

  Dialect dialect_;
  std::set<std::string> known_;
  std::string definitions_;
  std::string prototypes_;
};

}  // namespace jiffy::source
