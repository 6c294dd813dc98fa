#include "backend/gpu/module.hpp"

#include <map>
#include <mutex>
#include <utility>

namespace jiffy::gpu {

std::shared_ptr<const Module> Module::of(Device& device, const Source& source) {
  struct Registry {
    std::mutex mutex;
    std::map<std::pair<const Device*, std::string>, std::weak_ptr<const Module>> modules;
  };
  // Never destroyed, since other threads may compile while the process exits.
  static Registry& loaded = *new Registry;
  device.check_open();
  const std::pair<const Device*, std::string> key(&device, source.text);
  std::unique_lock lock(loaded.mutex);
  std::erase_if(loaded.modules, [](const auto& entry) { return entry.second.expired(); });
  if (auto known = loaded.modules[key].lock()) return known;
  lock.unlock();
  auto made = std::make_shared<const Module>(device, source);
  lock.lock();
  loaded.modules[key] = made;
  return made;
}

Module::Module(Device& device, const Source& source) : device_(device) {
  if (source.names.empty()) return;
  const std::string image = device.translate(source.text);
  device.with_room([&](const Device::Session& session) { handle_ = session->load(image); });
  const Device::Session session(device);
  try {
    for (const std::string& name : source.names)
      functions_.push_back(session->function(handle_, name));
  } catch (...) {
    unload();
    throw;
  }
}

void Module::unload() noexcept {
  if (handle_ == nullptr) return;
  device_.retire([handle = handle_, functions = std::move(functions_)](Driver& driver) {
    driver.unload(handle, functions);
  });
}

}  // namespace jiffy::gpu
