#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <vector>

#include "jiffy/base/shape.hpp"

namespace jiffy {

struct ProfileOptions {
  /// How many times to run the program, after once to warm it up. At most a million.
  std::int64_t samples = 100;
};

/// Where a program's time goes.
struct Profile {
  /// Which side of a derivative some work is on. An optimiser's update is on neither, unless it is
  /// fused with its gradient. In a program without a derivative, everything is forward.
  enum class Direction : std::uint8_t { forward, backward, both, neither };

  /// One kernel's launch, or some other step that moves or computes values.
  struct Instruction {
    struct Operation {
      std::string name;
      /// How many times one call of the instruction computes it.
      std::int64_t count = 0;
    };

    /// "contraction", "reduction", "elementwise", "copy", "index", "sort", "print" or "loop".
    std::string kind = {};
    Direction direction = Direction::forward;
    /// Those that are fused in it.
    std::vector<Operation> operations = {};
    /// Of the values that it is making.
    std::vector<Shape> shapes = {};
    /// Buffers, by name: "arg0", "out0", "tmp0", or "const".
    std::vector<std::string> reads = {};
    std::vector<std::string> writes = {};
    /// The labelled values that it puts in memory, and those that it only computes on its way.
    std::vector<std::string> stored_labels = {};
    std::vector<std::string> inlined_labels = {};
    /// For one call. A function such as `exp` is one operation, and an element moves only once.
    std::int64_t flops = 0;
    std::int64_t bytes = 0;

    /// For one sample, which in a loop makes many calls. The time is the median over the samples.
    double calls = 0;
    double seconds = 0;

    double gflops_per_second() const;
    double gigabytes_per_second() const;
  };

  /// The instructions of one kind and direction.
  struct Total {
    std::string kind;
    Direction direction = Direction::forward;
    std::size_t instructions = 0;
    double seconds = 0;
  };
  /// One call of an instruction.
  struct Event {
    std::size_t instruction = 0;
    /// From the start of the first sample.
    double start = 0;
    double seconds = 0;
  };

  std::string backend = {};
  std::int64_t samples = 0;
  std::vector<Instruction> instructions = {};
  /// The arguments, results and temporaries that the instructions use, and the memory that they
  /// take. Temporaries share theirs.
  std::size_t buffer_count = 0;
  std::int64_t buffer_bytes = 0;
  /// The first 100,000.
  std::vector<Event> events = {};

  /// Of one sample.
  double seconds() const;
  /// The longest first.
  std::vector<Total> totals() const;
};

std::string to_string(Profile::Direction direction);

/// A row for each instruction, marked `*` if it takes longer than their mean; and then the totals.
std::string to_string(const Profile& profile);
std::ostream& operator<<(std::ostream& out, const Profile& profile);

/// The events, as JSON for `chrome://tracing` or Perfetto.
std::string to_chrome_trace(const Profile& profile);

}  // namespace jiffy
