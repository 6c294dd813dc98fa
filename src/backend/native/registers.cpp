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
  for (std::uint32_t at = 0; at < code.instructions.size(); ++at) {
    const VectorInstruction& instruction = code.instructions[at];
    for (const Value operand : instruction.operands) {
      if (operand != kNoValue) states_[operand].last_use = at;
    }
    if (instruction.result == kNoValue) continue;
    State& state = states_[instruction.result];
    if (!std::exchange(state.seen, true)) state.defined = at;
    state.last_use = at;
  }
}

bool Registers::is_outer(Value value) const {
  return !loops_.empty() && states_[value].defined <= loops_.back();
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
  if (state.slot < 0) state.slot = slot_count_++;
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
  return state.last_use == position_ && (pinned_ & bit(state.reg)) == 0;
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
    if (is_outer(written) && (pinned_ & bit(states_[written].reg)) == 0) save(written);
  }
  release_operands();
}

void Registers::release_operands() {
  for_each_register(locked_ & occupied_ & ~pinned_, [&](int reg) {
    if (states_[holders_[static_cast<std::size_t>(reg)]].last_use <= position_) drop(reg);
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

SmallVector<Value, Registers::kMaxCount> Registers::choose_pinned(const VectorLoop& loop) const {
  struct Candidate {
    Value value;
    int merit;
  };
  SmallVector<Candidate, 32> candidates;
  const auto count = [&](Value value, int merit) {
    if (value == kNoValue || states_[value].defined > loop.begin) return;
    auto* known = std::ranges::find(candidates, value, &Candidate::value);
    if (known == candidates.end()) {
      candidates.push_back({value, merit});
    } else {
      known->merit += merit;
    }
  };
  for (std::size_t at = loop.begin + 1; at < loop.end; ++at) {
    count(code_.instructions[at].result, 1000);
    for (const Value operand : code_.instructions[at].operands) count(operand, 1);
  }
  int room = count_ - peak_pressure(loop);
  if (std::ssize(candidates) > room) --room;  // To reload the others into.
  std::ranges::sort(candidates, {}, [](const Candidate& candidate) {
    return std::pair(-candidate.merit, candidate.value);
  });
  SmallVector<Value, kMaxCount> pinned;
  for (const Candidate& candidate : candidates) {
    if (std::ssize(pinned) < std::min(room, count_ - kMostAtOnce))
      pinned.push_back(candidate.value);
  }
  return pinned;
}

void Registers::enter_loop(const VectorLoop& loop) {
  SmallVector<Value, kMaxCount> pinned;
  if (loop.is_innermost) pinned = choose_pinned(loop);
  for (const Value value : pinned) find(value);
  evict_all();
  for (const Value value : pinned) read(value);
  pinned_ = std::exchange(locked_, 0);
  loops_.push_back(loop.begin);
}

void Registers::leave_loop() {
  loops_.pop_back();
  for_each_register(std::exchange(pinned_, 0), [&](int reg) {
    const Value value = holders_[static_cast<std::size_t>(reg)];
    if (is_outer(value)) save(value);
    if (states_[value].last_use <= position_) drop(reg);
  });
}

void Registers::evict_all() {
  for_each_register(occupied_ & ~locked_, [&](int reg) {
    save(holders_[static_cast<std::size_t>(reg)]);
    drop(reg);
  });
}

}  // namespace jiffy::native
