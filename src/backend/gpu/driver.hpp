#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "backend/source/routines.hpp"
#include "base/fail.hpp"
#include "schedule/program.hpp"

namespace jiffy::gpu {

/// The first line of a source whose program keeps subnormals.
inline constexpr const char* kKeepsSubnormals = "// Keeps subnormals.\n";

/// Something of the driver's: a module, a function or a recording.
using Handle = void*;

struct Memory {
  /// OpenCL's buffer.
  Handle handle = nullptr;
  /// What a slot holds to point at its first byte: CUDA's address, or 0.
  std::int64_t base = 0;
};

/// A kernel's parameter, of eight bytes either way.
struct Parameter {
  /// If null, it is the number.
  const Memory* memory = nullptr;
  std::int64_t number = 0;
};

/// `result = left * right`, for each of a batch of matrices in one block of memory.
struct MatrixProduct {
  struct Matrix {
    /// In bytes.
    std::int64_t offset;
    /// In elements. One of the last two is 1: in the result, the last.
    std::int64_t batch_stride;
    std::int64_t row_stride;
    std::int64_t column_stride;
  };

  DType dtype;
  std::int64_t batch;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t terms;
  Matrix left;
  Matrix right;
  Matrix result;
};

/// All that differs between CUDA and OpenCL, for one device. `Device` calls it on one thread at a
/// time, between `enter` and `leave`. Work is queued in order, on stream 0 unless it says
/// otherwise, and any call may throw.
class Driver {
 public:
  struct Traits {
    std::string name = {};
    source::Dialect dialect = source::Dialect::opencl;
    std::int64_t memory_bytes = 0;
    std::int64_t largest_block_bytes = INT64_MAX;
    bool has_float64 = true;
    int streams = 1;
    schedule::Gpu gpu = {};
  };

  Driver() = default;
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  virtual Traits traits() const = 0;
  /// Turns source into what `load` takes. Unlike the rest, any thread may call it at any time.
  virtual std::string translate(const std::string& source) const { return source; }

  virtual void enter() {}
  virtual void leave() {}

  virtual Handle load(const std::string& image) = 0;
  virtual Handle function(Handle module, const std::string& name) = 0;
  /// With its functions. Nothing may be queued, here or for `free`.
  virtual void unload(Handle module, std::span<const Handle> functions) = 0;

  /// Nothing if the device is out of memory.
  virtual std::optional<Memory> allocate(std::int64_t bytes) = 0;
  virtual void free(const Memory& memory) = 0;
  /// The host's side of these two must last until `wait`.
  virtual void upload(const Memory& to, std::int64_t offset, std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to, const Memory& from, std::int64_t offset) = 0;
  virtual void copy(const Memory& to, const Memory& from, std::int64_t offset,
                    std::int64_t bytes) = 0;

  virtual void launch(Handle function, std::int64_t groups, int threads,
                      std::span<const Parameter> parameters, int stream) = 0;
  /// Starts what is queued; and waits for it.
  virtual void flush() {}
  virtual void wait() = 0;

  /// Has so many streams wait for what stream 0 has queued; and has stream 0 wait for them.
  virtual void fork(int /*streams*/) {}
  virtual void join(int /*streams*/) {}

  /// Keeps what `work` queues, rather than running it. Null if the driver cannot.
  virtual Handle record(const std::function<void()>& /*work*/) { return nullptr; }
  virtual void replay(Handle /*recording*/) {}
  virtual void discard(Handle /*recording*/) {}

  /// Takes what `multiply` needs, so that no program runs out of memory half-way.
  virtual void prepare_library() {}
  virtual void multiply(const MatrixProduct& /*product*/, const Memory& /*memory*/) {
    fail_internally("only a driver with a library is asked to multiply", __FILE__, __LINE__);
  }
};

}  // namespace jiffy::gpu
