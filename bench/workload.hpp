#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "arrays.hpp"
#include "figures.hpp"

namespace bench {

enum class Mode : std::uint8_t {
  /// No `jit`: each step is recorded, and then evaluated.
  eager,
  /// A host loop calls one compiled step.
  jit,
  /// The whole run is one compiled loop.
  scan,
};

struct Workload {
  std::string_view name;
  /// Data with the shapes of the workload's file. It is made without running a program.
  Arrays (*make_data)();
  Figures (*measure)(const Arrays& data, Mode mode, const jf::Options& options);
  /// Set where `eager` and `scan` would mean nothing.
  bool only_jit = false;
};

Workload fresh_workload();
Workload mlp_workload();
Workload moons_workload();
std::vector<Workload> unrolled_workloads();

}  // namespace bench
