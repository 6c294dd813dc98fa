#pragma once

#include <pjrt_c_api.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "jiffy/transform/primitives.hpp"

// PJRT is the C interface by which JAX drives a device. This one has a single device, which is the
// host, and does all its work before a call returns. So every event is ready when it is made.

/// Its error's message, if it has failed.
struct PJRT_Event {
  std::string failure = {};
};

struct PJRT_Buffer {
  jiffy::primitives::ArrayType type;
  /// Ready and row-major, or without a value once it is deleted or donated.
  jiffy::Tensor tensor = {};
  bool is_token = false;
  /// Its program was interrupted, so it never had a value.
  bool is_abandoned = false;
  /// Keeps the memory as it is while another library looks at it.
  jiffy::Tensor lent = {};
  std::size_t loans = 0;
};

namespace jiffy::pjrt {

/// The table of functions that JAX calls.
const PJRT_Api& api();

// Each fills in its part of that table.
void add_client_functions(PJRT_Api& table);
void add_buffer_functions(PJRT_Api& table);
void add_executable_functions(PJRT_Api& table);

PJRT_Device* const* the_devices();

PJRT_Error* make_error(PJRT_Error_Code code, std::string message);
/// For the exception that is being handled.
PJRT_Error* current_error() noexcept;

/// A function of PJRT's, from a lambda without captures that fills in its arguments or throws.
template <class Arguments, class Function>
void define(PJRT_Error* (*&slot)(Arguments*), Function /*function*/) {
  slot = [](Arguments* arguments) -> PJRT_Error* {
    try {
      Function()(*arguments);
      return nullptr;
    } catch (...) {
      return current_error();
    }
  };
}

/// The text must outlive the call.
inline void give_text(std::string_view text, const char*& data, std::size_t& size) {
  data = text.data();
  size = text.size();
}

inline constexpr std::string_view kMemoryKind = "device";

PJRT_Buffer_Type buffer_type_of(DType dtype);

/// The buffer's tensor. It throws if there is none.
Tensor tensor_of(PJRT_Buffer& buffer);
/// The same, leaving the buffer deleted.
Tensor take_tensor(PJRT_Buffer& buffer);

}  // namespace jiffy::pjrt
