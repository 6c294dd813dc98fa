#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "schedule/builder.hpp"
#include "schedule/memory/storage.hpp"

namespace jiffy::schedule {

/// Decides where a loop's carries lie. One is kept in its result's place, unless it has another
/// layout. A large one that the body cannot overwrite where it lies *alternates* between two
/// places, so that no turn copies it.
class Carries {
 public:
  /// `results` has the place of each of the loop's results that is used.
  Carries(const graph::Graph& body, const graph::Scan& loop, std::span<const Location> results,
          Builder& builder);

  /// The body's, as far as the carries go, if none alternates.
  Boundary boundary() const;

  /// These four append steps, in this order. The middle two go in the loop.
  void enter(std::span<const Location> inputs, const Storage& body_storage);
  void begin_turn(Boundary& boundary);
  void end_turn();
  void leave();

 private:
  struct Carry {
    Shape shape;
    DType dtype;
    Location result;
    Location place;
    /// If it alternates: the distance to its other place, in elements.
    std::int64_t apart = 0;
  };

  /// Where an alternating carry's value lies, with side 0; or its next one, with side 1.
  Location place_on(const Carry& carry, std::int64_t side);

  graph::Scan loop_;
  Builder& builder_;
  std::vector<Carry> carries_;
  /// Two int64s, which say which place is on each side.
  std::optional<Location> sides_;
};

}  // namespace jiffy::schedule
