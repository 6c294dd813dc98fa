#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

// What the rest of Jiffy knows of a device that has memory of its own.

namespace jiffy::runtime {

/// A copy of a buffer's bytes in an accelerator's memory. Transfers take their turn among its
/// programs.
class Mirror {
 public:
  Mirror() = default;
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;
  virtual ~Mirror() = default;

  virtual void upload(const std::byte* host) = 0;
  /// Waits for the programs that write it.
  virtual void download(std::byte* host) const = 0;
  /// Fills it from another on the same accelerator.
  virtual void copy(const Mirror& from, std::int64_t offset) = 0;
};

class Accelerator {
 public:
  struct Usage {
    std::int64_t bytes_in_use = 0;
    std::int64_t peak_bytes = 0;
    std::int64_t copied_bytes = 0;
  };

  Accelerator() = default;
  Accelerator(const Accelerator&) = delete;
  Accelerator& operator=(const Accelerator&) = delete;
  virtual ~Accelerator() = default;

  virtual const std::string& name() const = 0;
  /// How many turns of a parallel loop it can run at once.
  virtual int streams() const = 0;
  virtual Usage usage() const = 0;
  virtual void reset_peak() = 0;
  /// For all that is queued.
  virtual void wait() = 0;

  /// Uninitialised. Throws if there is no memory.
  virtual std::unique_ptr<Mirror> new_mirror(std::int64_t bytes) = 0;
};

}  // namespace jiffy::runtime
