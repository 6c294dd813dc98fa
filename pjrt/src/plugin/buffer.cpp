// JAX's arrays, each of which is a tensor.

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <mutex>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/strided.hpp"
#include "plugin/api.hpp"
#include "translate/call.hpp"

namespace jiffy::pjrt {
namespace {

/// In the order of `DType`.
constexpr std::array kBufferTypes = {
    PJRT_Buffer_Type_PRED, PJRT_Buffer_Type_S8,  PJRT_Buffer_Type_S16,  PJRT_Buffer_Type_S32,
    PJRT_Buffer_Type_S64,  PJRT_Buffer_Type_U8,  PJRT_Buffer_Type_U16,  PJRT_Buffer_Type_U32,
    PJRT_Buffer_Type_U64,  PJRT_Buffer_Type_F16, PJRT_Buffer_Type_BF16, PJRT_Buffer_Type_F32,
    PJRT_Buffer_Type_F64,  PJRT_Buffer_Type_C64, PJRT_Buffer_Type_C128};

constexpr const char* kAbandoned = "the program that was to compute this array was interrupted";

/// Held while a buffer's handles are read or changed: one thread may donate what another reads.
std::mutex& handles_mutex() {
  static std::mutex mutex;
  return mutex;
}

DType dtype_of_buffer(PJRT_Buffer_Type type) {
  const auto* found = std::ranges::find(kBufferTypes, type);
  if (found == kBufferTypes.end())
    throw Unsupported("device_put: Jiffy has no floats of under 16 bits, or integers of under 8");
  return static_cast<DType>(found - kBufferTypes.begin());
}

std::size_t byte_count(const ArrayType& type) {
  std::size_t bytes = size_of(type.dtype);
  for (const std::int64_t extent : type.shape) bytes *= static_cast<std::size_t>(extent);
  return bytes;
}

Tensor copied_from_host(const PJRT_Client_BufferFromHostBuffer_Args& args, const ArrayType& type) {
  const auto* first = static_cast<const std::byte*>(args.data);
  if (args.num_byte_strides == 0 || byte_count(type) == 0)
    return from_bytes({first, byte_count(type)}, type.shape, type.dtype);
  const auto each = static_cast<std::int64_t>(size_of(type.dtype));
  StridedArray array{
      first, type.dtype, type.shape, {args.byte_strides, args.byte_strides + args.num_dims}};
  if (std::ranges::any_of(array.strides, [&](std::int64_t stride) { return stride % each != 0; })) {
    // As in a field of a packed record.
    array.dtype = uint8;
    array.shape.push_back(each);
    array.strides.push_back(1);
    return from_bytes(from_strided(array).to_bytes(), type.shape, type.dtype);
  }
  for (std::int64_t& stride : array.strides) stride /= each;
  return from_strided(array);
}

void from_host(PJRT_Client_BufferFromHostBuffer_Args& args) {
  if (args.type == PJRT_Buffer_Type_TOKEN) {
    args.buffer = new PJRT_Buffer{{{}, bool_}, asarray<bool>({true}, {}), true};
  } else {
    const ArrayType type{Shape(std::span(args.dims, args.num_dims)), dtype_of_buffer(args.type)};
    args.buffer = new PJRT_Buffer{type, copied_from_host(args, type)};
  }
  args.done_with_host_buffer = new PJRT_Event;
}

/// With its axes in the order that they are to lie in.
Tensor in_layout(const Tensor& x, const PJRT_Buffer_MemoryLayout* layout) {
  if (layout == nullptr) return x;
  if (layout->type != PJRT_Buffer_MemoryLayout_Type_Tiled || layout->tiled.num_tiles > 0)
    throw Unsupported("device_get: the layout must be an order of the axes");
  Integers order(layout->tiled.minor_to_major,
                 layout->tiled.minor_to_major + layout->tiled.minor_to_major_size);
  std::ranges::reverse(order);
  if (std::ranges::is_sorted(order)) return x;
  return from_strided(lend_strided(permute_dims(x, order)));
}

void to_host(PJRT_Buffer_ToHostBuffer_Args& args) {
  const std::size_t bytes = args.src->is_token ? 0 : byte_count(args.src->type);
  args.event = nullptr;
  if (args.dst == nullptr) {
    args.dst_size = bytes;
    if (bytes > 0) return;
  }
  if (args.dst_size < bytes) throw Error("device_get: the destination is too small");
  const Tensor x = tensor_of(*args.src);
  if (bytes > 0) std::memcpy(args.dst, lend_strided(in_layout(x, args.host_layout)).data, bytes);
  args.event = new PJRT_Event;
}

void* address_of(PJRT_Buffer& buffer) {
  return const_cast<void*>(lend_strided(tensor_of(buffer)).data);
}

/// Tensors never change, so a copy can share the memory.
PJRT_Buffer* copy_of(PJRT_Buffer& buffer) {
  return new PJRT_Buffer{buffer.type, tensor_of(buffer), buffer.is_token};
}

void check_has_value(const PJRT_Buffer& buffer) {
  if (buffer.tensor.has_value()) return;
  throw Error(buffer.is_abandoned ? kAbandoned : "the array has been deleted or donated");
}

void add_loan_functions(PJRT_Api& table) {
  define(table.PJRT_Buffer_IsOnCpu, [](auto& args) { args.is_on_cpu = true; });
  define(table.PJRT_Buffer_UnsafePointer, [](auto& args) {
    args.buffer_pointer = std::bit_cast<std::uintptr_t>(address_of(*args.buffer));
  });
  define(table.PJRT_Buffer_OpaqueDeviceMemoryDataPointer,
         [](auto& args) { args.device_memory_ptr = address_of(*args.buffer); });
  define(table.PJRT_Buffer_IncreaseExternalReferenceCount, [](auto& args) {
    const std::lock_guard lock(handles_mutex());
    check_has_value(*args.buffer);
    args.buffer->lent = args.buffer->tensor;
    ++args.buffer->loans;
  });
  define(table.PJRT_Buffer_DecreaseExternalReferenceCount, [](auto& args) {
    const std::lock_guard lock(handles_mutex());
    if (args.buffer->loans == 0) throw Error("an array is given back that was not lent");
    if (--args.buffer->loans == 0) args.buffer->lent = Tensor();
  });
}

}  // namespace

PJRT_Buffer_Type buffer_type_of(DType dtype) {
  return kBufferTypes[static_cast<std::size_t>(dtype)];
}

Tensor tensor_of(PJRT_Buffer& buffer) {
  const std::lock_guard lock(handles_mutex());
  check_has_value(buffer);
  return buffer.tensor;
}

Tensor take_tensor(PJRT_Buffer& buffer) {
  const std::lock_guard lock(handles_mutex());
  return std::move(buffer.tensor);
}

void add_buffer_functions(PJRT_Api& table) {
  define(table.PJRT_Client_BufferFromHostBuffer, [](auto& args) { from_host(args); });
  define(table.PJRT_Buffer_ToHostBuffer, [](auto& args) { to_host(args); });
  define(table.PJRT_Buffer_Destroy, [](auto& args) { delete args.buffer; });
  define(table.PJRT_Buffer_Delete, [](auto& args) { take_tensor(*args.buffer); });
  define(table.PJRT_Buffer_IsDeleted, [](auto& args) {
    const std::lock_guard lock(handles_mutex());
    args.is_deleted = !args.buffer->tensor.has_value() && !args.buffer->is_abandoned;
  });
  define(table.PJRT_Buffer_ReadyEvent, [](auto& args) {
    args.event = new PJRT_Event{args.buffer->is_abandoned ? kAbandoned : ""};
  });
  define(table.PJRT_Buffer_ElementType, [](auto& args) {
    args.type =
        args.buffer->is_token ? PJRT_Buffer_Type_TOKEN : buffer_type_of(args.buffer->type.dtype);
  });
  define(table.PJRT_Buffer_Dimensions, [](auto& args) {
    args.dims = args.buffer->type.shape.data();
    args.num_dims = args.buffer->type.shape.size();
  });
  define(table.PJRT_Buffer_UnpaddedDimensions, [](auto& args) {
    args.unpadded_dims = args.buffer->type.shape.data();
    args.num_dims = args.buffer->type.shape.size();
  });
  define(table.PJRT_Buffer_DynamicDimensionIndices, [](auto& args) { args.num_dynamic_dims = 0; });
  define(table.PJRT_Buffer_OnDeviceSizeInBytes,
         [](auto& args) { args.on_device_size_in_bytes = byte_count(args.buffer->type); });
  define(table.PJRT_Buffer_CopyToDevice,
         [](auto& args) { args.dst_buffer = copy_of(*args.buffer); });
  define(table.PJRT_Buffer_CopyToMemory,
         [](auto& args) { args.dst_buffer = copy_of(*args.buffer); });
  add_loan_functions(table);
}

}  // namespace jiffy::pjrt
