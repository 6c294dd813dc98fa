#include "backend/gpu/gpu.hpp"

#include <mutex>
#include <utility>
#include <vector>

#include "backend/gpu/run.hpp"
#include "runtime/pipeline.hpp"

namespace jiffy::gpu {
namespace {

class OnDevice final : public runtime::Executable {
 public:
  explicit OnDevice(Loaded loaded) : loaded_(std::move(loaded)) {}

  /// An instance whose run throws is dropped.
  void run(std::span<const runtime::Argument> arguments,
           runtime::Stopwatch* stopwatch) const override {
    loaded_.device.check_open();
    std::unique_ptr<Instance> instance;
    std::unique_lock lock(mutex_);
    if (!idle_.empty()) {
      instance = std::move(idle_.back());
      idle_.pop_back();
    }
    lock.unlock();
    if (!instance) instance = std::make_unique<Instance>(loaded_);
    instance->run(arguments, stopwatch);
    lock.lock();
    idle_.push_back(std::move(instance));
  }

 private:
  Loaded loaded_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Instance>> idle_;
};

}  // namespace

schedule::Target target_of(const schedule::Gpu& gpu) {
  // To the choice of layouts, a warp's access to memory is a vector.
  constexpr std::int64_t kWarpBytes = 128;
  return {.vector_bytes = kWarpBytes, .wide_vector_bytes = kWarpBytes, .threads = 1, .gpu = &gpu};
}

std::unique_ptr<runtime::Executable> compile_for(Device& device, const schedule::Target& target,
                                                 const graph::Computation& computation,
                                                 const Options& options,
                                                 runtime::Journal& journal) {
  const graph::Graph& graph = computation.graph;
  Loaded loaded{device, runtime::plan(computation, target, options, journal)};
  for (std::size_t at = 0; const graph::NodeId id : graph.parameters()) {
    loaded.reaches.push_back(reach_of(graph.shape(id), computation.strides[at++], graph.dtype(id)));
  }
  loaded.script = write_script(loaded.program, loaded.reaches.size(), device.traits());
  if (loaded.script.needs_float64 && !device.traits().has_float64) {
    fail(Error::Kind::type,
         "'{}' ({}) has no float64, which this program needs; use float32 or another device. A "
         "plain number is a float64 too, unless it is a constant inside jit",
         device.label(), device.name());
  }
  if (loaded.program.keeps_subnormals) loaded.script.source.text.insert(0, kKeepsSubnormals);
  journal.add_listing(Listing::code,
                      [&]() -> const std::string& { return loaded.script.source.text; });
  loaded.kernels = Module::of(device, loaded.script.source);
  if (loaded.script.needs_control) loaded.control = &control_module(device);
  if (loaded.script.has_products) {
    device.with_room([](const Device::Session& session) { session->prepare_library(); });
  }
  loaded.script.source = {};
  journal.end_phase("generate", runtime::operation_count(loaded.program));
  journal.report.planned_bytes = loaded.workspace_bytes();
  return std::make_unique<OnDevice>(std::move(loaded));
}

}  // namespace jiffy::gpu
