#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/gpu/device.hpp"

namespace jiffy::gpu {

/// Source, with the names of its kernels.
struct Source {
  std::string text;
  std::vector<std::string> names;
};

/// Kernels that are built and loaded on a device.
class Module {
 public:
  /// Programs with the same source share one, since building takes far longer than all else.
  static std::shared_ptr<const Module> of(Device& device, const Source& source);

  Module(Device& device, const Source& source);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() { unload(); }

  Handle function(std::size_t position) const { return functions_[position]; }

 private:
  void unload() noexcept;

  Device& device_;
  Handle handle_ = nullptr;
  std::vector<Handle> functions_;
};

}  // namespace jiffy::gpu
