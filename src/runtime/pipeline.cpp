#include "runtime/pipeline.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "graph/print.hpp"
#include "graph/subnormals.hpp"
#include "optimize/optimize.hpp"
#include "runtime/cpus.hpp"
#include "runtime/outline.hpp"
#include "schedule/loops/procedures.hpp"
#include "schedule/print.hpp"
#include "schedule/schedule.hpp"

namespace jiffy::runtime {
namespace {

class Compiled : public Executable {
 public:
  Compiled(schedule::Program program, KernelCode code, int threads)
      : program_(std::move(program)), code_(std::move(code)), threads_(threads) {}

  void run(std::span<const Argument> arguments, Stopwatch* stopwatch) const override {
    if (stopwatch == nullptr) {
      run_program(program_, code_, arguments, threads_);
    } else {
      run_program(program_, code_, arguments, *stopwatch);
    }
  }

 private:
  schedule::Program program_;
  KernelCode code_;
  int threads_;
};

/// No more than its longest parallel loop can use, or than there are CPUs.
int threads_for(const schedule::Program& program, int allowed) {
  std::int64_t turns = 1;
  for (const schedule::Step& step : program.steps) {
    const auto* loop = std::get_if<schedule::Loop>(&step);
    if (loop != nullptr && loop->parallel) turns = std::max(turns, loop->count);
  }
  const auto useful = static_cast<int>(std::min<std::int64_t>(turns, allowed));
  return useful == 1 ? 1 : std::min(useful, available_cpus());
}

void add_rewrites(const optimize::Rewrites& rewrites, const schedule::Program& program,
                  Journal& journal) {
  const auto launches = std::ranges::count_if(program.steps, [](const auto& step) {
    return std::holds_alternative<schedule::Launch>(step);
  });
  journal.add_rewrite("share a repeated operation", rewrites.shared);
  journal.add_rewrite("fold constants", rewrites.folded_constants);
  journal.add_rewrite("drop a copy", rewrites.dropped_copies);
  journal.add_rewrite("merge two views", rewrites.merged_views);
  journal.add_rewrite("drop a sum of one term", rewrites.sums_of_one);
  journal.add_rewrite("prune an unused node", rewrites.pruned);
  journal.add_rewrite("detach a slice", rewrites.detached_slices);
  journal.add_rewrite("inline a value", program.inlined);
  journal.add_rewrite("fuse into a kernel", program.fused);
  journal.add_rewrite("reuse a kernel's code",
                      static_cast<std::size_t>(launches) - program.kernels.size());
}

}  // namespace

schedule::Program plan(const graph::Computation& computation, const schedule::Target& target,
                       const Options& options, Journal& journal) {
  optimize::Rewrites rewrites;
  const auto end_pass = [&](const char* name, const graph::Graph& result) {
    journal.end_phase(name, result.total_size());
  };
  const auto routines =
      target.has_runner ? optimize::Routines::called : optimize::Routines::refused;
  graph::Computation optimized{optimize::optimize(computation.graph, routines, rewrites, end_pass),
                               computation.strides, computation.state};
  journal.add_listing(Listing::optimized, [&] { return graph::to_text(optimized.graph); });
  journal.add_listing(Listing::graphviz, [&] { return graph::to_graphviz(optimized.graph); });

  schedule::Program program = schedule::schedule(std::move(optimized), target,
                                                 {.fuses = options.optimize.value_or(true),
                                                  .inline_cutoff = options.inline_cutoff,
                                                  .explains = journal.is_detailed()});
  program.keeps_subnormals = graph::keeps_subnormals(computation.graph);
  for (kernel::Kernel& kernel : program.kernels) kernel.keeps_subnormals = program.keeps_subnormals;
  program.procedures = schedule::write_procedures(program, target);
  journal.end_phase("schedule", program.steps.size());
  journal.add_listing(Listing::kernels, [&] { return schedule::to_text(program); });
  journal.add_detail([&] { journal.outline = outline_of(program, computation); });
  if (journal.is_kept()) add_rewrites(rewrites, program, journal);
  return program;
}

std::size_t operation_count(const schedule::Program& program) {
  std::size_t operations = 0;
  for (const kernel::Kernel& kernel : program.kernels) operations += kernel.body.size();
  return operations;
}

std::unique_ptr<Executable> compile_kernels(const graph::Computation& computation,
                                            const schedule::Target& target, const Options& options,
                                            Journal& journal, const CodeGenerator& generate) {
  const int allowed = options.threads == 0 ? std::numeric_limits<int>::max() : options.threads;
  schedule::Target shared = target;
  shared.has_runner = true;
  if (shared.threads == 0) {
    shared.threads = allowed;
    shared.count_cpus = available_cpus;
  }
  schedule::Program program = plan(computation, shared, options, journal);
  KernelCode code = generate(program);
  journal.end_phase("generate", operation_count(program));
  program.procedures = std::vector<kernel::Procedure>();
  program.uses = decltype(program.uses)();

  const int threads = threads_for(program, allowed);
  journal.report.planned_bytes = program.arena_bytes + threads * program.private_bytes;
  return std::make_unique<Compiled>(std::move(program), std::move(code), threads);
}

}  // namespace jiffy::runtime
