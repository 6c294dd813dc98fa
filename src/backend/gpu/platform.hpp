#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "backend/gpu/device.hpp"
#include "runtime/executable.hpp"

namespace jiffy::gpu {

/// One back end's devices. Its driver is loaded when they are first asked for, and each is opened
/// when it is first used. It must never be destroyed.
class Platform {
 public:
  struct Found {
    std::string name;
    std::function<std::unique_ptr<Driver>()> open;
  };

  /// `find` throws an `Error` that says why, if there is no driver or no device.
  Platform(const char* name, std::vector<Found> (*find)());

  runtime::Availability availability() const;
  /// The one that "cuda" or "cuda:1" names.
  Device& device(const std::string& label);

 private:
  static void close_all(const char* reason, bool waits);

  std::string name_;
  std::vector<Found> found_;
  /// Why there are none.
  std::string absence_;
  std::atomic<const char*> closed_ = nullptr;
  std::mutex mutex_;
  std::vector<std::atomic<Device*>> devices_;
  Platform* older_ = nullptr;
};

}  // namespace jiffy::gpu
