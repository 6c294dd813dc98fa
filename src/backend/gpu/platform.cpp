#include "backend/gpu/platform.hpp"

#include <pthread.h>

#include <charconv>
#include <cstdlib>

namespace jiffy::gpu {
namespace {

constinit std::atomic<Platform*> newest_platform = nullptr;

}  // namespace

Platform::Platform(const char* name, std::vector<Found> (*find)()) : name_(name) {
  try {
    found_ = find();
  } catch (const Error& error) {
    absence_ = error.what();
    return;
  }
  devices_ = std::vector<std::atomic<Device*>>(found_.size());
  older_ = newest_platform.exchange(this);
  // Registered after the driver's own handlers, so this one runs before it shuts down.
  std::atexit([] { close_all("the process is exiting", true); });
  pthread_atfork(nullptr, nullptr, [] {
    close_all("its driver was started before this process was forked; fork first, or spawn", false);
  });
}

void Platform::close_all(const char* reason, bool waits) {
  for (Platform* platform = newest_platform; platform != nullptr; platform = platform->older_) {
    platform->closed_ = reason;
    for (Device* device : platform->devices_) {
      if (device == nullptr) continue;
      if (waits && !device->is_idle())
        device->attempt([&](const Device::Session& /*session*/) { device->wait(); });
      device->close(reason);
    }
  }
}

runtime::Availability Platform::availability() const {
  if (const char* reason = closed_) return {false, reason};
  if (found_.empty()) return {false, absence_};
  std::string list;
  for (std::size_t at = 0; at < found_.size(); ++at) {
    list += text("{}{}:{} is {}", at == 0 ? "" : "; ", name_, at, found_[at].name);
  }
  return {true, list};
}

Device& Platform::device(const std::string& label) {
  if (closed_ != nullptr || found_.empty()) {
    fail("back end '{}' cannot run here: {}", name_, availability().reason);
  }
  std::size_t ordinal = 0;
  if (label.size() > name_.size()) {
    const char* last = label.data() + label.size();
    const auto [end, error] = std::from_chars(label.data() + name_.size() + 1, last, ordinal);
    if (error != std::errc() || end != last || ordinal >= found_.size()) {
      fail("there is no device '{}': {}", label, availability().reason);
    }
  }
  const std::lock_guard lock(mutex_);
  if (devices_[ordinal] == nullptr) {
    devices_[ordinal] = new Device(text("{}:{}", name_, ordinal), found_[ordinal].open());
  }
  return *devices_[ordinal];
}

}  // namespace jiffy::gpu
