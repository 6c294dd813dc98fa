#pragma once

#include <memory>

#include "backend/gpu/device.hpp"
#include "runtime/executable.hpp"
#include "runtime/journal.hpp"

// What `cuda` and `opencl` share, which is all but their `Driver`.

namespace jiffy::gpu {

/// How the scheduler is to see a GPU.
schedule::Target target_of(const schedule::Gpu& gpu);

/// Schedules a computation for a target, prints its kernels, and loads them on the device.
std::unique_ptr<runtime::Executable> compile_for(Device& device, const schedule::Target& target,
                                                 const graph::Computation& computation,
                                                 const Options& options, runtime::Journal& journal);

/// A back end on the devices of the `Platform` that a function gives.
template <auto Platform>
constexpr runtime::Backend backend_of(const char* name) {
  return {.name = name,
          .availability = [] { return Platform().availability(); },
          .compile =
              [](const graph::Computation& computation, const Options& options,
                 runtime::Journal& journal) {
                Device& device = Platform().device(options.backend);
                return compile_for(device, target_of(device.traits().gpu), computation, options,
                                   journal);
              },
          .accelerator = [](const std::string& label) -> runtime::Accelerator& {
            return Platform().device(label);
          }};
}

}  // namespace jiffy::gpu
