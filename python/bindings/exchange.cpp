// Arrays to and from other libraries, by the buffer protocol and by DLPack.

#include "exchange.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <string_view>

#include "define.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/strided.hpp"
#include "parts.hpp"

namespace jiffy::python {
namespace {

using Code = nb::dlpack::dtype_code;

/// Another library's memory, which a tensor shares. Any thread may drop the tensor, perhaps while
/// it holds a lock that the GIL's holder is waiting for, so Python lets go of the memory later.
struct Loan {
  nb::object view;
  nb::ndarray<nb::ro> array;
  Loan* next = nullptr;
};

constinit std::atomic<Loan*> ended_loans = nullptr;

int return_ended_loans(void* /*unused*/) {
  for (Loan* loan = ended_loans.exchange(nullptr); loan != nullptr;)
    delete std::exchange(loan, loan->next);
  return 0;
}

void end_loan(Loan* loan) {
  Loan* first = ended_loans.load();
  do {
    loan->next = first;
  } while (!ended_loans.compare_exchange_weak(first, loan));
  if (first == nullptr && Py_IsInitialized() != 0) Py_AddPendingCall(return_ended_loans, nullptr);
}

Tensor share(StridedArray array, Loan loan) {
  // Only the main thread runs pending calls, and it may be waiting for this one.
  return_ended_loans(nullptr);
  array.owner = std::shared_ptr<Loan>(new Loan(std::move(loan)), end_loan);
  return borrow_strided(array);
}

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  const Code code = dtype == bool_             ? Code::Bool
                    : dtype == bfloat16        ? Code::Bfloat
                    : is_floating(dtype)       ? Code::Float
                    : is_complex(dtype)        ? Code::Complex
                    : is_signed_integer(dtype) ? Code::Int
                                               : Code::UInt;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * size_of(dtype)), 1};
}

std::optional<DType> find_dtype(nb::dlpack::dtype wanted) {
  for (std::size_t at = 0; at < package.dtypes.size(); ++at) {
    if (dlpack_dtype(static_cast<DType>(at)) == wanted) return static_cast<DType>(at);
  }
  return std::nullopt;
}

std::optional<DType> dtype_of_buffer(const Py_buffer& buffer) {
  std::string_view format = buffer.format;
  const char own_order = std::endian::native == std::endian::little ? '<' : '>';
  if (format.starts_with('@') || format.starts_with('=') || format.starts_with(own_order))
    format.remove_prefix(1);
  if (format == "Zf") return complex64;
  if (format == "Zd") return complex128;
  if (format.size() != 1) return std::nullopt;
  for (const auto& [letters, code] : {std::pair<std::string_view, Code>{"efd", Code::Float},
                                      {"bhilq", Code::Int},
                                      {"BHILQ", Code::UInt},
                                      {"?", Code::Bool}}) {
    if (letters.find(format) == std::string_view::npos) continue;
    return find_dtype(
        {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * buffer.itemsize), 1});
  }
  return std::nullopt;
}

Tensor from_capsule(nb::handle capsule, bool shares) {
  nb::ndarray<nb::ro> given;
  if (!nb::try_cast(capsule, given, false)) fail_as_not("an unused DLPack capsule", capsule);
  // The others are the host's memory, pinned for a GPU.
  constexpr std::array kOnHost{nb::device::cpu::value, nb::device::cuda_host::value,
                               nb::device::rocm_host::value};
  if (std::ranges::count(kOnHost, given.device_type()) == 0)
    throw nb::buffer_error("from_dlpack: the array is not in the CPU's memory; move it there");
  const std::optional<DType> dtype = find_dtype(given.dtype());
  if (!dtype) throw BadArgument("Jiffy has no dtype for this array", Error::Kind::type);
  StridedArray array{.data = given.data(), .dtype = *dtype};
  for (std::size_t axis = 0; axis < given.ndim(); ++axis) {
    array.shape.push_back(static_cast<Integer>(given.shape(axis)));
    array.strides.push_back(given.stride(axis));
  }
  return shares ? share(std::move(array), {{}, std::move(given)}) : from_strided(array);
}

/// An object with `__dlpack__` and the buffer protocol, over the tensor's own elements.
template <class... Access>
nb::object exported(const Tensor& x) {
  compute({&x, 1});
  const StridedArray lent = lend_strided(x);
  const std::vector<std::size_t> shape(lent.shape.begin(), lent.shape.end());
  const nb::object owner = make_capsule(lent.owner, typeid(StridedArray));
  // Some importers refuse a null pointer, even to no elements.
  alignas(64) static std::byte nothing;
  void* data = lent.data == nullptr ? &nothing : const_cast<void*>(lent.data);
  return nb::cast(nb::ndarray<nb::array_api, Access...>(
      data, shape.size(), shape.data(), owner, lent.strides.data(), dlpack_dtype(lent.dtype)));
}

/// Tells the consumer of a DLPack capsule, from version 1 on, that the memory is its own.
void mark_as_copied(nb::handle capsule) {
  struct Versioned {
    std::array<std::uint32_t, 2> version;
    void* context;
    void (*deleter)(Versioned*);
    std::uint64_t flags;
  };
  constexpr const char* kName = "dltensor_versioned";
  constexpr std::uint64_t kIsCopied = 2;
  if (PyCapsule_IsValid(capsule.ptr(), kName) != 0)
    static_cast<Versioned*>(PyCapsule_GetPointer(capsule.ptr(), kName))->flags |= kIsCopied;
}

bool lies_row_major(const Tensor& x) {
  compute({&x, 1});
  const StridedArray lent = lend_strided(x);
  Integer stride = 1;
  for (std::size_t axis = lent.shape.size(); axis-- > 0; stride *= lent.shape[axis]) {
    if (lent.strides[axis] != stride) return false;
  }
  return true;
}

Tensor row_major_copy(const Tensor& x) {
  const Running running;
  return from_strided(lend_strided(x));
}

}  // namespace

std::optional<Tensor> from_buffer(nb::handle object, Sharing sharing) {
  PyObject* made = PyMemoryView_FromObject(object.ptr());
  if (made == nullptr) {
    PyErr_Clear();
    return std::nullopt;
  }
  nb::object view = nb::steal(made);
  const Py_buffer& buffer = *PyMemoryView_GET_BUFFER(made);
  const std::optional<DType> dtype = dtype_of_buffer(buffer);
  if (!dtype || buffer.suboffsets != nullptr) return std::nullopt;
  StridedArray array{.data = buffer.buf, .dtype = *dtype};
  for (int axis = 0; axis < buffer.ndim; ++axis) {
    if (buffer.strides[axis] % buffer.itemsize != 0) return std::nullopt;
    array.shape.push_back(buffer.shape[axis]);
    array.strides.push_back(buffer.strides[axis] / buffer.itemsize);
  }
  if (sharing == Sharing::copy) return from_strided(array);
  return share(std::move(array), {std::move(view), {}});
}

void bind_exchange(nb::module_& m) {
  define(
      m, "from_buffer", +[](nb::handle object, bool shares) {
        return from_buffer(object, shares ? Sharing::share : Sharing::copy);
      });
  define(m, "from_dlpack", from_capsule);
  define(m, "lend", exported<nb::ro>);
  define(m, "export_copy", +[](const Tensor& x) { return exported<>(row_major_copy(x)); });
  define(m, "mark_as_copied", mark_as_copied);
  define(m, "copy", row_major_copy);
  define(m, "is_row_major", lies_row_major);
  define(
      m, "to_bytes", +[](const Tensor& x) -> nb::object {
        compute({&x, 1});
        const std::vector<std::byte> bytes = x.to_bytes();
        return nb::bytes(bytes.data(), bytes.size());
      });
  define(
      m, "from_bytes", +[](const std::string& bytes, const Shape& shape, DType dtype) {
        return from_bytes(std::as_bytes(std::span(bytes)), shape, dtype);
      });
}

}  // namespace jiffy::python
