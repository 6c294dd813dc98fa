#include "backend/native/registers.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "base/fail.hpp"

namespace jiffy::native {
namespace {

/// No instruction needs more than four registers at once.
constexpr int kMostAtOnce = 4;

constexpr unsigned bit(int reg) { return 1U << reg; }

template <class Function>
void for_each_register(unsigned set, Function function) {
  for (; set != 0; set &= set - 1) function(std::countr_zero(set));
}

}  // namespace

Registers::Registers(const Code& code, int count, Mover& mover)
    : code_(code),
      mover_(mover),
      count_(count),
      states_(code.values.size()),
      all_(~0U >> (kMaxCount - count)) {
  for (Value value = 0; value < states_.size(); ++value) {
    states_[value].saved = code.values[value].constant >= 0;
  }
  SmallVector<const VectorLoop*, 8> loops;
  for (std::uint32_t at = 0; at < code.instructions.size(); ++at) {
    const VectorInstruction& instruction = code.instructions[at];
    const auto use = [&](State& state) {
      state.last_use = at;
      if (state.needed_until > at) return;
      const auto* loop = std::ranges::find_if(
          loops, [&](const VectorLoop* each) { return each->begin >= state.defined; });
      state.needed_until = loop == loops.end() ? at : static_cast<std::uint32_t>((*loop)->end + 1);
    };
    for (const Value operand : instruction.operands) {
      if (operand != kNoValue) use(states_[operand]);
    }
    if (instruction.result != kNoValue) {
      State& state = states_[instruction.result];
      if (!std::exchange(state.seen, true)) state.defined = at;
      state.last_write = at;
      use(state);
    } else if (instruction.op >= VectorOp::loop_begin && code.loop_of(instruction).repeats()) {
      instruction.op == VectorOp::loop_begin ? loops.push_back(&code.loop_of(instruction))
                                             : loops.pop_back();
    }
  }
}

bool Registers::is_outer(Value value) const {
  return !regions_.empty() && states_[value].defined <= regions_.back().loop->begin;
}

bool Registers::is_finished(Value value, std::size_t position) const {
  const State& state = states_[value];
  return state.last_use <= position_ && (state.saved || state.needed_until <= position);
}

int Registers::lock(int reg) {
  locked_ |= bit(reg);
  return reg;
}

void Registers::bind(int reg, Value value) {
  holders_[static_cast<std::size_t>(reg)] = value;
  states_[value].reg = static_cast<std::int16_t>(reg);
  occupied_ |= bit(reg);
}

void Registers::save(Value value) {
  State& state = states_[value];
  if (std::exchange(state.saved, true)) return;
  if (state.slot < 0) {
    state.slot = free_slots_.empty() ? slot_count_++ : free_slots_.back();
    if (!free_slots_.empty()) free_slots_.pop_back();
  }
  mover_.spill(value, state.reg);
}

void Registers::drop(int reg) {
  states_[holders_[static_cast<std::size_t>(reg)]].reg = -1;
  occupied_ &= ~bit(reg);
}

int Registers::take_register() {
  const unsigned free = all_ & ~occupied_ & ~locked_;
  if (free != 0) return lock(std::countr_zero(free));
  int victim = -1;
  std::pair<bool, std::uint32_t> best;
  for_each_register(all_ & ~locked_ & ~pinned_, [&](int reg) {
    const State& state = states_[holders_[static_cast<std::size_t>(reg)]];
    const std::pair merit(state.saved, state.last_use);
    if (victim < 0 || merit > best) std::tie(victim, best) = std::pair(reg, merit);
  });
  JIFFY_ENSURE(victim >= 0);
  save(holders_[static_cast<std::size_t>(victim)]);
  drop(victim);
  return lock(victim);
}

std::optional<int> Registers::find(Value value) {
  if (states_[value].reg < 0) return std::nullopt;
  return lock(states_[value].reg);
}

int Registers::read(Value value) {
  if (const auto reg = find(value)) return *reg;
  const int reg = take_register();
  mover_.reload(reg, value);
  bind(reg, value);
  return reg;
}

bool Registers::is_expendable(Value value) const {
  const State& state = states_[value];
  if (state.reg < 0) return false;
  // An accumulator is updated where it is, so it is the only choice once it has a register.
  if (states_[result()].reg >= 0) return value == result();
  return is_finished(value, position_) && (pinned_ & bit(state.reg)) == 0;
}

int Registers::write_over(Value operand) {
  const int reg = states_[operand].reg;
  drop(reg);
  bind(reg, result());
  return lock(reg);
}

int Registers::write() {
  if (const auto reg = find(result())) return *reg;
  for (const Value operand : code_.instructions[position_].operands) {
    if (operand != kNoValue && is_expendable(operand)) return write_over(operand);
  }
  return write_fresh();
}

int Registers::scratch() { return take_register(); }

int Registers::write_fresh() {
  JIFFY_ENSURE(states_[result()].reg < 0);
  const int reg = take_register();
  bind(reg, result());
  return reg;
}

void Registers::end() {
  const Value written = result();
  if (written != kNoValue) {
    states_[written].saved = false;
    // The loop's next turn will look for it at home.
    if (is_outer(written) && regions_.back().loop->repeats() &&
        (pinned_ & bit(states_[written].reg)) == 0) {
      save(written);
    }
  }
  release_operands();
  if (slot_count_ == 0) return;
  for (const Value operand : code_.instructions[position_].operands) {
    if (operand == kNoValue) continue;
    State& state = states_[operand];
    if (state.slot >= 0 && state.needed_until == position_)
      free_slots_.push_back(std::exchange(state.slot, -1));
  }
}

void Registers::release_operands() {
  for_each_register(locked_ & occupied_ & ~pinned_, [&](int reg) {
    if (is_finished(holders_[static_cast<std::size_t>(reg)], position_)) drop(reg);
  });
  locked_ = 0;
}

int Registers::peak_pressure(const VectorLoop& loop) const {
  int live = 0;
  int peak = 0;
  for (std::size_t at = loop.begin + 1; at < loop.end; ++at) {
    const VectorInstruction& instruction = code_.instructions[at];
    const int scratch = code_.moves_in_pieces(instruction) ? 1 : 0;
    peak = std::max(peak, live + scratch);
    const auto& operands = instruction.operands;
    for (const auto* operand = operands.begin(); operand != operands.end() && *operand != kNoValue;
         ++operand) {
      const State& state = states_[*operand];
      const bool is_repeat = std::find(operands.begin(), operand, *operand) != operand;
      if (state.defined > loop.begin && state.last_use == at && !is_repeat) --live;
    }
    if (instruction.result != kNoValue && states_[instruction.result].defined == at) ++live;
    peak = std::max(peak, live + scratch);
  }
  return peak;
}

SmallVector<Value, Registers::kMaxCount> Registers::choose_pinned(const VectorLoop& loop) {
  SmallVector<Value, 32> candidates;
  const auto count = [&](Value value, int merit) {
    if (value == kNoValue || states_[value].defined > loop.begin) return;
    if (states_[value].merit == 0) candidates.push_back(value);
    states_[value].merit += merit;
  };
  for (std::size_t at = loop.begin + 1; at < loop.end; ++at) {
    count(code_.instructions[at].result, 1000);
    for (const Value operand : code_.instructions[at].operands) count(operand, 1);
  }
  int room = count_ - peak_pressure(loop);
  if (std::ssize(candidates) > room) --room;  // To reload the others into.
  std::ranges::sort(candidates, {},
                    [&](Value value) { return std::pair(-states_[value].merit, value); });
  SmallVector<Value, kMaxCount> pinned;
  for (const Value value : candidates) {
    states_[value].merit = 0;
    if (std::ssize(pinned) < std::min(room, count_ - kMostAtOnce)) pinned.push_back(value);
  }
  return pinned;
}

void Registers::enter_loop(const VectorLoop& loop) {
  if (loop.repeats()) {
    SmallVector<Value, kMaxCount> pinned;
    if (loop.keeps_registers) pinned = choose_pinned(loop);
    for (const Value value : pinned) find(value);
    evict_all();
    for (const Value value : pinned) {
      read(value);
      // An earlier turn may have written it.
      if (states_[value].last_write > loop.begin) states_[value].saved = false;
    }
    pinned_ = std::exchange(locked_, 0);
  }
  Region region{&loop, occupied_, 0, holders_};
  for_each_register(occupied_, [&](int reg) {
    if (states_[holders_[static_cast<std::size_t>(reg)]].saved) region.saved |= bit(reg);
  });
  regions_.push_back(region);
}

void Registers::leave_loop() {
  const Region region = regions_.back();
  regions_.pop_back();
  const auto is_needed = [&](Value value) { return states_[value].needed_until > position_; };
  for_each_register(occupied_, [&](int reg) {
    const Value value = holders_[static_cast<std::size_t>(reg)];
    if ((region.occupied & bit(reg)) != 0 && region.holders[static_cast<std::size_t>(reg)] == value)
      return;
    if (is_needed(value)) save(value);
    drop(reg);
  });
  if (region.loop->repeats()) pinned_ = 0;
  for_each_register(region.occupied, [&](int reg) {
    const Value value = region.holders[static_cast<std::size_t>(reg)];
    if ((occupied_ & bit(reg)) == 0) {
      if (!is_needed(value)) return;
      mover_.reload(reg, value);
      bind(reg, value);
    }
    if ((region.saved & bit(reg)) == 0) states_[value].saved = false;
    if (region.loop->repeats() && is_finished(value, position_ + 1)) drop(reg);
  });
}

void Registers::evict_all() {
  for_each_register(occupied_ & ~locked_, [&](int reg) {
    save(holders_[static_cast<std::size_t>(reg)]);
    drop(reg);
  });
}

}  // namespace jiffy::native
