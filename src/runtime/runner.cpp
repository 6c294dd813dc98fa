#include "runtime/runner.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <exception>
#include <functional>
#include <vector>

#include "base/float_mode.hpp"
#include "graph/scalar.hpp"
#include "runtime/host.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/memory.hpp"
#include "runtime/pool.hpp"
#include "runtime/sort.hpp"
#include "runtime/stopwatch.hpp"

namespace jiffy::runtime {
namespace {

using schedule::Address;
using schedule::Program;
using schedule::Step;

/// What every thread of a run shares.
struct Run {
  const Program& program;
  const KernelCode& code;
  int threads;
  Stopwatch* stopwatch;
};

/// One thread's slots, after the memory that one of them points at. Without `Timed`, nothing of the
/// stopwatch is left in the code.
template <bool Timed>
class Runner {
 public:
  Runner(const Run& run, std::int64_t bytes) : run_(run) {
    const std::int64_t all =
        bytes + static_cast<std::int64_t>(run.program.slot_count * sizeof(std::byte*));
    memory_ = all > std::ssize(local_) ? (held_ = Buffer(all)).data() : local_.data();
    slots_ = reinterpret_cast<std::byte**>(memory_ + bytes);
  }

  void run_whole(std::span<const Argument> arguments) {
    slots_[Program::kNullSlot] = nullptr;
    slots_[Program::kArenaSlot] = memory_;
    // Nothing writes there, but slots are all of one type.
    slots_[Program::kConstantsSlot] =
        reinterpret_cast<std::byte*>(const_cast<Bits*>(run_.program.constants.data()));
    std::byte** slot = slots_ + Program::kFirstArgumentSlot;
    for (const Argument& argument : arguments) *slot++ = argument.on_host();
    const FloatMode mode(run_.program.keeps_subnormals);
    run(run_.program.steps);
    count_copied(copied_bytes_);
  }

 private:
  void run(std::span<const Step> steps) {
    const Address* arguments = run_.program.arguments.data();
    const KernelFunction* kernels = run_.code.functions.data();
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const Step& step = steps[at];
      if (const auto* launch = std::get_if<schedule::Launch>(&step)) {
        timed(step, [&] { kernels[launch->kernel](slots_, arguments + launch->first_argument); });
        copied_bytes_ += launch->copied_bytes;
      } else if (const auto* locate = std::get_if<schedule::Locate>(&step)) {
        std::int64_t index = 0;
        std::memcpy(&index, pointer(locate->index), sizeof index);
        const std::int64_t position = checked_index(index, locate->check);
        // As numbers, since an iota counts from the null slot.
        slots_[locate->slot] =
            std::bit_cast<std::byte*>(std::bit_cast<std::intptr_t>(slots_[locate->base.slot]) +
                                      locate->base.offset + position * locate->stride);
      } else if (const auto* loop = std::get_if<schedule::Loop>(&step)) {
        const std::span<const Step> body = steps.subspan(at + 1, loop->length);
        if (!run_procedure(step)) loop->parallel ? spread(*loop, body) : repeat(*loop, body);
        at += loop->length;
      } else if (!run_procedure(step)) {
        timed(step, [&] { run_without_kernel(step); });
      }
    }
  }

  /// One run of a procedure.
  struct Visit : Host {
    Runner* runner = nullptr;
    LoopPoll poll;
    std::exception_ptr error;
  };

  static void serve(Host& host) noexcept {
    auto& visit = static_cast<Visit&>(host);
    try {
      if (host.step == Host::kNoStep) {
        host.countdown = visit.poll.steps_to_next_poll();
        return;
      }
      const Step* step = visit.runner->run_.program.steps.data() + host.step;
      const auto* loop = std::get_if<schedule::Loop>(step);
      visit.runner->run({step, 1 + (loop == nullptr ? 0 : loop->length)});
    } catch (...) {
      visit.error = std::current_exception();
      host.countdown = 0;
    }
  }

  /// Returns whether the step has one.
  bool run_procedure(const Step& step) {
    const std::vector<Step>& steps = run_.program.steps;
    if (Timed || run_.code.procedures.empty()) return false;
    const KernelFunction procedure =
        run_.code.procedures[static_cast<std::size_t>(&step - steps.data())];
    if (procedure == nullptr) return false;
    Visit visit;
    visit.countdown = visit.poll.is_active() ? 2 : INT64_MAX;
    visit.arguments = run_.program.arguments.data();
    visit.serve = serve;
    visit.runner = this;
    const std::array accesses = {reinterpret_cast<std::byte*>(slots_),
                                 reinterpret_cast<std::byte*>(static_cast<Host*>(&visit))};
    static constexpr std::array kAddresses = {Address{0}, Address{1}};
    procedure(accesses.data(), kAddresses.data());
    copied_bytes_ += visit.copied_bytes;
    if (visit.error) std::rethrow_exception(visit.error);
    if (visit.bad_step == Host::kNoStep) return true;
    const Step& failed = steps[static_cast<std::size_t>(visit.bad_step)];
    fail_index(visit.bad_index, schedule::check_of(failed));
  }

  template <class Work>
  void timed([[maybe_unused]] const Step& step, Work work) {
    if constexpr (Timed) run_.stopwatch->start();
    work();
    if constexpr (Timed) {
      run_.stopwatch->stop(static_cast<std::size_t>(&step - run_.program.steps.data()));
    }
  }

  std::byte* pointer(const Address& address) const { return slots_[address.slot] + address.offset; }

  void take_turn(const schedule::Loop& loop, std::int64_t done, std::span<const Step> body) {
    const std::int64_t position = loop.reverse ? loop.count - 1 - done : done;
    std::memcpy(pointer(loop.counter), &position, sizeof position);
    run(body);
  }

  void repeat(const schedule::Loop& loop, std::span<const Step> body) {
    LoopPoll poll(loop.interruptible);
    for (std::int64_t done = 0; done < loop.count; ++done) {
      if (loop.guard && *pointer(*loop.guard) == std::byte{0}) return;
      poll.before_step(done);
      take_turn(loop, done, body);
    }
  }

  void spread(const schedule::Loop& loop, std::span<const Step> body) const {
    const auto work = [&](std::int64_t done) {
      Runner own(run_, run_.program.private_bytes);
      std::copy_n(slots_, run_.program.slot_count, own.slots_);
      own.slots_[Program::kPrivateSlot] = own.memory_;
      const FloatMode mode(run_.program.keeps_subnormals);
      own.take_turn(loop, done, body);
      count_copied(own.copied_bytes_);
    };
    // By reference, or `std::function` would allocate.
    const auto is_endless = [](const Step& step) {
      const auto* inner = std::get_if<schedule::Loop>(&step);
      return inner != nullptr && inner->count == graph::Scan::kUnbounded;
    };
    if (std::ranges::any_of(body, is_endless)) {
      interruptible_parallel_for(run_.threads, loop.count, std::cref(work));
    } else {
      parallel_for(run_.threads, loop.count, std::cref(work));
    }
  }

  void run_without_kernel(const Step& step) {
    if (const auto* sort = std::get_if<schedule::Sort>(&step)) {
      sort_rows(*sort, pointer(sort->keys), pointer(sort->order), pointer(sort->scratch));
    } else if (const auto* shuffle = std::get_if<schedule::Shuffle>(&step)) {
      with_type(shuffle->dtype, [&]<class T>(T /*zero*/) { move_elements<T>(*shuffle); });
      copied_bytes_ += shuffle->count * bytes_of(shuffle->dtype);
    } else {
      const auto& [observation, addresses, shapes, routine, results] =
          std::get<schedule::Observe>(step);
      std::vector<graph::HostArray> arrays = shapes;
      for (std::size_t at = 0; at < arrays.size(); ++at) arrays[at].first = pointer(addresses[at]);
      if (routine == nullptr) {
        observation.observer(observation.text, arrays);
      } else {
        routine(std::span(arrays).first(arrays.size() - results), std::span(arrays).last(results));
      }
    }
  }

  template <class T>
  void move_elements(const schedule::Shuffle& step) const {
    const auto element = [](std::byte* first, std::int64_t stride, std::int64_t at) -> T& {
      return *reinterpret_cast<T*>(first + at * stride);
    };
    const auto each_pair = [&, array = pointer(step.array.first), list = pointer(step.list.first),
                            indices = pointer(step.indices.first)](auto move) {
      for (std::int64_t at = 0; at < step.count; ++at) {
        const auto index =
            *reinterpret_cast<const std::int64_t*>(indices + at * step.indices.stride);
        move(element(array, step.array.stride, checked_index(index, step.check)),
             element(list, step.list.stride, at));
      }
    };
    if (!step.combine) {
      each_pair([](T& indexed, T& listed) { listed = indexed; });
    } else if (*step.combine == graph::Fn::copy) {
      each_pair([](T& indexed, T& listed) { indexed = listed; });
    } else {
      const auto combine = graph::scalar_function(*step.combine, step.dtype, step.dtype);
      each_pair([=](T& indexed, T& listed) {
        indexed = from_bits<T>(combine(to_bits(listed), to_bits(indexed), 0));
      });
    }
  }

  const Run& run_;
  /// A small program's memory, which is left uninitialised.
  alignas(64) std::array<std::byte, 4096> local_;
  Buffer held_;
  std::byte* memory_;
  std::byte** slots_;
  std::int64_t copied_bytes_ = 0;
};

}  // namespace

void run_program(const Program& program, const KernelCode& code,
                 std::span<const Argument> arguments, int threads) {
  const Run run{program, code, threads, nullptr};
  Runner<false>(run, program.arena_bytes).run_whole(arguments);
}

void run_program(const Program& program, const KernelCode& code,
                 std::span<const Argument> arguments, Stopwatch& stopwatch) {
  const Run run{program, code, 1, &stopwatch};
  Runner<true>(run, program.arena_bytes).run_whole(arguments);
}

}  // namespace jiffy::runtime
