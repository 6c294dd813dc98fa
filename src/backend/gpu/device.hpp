#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "backend/gpu/driver.hpp"
#include "runtime/accelerator.hpp"

namespace jiffy::gpu {

class Device;
class Module;

/// Memory from a device's pool, to which it returns. That needs no wait: whoever takes it next
/// queues their work behind this owner's.
class Block final : public runtime::Mirror {
 public:
  /// Throws an error of `Kind::memory` if the device has none.
  Block(Device& device, std::int64_t bytes);
  ~Block() override;

  const Memory& memory() const { return memory_; }

  void upload(const std::byte* host) override;
  void download(std::byte* host) const override;
  void copy(const Mirror& from, std::int64_t offset) override;

 private:
  Device& device_;
  std::int64_t bytes_;
  Memory memory_;
};

/// One GPU, for any number of threads to use. They share its queue.
class Device final : public runtime::Accelerator {
 public:
  /// `label` is how options name it: "cuda:1".
  Device(std::string label, std::unique_ptr<Driver> driver);

  const std::string& label() const { return label_; }
  const Driver::Traits& traits() const { return traits_; }
  std::string translate(const std::string& source) const { return driver_->translate(source); }

  /// The driver, for this thread alone. Sessions nest. No user's code may run during one, since it
  /// might wait for a thread that is waiting for the device.
  class Session {
   public:
    explicit Session(Device& device);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    Driver* operator->() const {
      device_.is_idle_ = false;
      return device_.driver_.get();
    }

   private:
    Device& device_;
    std::unique_lock<std::recursive_mutex> lock_;
  };

  /// For a call in which the driver allocates for itself. If that fails, the pool makes room.
  void with_room(const std::function<void(const Session&)>& action);
  /// For tidying up. If the device has been lost or closed, its next use reports that.
  void attempt(const std::function<void(const Session&)>& action) noexcept;
  /// Lets go of something of the driver's after the next wait, when no queued work can need it. So
  /// no destructor waits, or calls a driver that has already forgotten an exiting thread.
  void retire(std::function<void(Driver&)> release) noexcept;

  /// The host's bytes are free again once it returns.
  void upload(const Memory& to, std::int64_t offset, std::span<const std::byte> from);
  /// Waits for all that is queued.
  void download(std::span<std::byte> to, const Memory& from, std::int64_t offset);
  void wait() override;
  /// Whether the driver has not been used since the last wait.
  bool is_idle() const { return is_idle_; }

  /// Makes every later use an error that gives this reason.
  void close(const char* reason) { closed_ = reason; }
  void check_open() const;

  void count_copied(std::int64_t bytes) { copied_bytes_ += bytes; }

  const std::string& name() const override { return traits_.name; }
  int streams() const override { return traits_.streams; }
  Usage usage() const override { return {bytes_in_use_, peak_bytes_, copied_bytes_}; }
  void reset_peak() override { peak_bytes_ = bytes_in_use_.load(); }
  std::unique_ptr<runtime::Mirror> new_mirror(std::int64_t bytes) override {
    return std::make_unique<Block>(*this, bytes);
  }

  /// For `control_module`, during a session.
  const Module* control = nullptr;

 private:
  friend class Block;

  Memory take(std::int64_t bytes);
  Memory allocate(std::int64_t bytes);
  void give_back(const Memory& memory, std::int64_t bytes) noexcept;
  void free_spare_memory();

  std::string label_;
  std::unique_ptr<Driver> driver_;
  Driver::Traits traits_;
  std::atomic<const char*> closed_ = nullptr;

  std::recursive_mutex driver_mutex_;
  int open_sessions_ = 0;
  std::atomic<bool> is_idle_ = true;
  /// Copies of small uploads that may still be queued.
  std::vector<std::vector<std::byte>> staged_;

  /// Never held while waiting for the device, so a tensor can always be freed at once.
  std::mutex pool_mutex_;
  std::vector<std::function<void(Driver&)>> retired_;
  /// By size.
  std::map<std::int64_t, std::vector<Memory>> spare_;
  std::atomic<std::int64_t> spare_bytes_ = 0;
  std::atomic<std::int64_t> bytes_in_use_ = 0;
  std::atomic<std::int64_t> peak_bytes_ = 0;
  std::atomic<std::int64_t> copied_bytes_ = 0;
};

}  // namespace jiffy::gpu
