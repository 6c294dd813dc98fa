#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/hash.hpp"
#include "schedule/loops/procedure_builder.hpp"
#include "schedule/program.hpp"

// Memory, as a procedure sees it while it is written. A *cell* is one element of a buffer.
//
// A buffer is *held* if the procedure writes it, and reaches it only by its own instructions at
// fixed places. Its cells are then names for elements of values: a copy renames them, and the ones
// that outlast a turn or a branch become variables. They are loaded before the procedure's loop and
// stored after it. Any other buffer is stored to at once, and the last stores are remembered.
//
// A loop's variables take the form in which its body reads them, as scalars or as vectors.

namespace jiffy::schedule {

/// Where an element lies.
struct Place {
  std::size_t buffer = 0;
  kernel::ValueId pointer = 0;
  std::int64_t offset = 0;

  Place operator+(std::int64_t bytes) const { return {buffer, pointer, offset + bytes}; }
  auto operator<=>(const Place&) const = default;
};

/// Evenly spaced elements, no more than fill a vector.
struct Run {
  Place first;
  DType dtype = int64;
  int count = 1;
  /// In bytes.
  std::int64_t stride = 0;

  Place operator[](std::size_t at) const { return first + static_cast<std::int64_t>(at) * stride; }
};

/// How a procedure's steps use a buffer.
struct BufferUses {
  /// By a kernel that is launched, by the runtime, or at a run-time index.
  bool needs_memory = false;
  /// Whether nothing reads it once the procedure has ended.
  bool ends_with_procedure = false;
  /// Its first and last step in the whole program. An argument outlasts them all.
  std::size_t first = 0;
  std::size_t last = 0;
  /// The steps that write it, in order.
  std::vector<std::size_t> writes = {};
};

class Cells {
 public:
  using Element = ProcedureBuilder::Element;
  using Elements = ProcedureBuilder::Elements;
  using ValueId = kernel::ValueId;

  Cells(const Program& program, std::unordered_map<std::size_t, BufferUses> uses,
        ProcedureBuilder& builder);

  /// The element of a value that a cell holds, if it is not simply in memory or in a variable that
  /// has yet to take a form.
  std::optional<Element> peek(const Place& place) const;
  /// These elements may only be written, or given to `pack`.
  Elements read(const Run& run);
  ValueId pack(Elements elements);
  ValueId load(const Run& run);
  /// The elements that some int64 indices, which are in range, count to from a place.
  ValueId gather(const Run& run, ValueId indices);
  void write(const Run& run, const Elements& elements);
  void store(const Run& run, ValueId value) { write(run, builder_.elements_of(value, run.count)); }
  /// Says that something else has written to a buffer.
  void forget(std::size_t buffer);

  /// Opens a region for a range of steps, whose first is its own.
  void begin(std::size_t first_step, std::size_t last_step, std::int64_t turns, ValueId guard);
  void end(ValueId guard);
  /// Stores what outlasts the procedure.
  void finish();

 private:
  struct Buffer {
    BufferUses uses;
    /// It changes with every write.
    Bits version = 0;
    /// It changes with every write that may overlap the remembered ones unseen.
    Bits epoch = 0;
    ValueId last_pointer = ProcedureBuilder::kNone;

    bool is_held() const { return !uses.needs_memory && !uses.writes.empty(); }
  };

  struct Content {
    Element element;
    DType dtype = int64;
    Bits epoch = 0;
  };

  struct Hash {
    std::size_t operator()(const Place& place) const {
      return mix(mix(place.buffer, place.pointer), place.offset);
    }
  };
  using Contents = std::unordered_map<Place, Content, Hash>;
  using Places = std::vector<Place>;

  struct Variable {
    ValueId value;
    Places places;
    DType dtype;
  };

  struct Region {
    std::size_t first_step = 0;
    std::size_t last_step = 0;
    bool repeats = false;
    bool is_ending = false;
    /// The held cells that it has written.
    Contents written = {};
    /// Placeholders, for what cells hold as a turn starts.
    Contents starts = {};
    std::vector<Variable> variables = {};
    std::map<Places, ValueId> by_places = {};
    /// For each cell in a variable, its element of the first one.
    Contents carried = {};
  };

  /// What a placeholder stands for.
  struct Start {
    Place place;
    DType dtype;
  };

  static bool is_written_in(const Buffer& buffer, const Region& region);
  static bool is_local_to(const Buffer& buffer, const Region& region);
  static bool is_carried_by(const Buffer& buffer, const Region& region);
  bool is_placeholder(const Element& element) const;
  /// Whether it costs nothing to take it as part of any vector.
  bool is_loose(const Element& element) const;
  void forget_written_in(const Region& region);

  ValueId load_from_memory(const Run& run, ValueId indices = ProcedureBuilder::kNone);
  void store_to_memory(const Run& run, const Elements& elements);
  Element held_element(const Place& place, DType dtype, std::size_t depth);
  ValueId held_value(const Places& places, DType dtype, std::size_t depth);
  ValueId variable_for(const Places& places, DType dtype, std::size_t depth);
  /// The cells that are still wanted of those written, in groups that suit a vector each.
  template <class IsWanted, class Action>
  void for_each_group(const Contents& written, IsWanted is_wanted, Action action);

  const Program& program_;
  ProcedureBuilder& builder_;
  std::unordered_map<std::size_t, Buffer> buffers_;
  /// The last stores to buffers that are not held.
  Contents remembered_;
  /// By depth.
  std::vector<Region> regions_ = std::vector<Region>(1);
  std::vector<Start> starts_;
};

}  // namespace jiffy::schedule
