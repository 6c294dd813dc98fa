#pragma once

#include <cstdint>
#include <string>

#include "backend/source/nest.hpp"

namespace jiffy::source {

/// A `Nest` for one of a GPU's threads, which works at a single position along each axis.
class GridNest : public Nest {
 public:
  GridNest(const kernel::Kernel& kernel, Routines& routines, Writer& out);

  /// Unsigned, and of 32 bits where those do: a GPU takes far longer to divide 64.
  const char* counter_type() const { return is_small_ ? "uint32_t" : "uint64_t"; }

  /// Leaves if the program has halted, and else names the accesses.
  void begin();
  /// Prints the position along each of these axes, from one that counts through them all.
  void locate(AxisSet axes, const std::string& position);

  /// Prints a loop from `from` up to `to`, whose body adds to the totals of a level.
  using Loop = std::function<void(const std::string& from, const std::string& to, int level)>;
  /// Declares the totals of a level, or adds them to those of the level before.
  using AtLevel = std::function<void(int level)>;
  struct Sum {
    const kernel::Pass& pass;
    /// How many terms one turn of the loop covers, and how many of them one total takes.
    std::int64_t step;
    std::int64_t terms_per_step;
    AtLevel start;
    Loop loop;
    AtLevel merge;
  };
  /// Covers at most `steps` turns, in blocks of blocks if they are many.
  void sum_in_blocks(const Sum& sum, const std::string& from, const std::string& to,
                     std::int64_t steps, int level = 0);

 private:
  const kernel::Kernel& kernel_;
  Writer& out_;
  bool is_small_;
};

}  // namespace jiffy::source
