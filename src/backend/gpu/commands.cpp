#include "backend/gpu/commands.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <utility>

#include "backend/source/dialect.hpp"
#include "backend/source/function.hpp"
#include "backend/source/grid_kernel.hpp"
#include "backend/source/grid_threads.hpp"
#include "graph/scalar.hpp"
#include "kernel/product.hpp"

namespace jiffy::gpu {
namespace {

using schedule::Address;
using schedule::Program;

/// How many turns a thread may take before the host looks for an interrupt: a second's worth or so.
constexpr std::int64_t kFirstFuel = 1 << 22;
/// There are no more threads than whose private memory fits in this.
constexpr std::int64_t kMostPrivateBytes = 256 << 20;
/// Threads that loop take long, so small groups spread them over more of the device.
constexpr int kLoopingGroup = 64;

class ScriptWriter {
 public:
  ScriptWriter(const Program& program, std::size_t parameters, const Driver::Traits& traits)
      : program_(program),
        traits_(traits),
        threads_(traits.gpu.group_threads),
        routines_(traits.dialect),
        kernel_functions_(program.kernels.size()) {
    script_.owners.resize(program.slot_count);
    std::iota(script_.owners.begin(), script_.owners.end(), 0);
    script_.fixed_words.assign(program.constants.begin(), program.constants.end());
    script_.first_slot = static_cast<std::int64_t>(parameters);
    script_.slots = table_slot(program.slot_count);
    // Both must be known before any command can name a place in the table.
    for (std::size_t at = 0; at < program.steps.size(); ++at) {
      const auto* loop = std::get_if<schedule::Loop>(&program.steps[at]);
      if (loop == nullptr) continue;
      ++script_.slots;
      script_.streams = std::max(script_.streams, streams_for(at));
    }
    script_.private_bytes = std::max(script_.streams, 1) * program.private_bytes;
    functions_ = source::print_called_functions(program, schedule::kGpuThread.math, routines_);
  }

  Script run() && {
    script_.commands = write(0, program_.steps.size());
    script_.needs_control = std::ranges::any_of(program_.steps, [](const schedule::Step& step) {
      return !std::holds_alternative<schedule::Launch>(step);
    });
    script_.replays = find_replays(script_.commands);
    script_.source.text =
        source::gpu_prelude(traits_.dialect) + routines_.definitions() + functions_;
    return std::move(script_);
  }

 private:
  /// 0 unless the loop at this step is to fork. A stream cannot wait for the host.
  int streams_for(std::size_t step) const {
    const auto& loop = std::get<schedule::Loop>(program_.steps[step]);
    const auto waits = [](const schedule::Step& inner) {
      const auto* nested = std::get_if<schedule::Loop>(&inner);
      return nested == nullptr ? std::holds_alternative<schedule::Observe>(inner)
                               : may_end_early(*nested) || nested->count > kTurnsBetweenLooks;
    };
    const auto streams = static_cast<int>(std::min<std::int64_t>(loop.count, traits_.streams));
    const bool forks =
        loop.parallel && !loop.is_by_threads && streams > 1 &&
        std::ranges::none_of(std::span(program_.steps).subspan(step + 1, loop.length), waits);
    return forks ? streams : 0;
  }

  static bool may_end_early(const schedule::Loop& loop) { return loop.guard && loop.count > 1; }

  Commands write(std::size_t first, std::size_t end) {
    Commands out;
    for (std::size_t at = first; at < end; ++at) {
      std::visit([&](const auto& step) { add(step, at, out); }, program_.steps[at]);
      if (const auto* loop = std::get_if<schedule::Loop>(&program_.steps[at])) at += loop->length;
    }
    return out;
  }

  static Dispatch on_one_thread(Control which, std::vector<Address> arrays,
                                std::vector<std::int64_t> numbers) {
    return {static_cast<std::size_t>(which), 1, 1, std::move(arrays), std::move(numbers)};
  }

  Dispatch over(std::int64_t elements, Control which, std::vector<Address> arrays,
                std::vector<std::int64_t> numbers) const {
    return {static_cast<std::size_t>(which), ceil_div(elements, threads_), threads_,
            std::move(arrays), std::move(numbers)};
  }

  /// `print(name)` gives its source. Returns its number as a `Dispatch` has it.
  template <class Print>
  std::size_t add_function(const std::string& name, Print print) {
    functions_ += print(name);
    script_.source.names.push_back(name);
    return static_cast<std::size_t>(Control::count) + script_.source.names.size() - 1;
  }

  static MatrixProduct matrices_of(const kernel::Kernel& kernel, std::span<const Address> arrays) {
    constexpr std::size_t kRows = 1;
    constexpr std::size_t kColumns = 2;
    constexpr std::size_t kTerms = 3;
    const auto matrix = [&](std::size_t access, std::size_t down, std::size_t across) {
      JIFFY_ENSURE(arrays[access].slot == Program::kArenaSlot);
      const Strides& strides = kernel.accesses[access].strides;
      return MatrixProduct::Matrix{arrays[access].offset, strides[0], strides[down],
                                   strides[across]};
    };
    return {kernel.accesses[0].dtype,     kernel.axes[0].extent,      kernel.axes[kRows].extent,
            kernel.axes[kColumns].extent, kernel.axes[kTerms].extent, matrix(0, kRows, kTerms),
            matrix(1, kTerms, kColumns),  matrix(2, kRows, kColumns)};
  }

  void add(const schedule::Launch& launch, std::size_t step, Commands& out) {
    const kernel::Kernel& kernel = program_.kernels[launch.kernel];
    const auto arrays =
        std::span(program_.arguments).subspan(launch.first_argument, kernel.accesses.size());
    if (kernel.grid.form == kernel::Grid::Form::library) {
      script_.has_products = true;
      out.push_back({Work{step, {}, matrices_of(kernel, arrays)}});
      return;
    }
    std::size_t& function = kernel_functions_[launch.kernel];
    if (function == 0) {
      note_dtypes(kernel);
      function = add_function(text("jf_kernel{}", launch.kernel), [&](const std::string& name) {
        return source::print_grid_kernel(name, kernel, routines_);
      });
    }
    const Dispatch dispatch{
        function, group_count(kernel), kernel.grid.group_threads(), {arrays.begin(), arrays.end()}};
    out.push_back({Work{step, {dispatch}, {}, launch.copied_bytes}});
  }

  /// What the kernels that check an index take first.
  std::vector<std::int64_t> bounds(std::size_t step, const graph::Check& check) {
    script_.can_fail = true;
    return {static_cast<std::int64_t>(step), check.extent, std::max<std::int64_t>(check.width, 1),
            check.wraps ? 1 : 0};
  }

  void add(const schedule::Locate& locate, std::size_t step, Commands& out) {
    script_.owners[locate.slot] = script_.owners[locate.base.slot];
    const std::array slice{table_slot(locate.slot), table_slot(locate.base.slot),
                           locate.base.offset, locate.stride};
    // The bases of a loop's own slices are located before it starts.
    if (locate.is_by_turn) {
      loops_.back().insert(loops_.back().end(), slice.begin(), slice.end());
      return;
    }
    std::vector<std::int64_t> numbers = bounds(step, locate.check);
    numbers.insert(numbers.end(), slice.begin(), slice.end());
    out.push_back({Work{step, {on_one_thread(Control::locate, {locate.index}, numbers)}}});
  }

  /// The most turns that one thread makes in the loops at and after a step, up to an end.
  double turns_in(std::size_t first, std::size_t last) const {
    double turns = 1;
    for (std::size_t at = first; at <= last; at = schedule::last_step_of(program_, at) + 1) {
      if (const auto* loop = std::get_if<schedule::Loop>(&program_.steps[at]))
        turns += static_cast<double>(loop->count) * turns_in(at + 1, at + loop->length);
    }
    return turns;
  }

  void add_threads(const schedule::Loop& loop, std::size_t step, Commands& out) {
    const kernel::Procedure& procedure =
        *std::ranges::find(program_.procedures, step, &kernel::Procedure::step);
    const bool takes_fuel = turns_in(step + 1, step + loop.length) > kFirstFuel;
    const auto group =
        static_cast<int>(std::min<std::int64_t>({loop.count, kLoopingGroup, threads_}));
    source::GridThreads made;
    const std::size_t function =
        add_function(text("jf_threads{}", step), [&](const std::string& name) {
          made =
              source::print_grid_threads(name, program_, procedure, group, takes_fuel, routines_);
          return made.text;
        });
    const std::int64_t own_bytes = made.writes_private ? program_.private_bytes : 0;
    const std::int64_t threads =
        std::clamp<std::int64_t>(kMostPrivateBytes / (own_bytes + 1), 1, loop.count);
    const Address reports{Program::kPrivateSlot,
                          std::max(threads * own_bytes, program_.private_bytes)};
    script_.private_bytes =
        std::max(script_.private_bytes, reports.offset + 2 * threads * bytes_of(int64));

    // The profiler shows its time as that of its first kernel.
    Work work{step,
              {{function, ceil_div(threads, group), group, {reports}, {threads, kFirstFuel}}}};
    for (std::size_t at = step + loop.length; at > step; --at) {
      const auto* launch = std::get_if<schedule::Launch>(&program_.steps[at]);
      if (launch == nullptr) continue;
      work.step = at;
      note_dtypes(program_.kernels[launch->kernel]);
    }
    script_.needs_float64 |=
        std::ranges::count(procedure.body, float64, &kernel::Procedure::Instruction::dtype) > 0;
    for (const std::size_t root : made.roots) work.dispatches[0].arrays.push_back({root});
    if (made.can_fail) {
      script_.can_fail = true;
      work.dispatches.push_back(
          over(1, Control::collect, {reports}, {threads, source::kNoFailure}));
    }
    out.push_back(takes_fuel ? Command{Refuel{std::move(work)}} : Command{std::move(work)});
  }

  void note_dtypes(const kernel::Kernel& kernel) {
    script_.needs_float64 |=
        std::ranges::count(kernel.body, float64, &kernel::Instruction::dtype) > 0;
  }

  void add(const schedule::Loop& loop, std::size_t step, Commands& out) {
    if (loop.is_by_threads) {
      add_threads(loop, step, out);
      return;
    }
    const std::int64_t counter = next_counter_++;
    loops_.emplace_back();
    const std::int64_t depth = std::ssize(loops_);
    Commands body = write(step + 1, step + 1 + loop.length);
    const std::vector<std::int64_t> slices = std::move(loops_.back());
    loops_.pop_back();

    const auto queue = [&](Dispatch dispatch) {
      out.push_back({Work{step, {std::move(dispatch)}}});
    };
    const int streams = streams_for(step);
    const std::int64_t first = script_.first_fixed_word() + std::ssize(script_.fixed_words);
    script_.fixed_words.insert(script_.fixed_words.end(), slices.begin(), slices.end());
    if (loop.guard || !slices.empty()) {
      const Dispatch turn =
          on_one_thread(Control::turn, {loop.guard.value_or(Address{})},
                        {loop.guard ? depth : 0, counter, std::max(streams, 1), loop.count,
                         loop.reverse ? 1 : 0, first, first + std::ssize(slices)});
      body.insert(body.begin(), {Work{step, {turn}}});
    }
    if (streams > 0) {
      queue(over(streams * script_.slots, Control::fork, {},
                 {streams, script_.slots, counter, table_slot(Program::kPrivateSlot),
                  program_.private_bytes}));
      out.push_back({Fork{loop.count, streams, std::move(body)}});
      if (script_.can_fail) queue(on_one_thread(Control::join, {}, {streams, script_.slots}));
    } else {
      out.push_back({Repeat{loop.count, may_end_early(loop), loop.interruptible, std::move(body)}});
      if (loop.guard) queue(on_one_thread(Control::leave, {}, {depth, counter}));
    }
  }

  /// Of int64 keys, ascending and whole. Its scratch memory is as large as they are.
  void sort_rows(const schedule::Sort& sort, std::vector<Dispatch>& out) const {
    const std::int64_t total = sort.rows * sort.length;
    // The runs go back and forth, and must end up in the order.
    Address from = sort.order;
    Address to = sort.scratch;
    for (std::int64_t run = kRankedRun; run < sort.length; run *= 2) std::swap(from, to);
    out.push_back(over(total, Control::rank, {sort.keys, from}, {total, sort.length, kRankedRun}));
    for (std::int64_t run = kRankedRun; run < sort.length; run *= 2, std::swap(from, to)) {
      out.push_back(over(total, Control::merge, {sort.keys, from, to}, {total, sort.length, run}));
    }
  }

  void add(const schedule::Sort& sort, std::size_t step, Commands& out) const {
    Work work{step, {}};
    const std::int64_t total = sort.rows * sort.length;
    const Address keys = sort.scratch + total * bytes_of(int64);
    const Address order = keys + total * bytes_of(int64);
    const std::int64_t bytes = bytes_of(sort.dtype);
    const Bits infinity =
        is_floating(sort.dtype) ? graph::identity_of(graph::Fn::minimum, sort.dtype) : 0;
    work.dispatches.push_back(
        over(total, Control::key, {sort.keys, keys},
             {total, bytes, from_bits<std::int64_t>(infinity), sort.ordering.descending ? -1 : 0}));
    sort_rows({keys, order, sort.scratch, sort.rows, sort.length}, work.dispatches);
    const std::int64_t written = sort.rows * sort.kept;
    work.dispatches.push_back(
        over(written, Control::pick, {sort.keys, order, sort.order},
             {written, sort.length, sort.kept, sort.ordering.gives_values ? bytes : 0}));
    out.push_back({std::move(work)});
  }

  void add(const schedule::Shuffle& shuffle, std::size_t step, Commands& out) {
    const std::int64_t index_bytes = shuffle.count * bytes_of(int64);
    const Address positions = *shuffle.scratch;
    std::vector<std::int64_t> numbers = bounds(step, shuffle.check);
    numbers.insert(numbers.end(), {shuffle.count, shuffle.indices.stride / bytes_of(int64)});
    Work work{step,
              {over(1, Control::check, {shuffle.indices.first, positions}, numbers)},
              {},
              shuffle.elements() * bytes_of(shuffle.dtype)};
    if (shuffle.elements() > 0) {
      std::vector arrays{shuffle.array.first, shuffle.list.first, positions};
      if (shuffle.combine) {
        arrays.push_back(positions + index_bytes);
        sort_rows({positions, arrays.back(), positions + 2 * index_bytes, 1, shuffle.count},
                  work.dispatches);
      }
      work.dispatches.push_back({function_for(shuffle), ceil_div(shuffle.elements(), threads_),
                                 threads_, std::move(arrays)});
    }
    out.push_back({std::move(work)});
  }

  std::size_t function_for(const schedule::Shuffle& shuffle) {
    script_.needs_float64 |= shuffle.dtype == float64;
    const auto print = [&](const std::string& name) {
      return source::print_grid_shuffle(name, shuffle, threads_, routines_);
    };
    std::size_t& function = shuffle_functions_[print("")];
    if (function == 0)
      function = add_function(text("jf_shuffle{}", shuffle_functions_.size() - 1), print);
    return function;
  }

  static void add(const schedule::Observe& /*observe*/, std::size_t step, Commands& out) {
    out.push_back({Show{step}});
  }

  const Program& program_;
  const Driver::Traits& traits_;
  int threads_;
  source::Routines routines_;
  Script script_;
  std::string functions_;
  /// 0 for one that is not printed yet.
  std::vector<std::size_t> kernel_functions_;
  std::map<std::string, std::size_t> shuffle_functions_;
  /// For each open loop, its slices as `Control::turn` takes them.
  std::vector<std::vector<std::int64_t>> loops_;
  std::int64_t next_counter_ = table_slot(program_.slot_count);
};

}  // namespace

Script write_script(const Program& program, std::size_t parameters, const Driver::Traits& traits) {
  return ScriptWriter(program, parameters, traits).run();
}

}  // namespace jiffy::gpu
