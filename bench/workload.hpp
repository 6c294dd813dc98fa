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

struct Settings {
  Mode mode = Mode::jit;
  jf::Options options = {};
  /// `step_us` is the median over this many warm runs.
  int repeats = 5;
  /// How long to go on after those, untimed, so that a leak would show.
  double soak_seconds = 0;
  /// Whether to print the compiled function's report and profile, to standard error.
  bool profiles = false;
};

struct Workload {
  std::string_view name;
  /// Data with the shapes of the workload's file. It is made without running a program.
  Arrays (*make_data)();
  Figures (*measure)(const Arrays& data, const Settings& settings);
  /// Set where `eager` and `scan` would mean nothing.
  bool only_jit = false;
};

template <class Run>
void soak(const Settings& settings, Run run) {
  for (const Stopwatch watch; watch.seconds() < settings.soak_seconds;) run();
}

/// `run` returns its seconds.
template <class Run>
double median_of_runs(const Settings& settings, Run run) {
  std::vector<double> seconds(static_cast<std::size_t>(settings.repeats));
  for (double& each : seconds) each = run();
  soak(settings, run);
  return median(seconds);
}

Workload fresh_workload();
Workload gpt_workload();
Workload lenet_workload();
Workload mlp_workload();
Workload pinn_workload();
Workload xor_workload();
std::vector<Workload> call_workloads();
std::vector<Workload> moons_workloads();
std::vector<Workload> unrolled_workloads();

}  // namespace bench
