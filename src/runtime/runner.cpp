#include "runtime/runner.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <functional>
#include <vector>

#include "base/float_mode.hpp"
#include "graph/scalar.hpp"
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
  const KernelFunction* kernels;
  int threads;
  Stopwatch* stopwatch;
};

/// One thread's slots, after the memory that one of them points at. Without `Timed`, nothing of the
/// stopwatch is left in the code.
template <bool Timed>
class Runner {
 public:
  Runner(const Run& run, std::int64_t bytes)
      : run_(run),
        memory_(bytes + static_cast<std::int64_t>(run.program.slot_count * sizeof(std::byte*))),
        slots_(reinterpret_cast<std::byte**>(memory_.data() + bytes)) {}

  void run_whole(std::span<const Argument> arguments) {
    slots_[Program::kNullSlot] = nullptr;
    slots_[Program::kArenaSlot] = memory_.data();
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
    const KernelFunction* kernels = run_.kernels;
    for (std::size_t at = 0; at < steps.size(); ++at) {
      const Step& step = steps[at];
      if (const auto* launch = std::get_if<schedule::Launch>(&step)) {
        timed(step, [&] { kernels[launch->kernel](slots_, arguments + launch->first_argument); });
        copied_bytes_ += launch->copied_bytes;
      } else if (const auto* locate = std::get_if<schedule::Locate>(&step)) {
        std::int64_t index = 0;
        std::memcpy(&index, pointer(locate->index), sizeof index);
        const std::int64_t position = checked_index(index, locate->extent, locate->lookup);
        // As numbers, since an iota counts from the null slot.
        slots_[locate->slot] =
            std::bit_cast<std::byte*>(std::bit_cast<std::intptr_t>(slots_[locate->base.slot]) +
                                      locate->base.offset + position * locate->stride);
      } else if (const auto* loop = std::get_if<schedule::Loop>(&step)) {
        const std::span<const Step> body = steps.subspan(at + 1, loop->length);
        loop->parallel ? spread(*loop, body) : repeat(*loop, body);
        at += loop->length;
      } else {
        timed(step, [&] { run_without_kernel(step); });
      }
    }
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
      own.slots_[Program::kPrivateSlot] = own.memory_.data();
      const FloatMode mode(run_.program.keeps_subnormals);
      own.take_turn(loop, done, body);
      count_copied(own.copied_bytes_);
    };
    // By reference, or `std::function` would allocate.
    parallel_for(run_.threads, loop.count, std::cref(work));
  }

  void run_without_kernel(const Step& step) {
    if (const auto* sort = std::get_if<schedule::Sort>(&step)) {
      sort_rows(*sort, pointer(sort->keys), pointer(sort->order), pointer(sort->scratch));
    } else if (const auto* shuffle = std::get_if<schedule::Shuffle>(&step)) {
      with_type(shuffle->dtype, [&]<class T>(T /*zero*/) { move_elements<T>(*shuffle); });
      copied_bytes_ += shuffle->count * bytes_of(shuffle->dtype);
    } else {
      const auto& [observation, addresses, shapes] = std::get<schedule::Observe>(step);
      std::vector<graph::Observation::Array> arrays = shapes;
      for (std::size_t at = 0; at < arrays.size(); ++at) arrays[at].first = pointer(addresses[at]);
      observation.observer(observation.text, arrays);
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
        move(element(array, step.array.stride, checked_index(index, step.extent, step.lookup)),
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
  Buffer memory_;
  std::byte** slots_;
  std::int64_t copied_bytes_ = 0;
};

}  // namespace

void run_program(const Program& program, std::span<const KernelFunction> kernels,
                 std::span<const Argument> arguments, int threads) {
  const Run run{program, kernels.data(), threads, nullptr};
  Runner<false>(run, program.arena_bytes).run_whole(arguments);
}

void run_program(const Program& program, std::span<const KernelFunction> kernels,
                 std::span<const Argument> arguments, Stopwatch& stopwatch) {
  const Run run{program, kernels.data(), 1, &stopwatch};
  Runner<true>(run, program.arena_bytes).run_whole(arguments);
}

}  // namespace jiffy::runtime
