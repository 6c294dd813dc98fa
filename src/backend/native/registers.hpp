#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/native/vector_code.hpp"

namespace jiffy::native {

/// Allocates vector registers while an encoder walks the code once.
///
/// Every value has a *home* in memory: the constant pool, or a stack slot once it is spilled. When
/// registers run out, the value that is needed until latest goes home. At the head of a loop every
/// value goes home, except that an innermost loop *pins* as many of the outer values that it uses
/// as fit beside its own, accumulators first. A branch starts with the registers as they are. At
/// the end of either, they are put back as they were at its start, so all paths agree.
class Registers {
 public:
  static constexpr int kMaxCount = 32;

  /// How the encoder moves values to and from their homes.
  class Mover {
   public:
    virtual void reload(int reg, Value value) = 0;
    virtual void spill(Value value, int reg) = 0;

   protected:
    ~Mover() = default;
  };

  Registers(const Code& code, int count, Mover& mover);

  /// Bracket each instruction. Registers named in between stay put until `end`.
  void begin(std::size_t position) { position_ = position; }
  void end();

  int read(Value value);
  /// The value's register if it is in one. Otherwise the instruction may use its home.
  std::optional<int> find(Value value);
  /// Whether the result may overwrite this operand, which is in a register.
  bool is_expendable(Value value) const;
  /// The result's register, which may be that of an operand that is not needed again.
  int write();
  /// Gives the result an expendable operand's register.
  int write_over(Value operand);
  /// A register that is no operand's, for this instruction alone, or for its result.
  int scratch();
  int write_fresh();

  void enter_loop(const VectorLoop& loop);
  /// Comes before the jump to the loop's head.
  void leave_loop();
  /// Lets go of the registers named so far, before the instruction's end.
  void release_operands();
  /// Sends every value home, but those that the instruction has named.
  void evict_all();

  /// Whether a new value would get one of the first few registers, if its operands all have them.
  bool has_free_below(int limit) const {
    return (~occupied_ & ~locked_ & ((1U << limit) - 1)) != 0;
  }
  /// The position of the last instruction that uses it.
  std::size_t last_use(Value value) const { return states_[value].last_use; }
  int count() const { return count_; }
  /// The place of a spilled value's home among the slots.
  int slot_of(Value value) const { return states_[value].slot; }
  int slot_count() const { return slot_count_; }

 private:
  struct State {
    std::uint32_t defined = 0;
    std::uint32_t last_write = 0;
    std::uint32_t last_use = 0;
    /// Its last use, or just after a loop that uses it on every turn.
    std::uint32_t needed_until = 0;
    std::int32_t slot = -1;
    /// How much it deserves to be pinned, while that is worked out.
    std::int32_t merit = 0;
    std::int16_t reg = -1;
    /// Its home holds its current value.
    bool saved = false;
    bool seen = false;
  };

  /// An open loop or branch, and the registers at its start.
  struct Region {
    const VectorLoop* loop;
    unsigned occupied;
    /// Those whose values were also at home.
    unsigned saved;
    std::array<Value, kMaxCount> holders;
  };

  Value result() const { return code_.instructions[position_].result; }
  bool is_outer(Value value) const;
  /// Whether its register may be given up without a store, once this position is reached.
  bool is_finished(Value value, std::size_t position) const;
  int lock(int reg);
  void bind(int reg, Value value);
  void save(Value value);
  void drop(int reg);
  int take_register();
  int peak_pressure(const VectorLoop& loop) const;
  SmallVector<Value, kMaxCount> choose_pinned(const VectorLoop& loop);

  const Code& code_;
  Mover& mover_;
  int count_;
  std::vector<State> states_;
  std::array<Value, kMaxCount> holders_{};
  /// Registers, one bit each.
  unsigned all_;
  unsigned occupied_ = 0;
  unsigned locked_ = 0;
  unsigned pinned_ = 0;
  SmallVector<Region, 4> regions_;
  SmallVector<std::int32_t, 16> free_slots_;
  std::size_t position_ = 0;
  int slot_count_ = 0;
};

}  // namespace jiffy::native
