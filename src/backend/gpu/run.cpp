#include "backend/gpu/run.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <utility>

#include "backend/source/grid_threads.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/stopwatch.hpp"

namespace jiffy::gpu {
namespace {

using schedule::Address;
using schedule::Program;

constexpr std::int64_t kWordBytes = 8;
/// A guarded loop is looked at after 2, 4, 8... turns, and then this often. Turns that are queued
/// beyond its end do nothing.
constexpr std::int64_t kGuardedTurnsBetweenLooks = 64;
/// The pool may hand a program a few blocks in turn.
constexpr std::size_t kMostArenas = 4;

bool is_time_to_look(const Repeat& repeat, std::int64_t done) {
  if (!repeat.may_end_early) return done > 0 && done % kTurnsBetweenLooks == 0;
  return done > 1 && (done % kGuardedTurnsBetweenLooks == 0 ||
                      std::has_single_bit(static_cast<std::uint64_t>(done)));
}

}  // namespace

class Instance::Run {
 public:
  Run(Instance& instance, runtime::Stopwatch* stopwatch)
      : instance_(instance),
        loaded_(instance.loaded_),
        script_(loaded_.script),
        device_(loaded_.device),
        table_(instance.table_.memory()),
        stopwatch_(stopwatch),
        memories_(loaded_.program.slot_count, &table_) {}

  void run(std::span<const runtime::Argument> arguments) {
    bind(arguments);
    queue(script_.commands, 0);
    device_.count_copied(copied_bytes_);
    if (script_.can_fail) {
      report_failure();
    } else {
      Device::Session(device_)->flush();
    }
  }

 private:
  /// Takes all the memory that the run needs, and only then marks any as written.
  void bind(std::span<const runtime::Argument> arguments) {
    std::vector<std::int64_t> words(static_cast<std::size_t>(script_.first_slot + script_.slots));
    const auto point = [&](std::size_t slot, const Memory& memory, std::int64_t offset) {
      memories_[slot] = &memory;
      words[static_cast<std::size_t>(script_.first_slot + table_slot(slot))] = memory.base + offset;
    };
    if (loaded_.workspace_bytes() > 0) {
      const Memory& arena = blocks_.emplace_back(device_, loaded_.workspace_bytes()).memory();
      point(Program::kArenaSlot, arena, 0);
      point(Program::kPrivateSlot, arena, loaded_.program.arena_bytes);
    }
    point(Program::kConstantsSlot, table_, script_.first_fixed_word() * kWordBytes);
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const auto& [first, owner, is_written] = arguments[at];
      const std::size_t slot = Program::kFirstArgumentSlot + at;
      if (owner != nullptr && owner->has_bytes()) {
        const auto& block = static_cast<const Block&>(owner->mirror_on(device_, !is_written));
        point(slot, block.memory(), first - owner->data());
        continue;
      }
      // A number, or memory that is borrowed, and so cannot keep a mirror.
      const Reach& reach = loaded_.reaches.at(at);
      if (reach.bytes > kWordBytes) {
        blocks_.emplace_back(device_, reach.bytes).upload(first - reach.before);
        point(slot, blocks_.back().memory(), reach.before);
      } else if (reach.bytes > 0) {
        std::memcpy(&words[at], first - reach.before, static_cast<std::size_t>(reach.bytes));
        point(slot, table_, static_cast<std::int64_t>(at) * kWordBytes + reach.before);
      }
    }
    device_.upload(table_, 0, std::as_bytes(std::span(words)));
    for (const runtime::Argument& argument : arguments) {
      if (argument.is_written) argument.owner->mark_written_on(device_);
    }
  }

  const Memory& memory_of(const Address& address) const {
    return *memories_[script_.owners[address.slot]];
  }

  /// Waits for the first so many of the main stream's slots.
  std::vector<std::int64_t> read_slots(std::int64_t count) {
    std::vector<std::int64_t> slots(static_cast<std::size_t>(count));
    device_.download(std::as_writable_bytes(std::span(slots)), table_,
                     script_.first_slot * kWordBytes);
    return slots;
  }

  void report_failure() {
    const std::vector<std::int64_t> status = read_slots(kStatusSlots);
    if (status[kHaltedSlot] != kFailed) return;
    const schedule::Step& step =
        loaded_.program.steps[static_cast<std::size_t>(status[kFailedStepSlot])];
    runtime::fail_index(status[kBadIndexSlot], schedule::check_of(step));
  }

  /// Streams count from 1 within a `Fork`, and 0 is the main one.
  void queue(const Commands& commands, int stream) {
    for (const Command& command : commands) {
      std::visit([&](const auto& action) { this->queue(action, stream); }, command.action);
    }
  }

  void launch(const Dispatch& dispatch, int stream, const Device::Session& session) {
    const bool takes_buffers = device_.traits().dialect == source::Dialect::opencl;
    parameters_ = {{&table_}, {nullptr, script_.first_slot + stream * script_.slots}};
    for (const Address& array : dispatch.arrays) {
      if (takes_buffers) parameters_.push_back({&memory_of(array)});
      parameters_.push_back({nullptr, table_slot(array.slot)});
      parameters_.push_back({nullptr, array.offset});
    }
    for (const std::int64_t number : dispatch.numbers) parameters_.push_back({nullptr, number});
    constexpr auto kControls = static_cast<std::size_t>(Control::count);
    session->launch(
        dispatch.function < kControls ? loaded_.control->function(dispatch.function)
                                      : loaded_.kernels->function(dispatch.function - kControls),
        dispatch.groups, dispatch.threads, parameters_, stopwatch_ == nullptr ? stream : 0);
  }

  void queue(const Work& work, int stream) {
    const Device::Session session(device_);
    // A step that the device will skip is not a call.
    const bool is_timed = stopwatch_ != nullptr && read_slots(1)[kHaltedSlot] == 0;
    if (is_timed) stopwatch_->start();
    for (const Dispatch& dispatch : work.dispatches) launch(dispatch, stream, session);
    if (work.product) session->multiply(*work.product, *memories_[Program::kArenaSlot]);
    copied_bytes_ += work.copied_bytes;
    if (!is_timed) return;
    device_.wait();
    stopwatch_->stop(work.step);
  }

  void queue(const Repeat& repeat, int stream) {
    runtime::LoopPoll poll(repeat.interruptible && may_wait_);
    for (std::int64_t done = 0; done < repeat.count; ++done) {
      if (may_wait_ && is_time_to_look(repeat, done) && read_slots(1)[kHaltedSlot] != 0) return;
      poll.before_step(done);
      queue(repeat.body, stream);
    }
  }

  void queue(const Fork& fork, int /*stream*/) {
    const Device::Session session(device_);
    const bool could_wait = std::exchange(may_wait_, false);
    // Timed steps all run on the main stream.
    const int streams = stopwatch_ == nullptr ? fork.streams : 0;
    session->fork(streams);
    try {
      for (std::int64_t turn = 0; turn < fork.count; ++turn) {
        queue(fork.body, 1 + static_cast<int>(turn % fork.streams));
      }
    } catch (...) {
      device_.attempt([&](const Device::Session& same) { same->join(streams); });
      throw;
    }
    session->join(streams);
    may_wait_ = could_wait;
  }

  /// It is recorded the second time that it runs, so a program that runs once pays nothing for
  /// that.
  void queue(const Replay& replay, int stream) {
    std::vector<Recording>& known = instance_.recordings_[replay.number];
    const std::int64_t arena = script_.has_products ? memories_[Program::kArenaSlot]->base : 0;
    const auto found = std::ranges::find(known, arena, &Recording::arena);
    const bool is_repeated = found != known.end();
    if (!is_repeated && known.size() == kMostArenas) {
      instance_.discard(known.front());
      known.erase(known.begin());
    }
    Recording& recording = is_repeated ? *found : known.emplace_back(Recording{.arena = arena});
    if (is_repeated && recording.handle == nullptr && stopwatch_ == nullptr) {
      const std::int64_t copied = std::exchange(copied_bytes_, 0);
      const bool could_wait = std::exchange(may_wait_, false);
      recording.handle = Device::Session(device_)->record([&] { queue(replay.body, stream); });
      may_wait_ = could_wait;
      recording.copied_bytes = std::exchange(copied_bytes_, copied);
    }
    if (recording.handle == nullptr || stopwatch_ != nullptr) {
      queue(replay.body, stream);
      return;
    }
    Device::Session(device_)->replay(recording.handle);
    copied_bytes_ += recording.copied_bytes;
  }

  void queue(const Refuel& refuel, int stream) {
    Work work = refuel.work;
    for (runtime::LoopPoll poll;; work.dispatches[0].numbers.back() *= 4) {
      queue(work, stream);
      const std::vector<std::int64_t> status = read_slots(kStatusSlots);
      if (status[kHaltedSlot] != kFailed || status[kFailedStepSlot] != source::kOutOfFuel) return;
      const std::array<std::int64_t, 1> running = {0};
      device_.upload(table_, script_.first_slot * kWordBytes, std::as_bytes(std::span(running)));
      if (poll.is_active()) poll.steps_to_next_poll();
    }
  }

  void queue(const Show& show, int /*stream*/) {
    const auto& [observation, addresses, shapes, routine, results] =
        std::get<schedule::Observe>(loaded_.program.steps[show.step]);
    const std::vector<std::int64_t> slots = read_slots(script_.slots);
    if (slots[kHaltedSlot] != 0) return;
    if (stopwatch_ != nullptr) stopwatch_->start();
    std::vector<graph::HostArray> arrays = shapes;
    std::vector<runtime::Buffer> copies;
    for (std::size_t at = 0; at < arrays.size(); ++at) {
      const Reach reach = reach_of(arrays[at].shape, arrays[at].strides, arrays[at].dtype);
      const Memory& memory = memory_of(addresses[at]);
      const std::int64_t first = slots[static_cast<std::size_t>(table_slot(addresses[at].slot))] +
                                 addresses[at].offset - memory.base;
      std::byte* copy = copies.emplace_back(reach.bytes).data();
      device_.download({copy, static_cast<std::size_t>(reach.bytes)}, memory, first - reach.before);
      copied_bytes_ += reach.bytes;
      arrays[at].first = copy + reach.before;
    }
    observation.observer(observation.text, arrays);
    if (stopwatch_ != nullptr) stopwatch_->stop(show.step);
  }

  Instance& instance_;
  const Loaded& loaded_;
  const Script& script_;
  Device& device_;
  const Memory& table_;
  runtime::Stopwatch* stopwatch_;
  /// By slot, for those that own memory.
  std::vector<const Memory*> memories_;
  std::deque<Block> blocks_;
  std::vector<Parameter> parameters_;
  std::int64_t copied_bytes_ = 0;
  /// Not while streams are forked, or a recording is made.
  bool may_wait_ = true;
};

Instance::Instance(const Loaded& loaded)
    : loaded_(loaded),
      table_(
          loaded.device,
          (loaded.script.first_fixed_word() + std::ssize(loaded.script.fixed_words)) * kWordBytes),
      recordings_(loaded.script.replays) {
  loaded.device.upload(table_.memory(), loaded.script.first_fixed_word() * kWordBytes,
                       std::as_bytes(std::span(loaded.script.fixed_words)));
}

Instance::~Instance() {
  for (const std::vector<Recording>& known : recordings_) {
    for (const Recording& recording : known) discard(recording);
  }
}

void Instance::discard(const Recording& recording) const {
  if (recording.handle == nullptr) return;
  loaded_.device.retire([handle = recording.handle](Driver& driver) { driver.discard(handle); });
}

void Instance::run(std::span<const runtime::Argument> arguments, runtime::Stopwatch* stopwatch) {
  Run(*this, stopwatch).run(arguments);
}

}  // namespace jiffy::gpu
