#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "captures.hpp"
#include "changes.hpp"
#include "jiffy/transform/jit.hpp"

namespace jiffy::python {

/// What a call must know of its program. All of it is used under the GIL.
struct Plan {
  Changes changes;
  Structure result = {};
  std::size_t result_count = 0;
  /// Each leaf of the result that is one of the arguments' containers, and that one's node.
  std::vector<std::pair<std::size_t, std::size_t>> returned_arguments = {};
  /// The changed leaves that are not state, which come first among the results.
  std::vector<std::size_t> returned_changes = {};
  /// The leaves that the program needs to be NumPy's arrays, or not to be.
  std::vector<std::pair<std::size_t, bool>> arrays = {};
  /// A program that is only looked at has none.
  mutable std::optional<Captures> captures = {};
  /// Whether its last run was too short to be worth releasing the GIL.
  mutable bool is_quick = false;
};

/// One call's arguments. Between calls it is empty, and keeps its memory.
struct CallArguments {
  Flattened flat;
  Tensors tensors;
};

/// The programs of one jitted function.
class Programs {
 public:
  Programs(const Options& options, StaticArguments statics)
      : cache_(detail::make_jit_cache(options)), statics_(std::move(statics)) {}

  detail::JitCache& cache() const { return *cache_; }
  const StaticArguments& statics() const { return statics_; }

  /// A number that stands for a structure in a program's key, and never for another.
  std::uint64_t number_of(const Structure& structure);

  /// A call takes these, and gives them back. One that overlaps it finds none.
  std::unique_ptr<CallArguments> spare;

  /// The cache will own it.
  std::shared_ptr<Plan> make_plan(Plan plan);
  /// Those that have not expired, from the oldest.
  std::vector<std::shared_ptr<const Plan>> plans() const;

  /// For the garbage collector.
  int traverse(visitproc visit, void* arg) const;

 private:
  static constexpr std::size_t kMaxStructures = 128;

  std::shared_ptr<detail::JitCache> cache_;
  StaticArguments statics_;
  std::vector<std::pair<Held<Structure>, std::uint64_t>> known_;
  std::uint64_t next_number_ = 0;
  std::vector<std::weak_ptr<const Plan>> plans_;
};

}  // namespace jiffy::python
