#include "backend/source/function.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "backend/source/nest.hpp"
#include "kernel/passes.hpp"

namespace jiffy::source {
namespace {

using graph::Fn;
using kernel::Instruction;
using kernel::Kernel;
using kernel::Kind;
using kernel::ValueId;

class FunctionPrinter {
 public:
  FunctionPrinter(const Kernel& kernel, Routines& routines, Writer& out)
      : kernel_(kernel),
        out_(out),
        nest_(kernel, routines, out),
        plan_(kernel::plan_of(kernel, nest_.variation())),
        reduced_(kernel.reduced_axes()),
        parallel_axes_(kernel.axes.size() - static_cast<std::size_t>(std::popcount(reduced_))) {}

  void run() {
    std::vector<ValueId> all = nest_.inputs_of(plan_.point_stores);
    for (const kernel::Pass& pass : plan_.passes) {
      const std::vector<ValueId> inputs = nest_.inputs_of(pass);
      all.insert(all.end(), inputs.begin(), inputs.end());
    }
    nest_.compute(all, 0);
    parallel_loops(0);
  }

 private:
  /// Prints the loop over an axis's whole tiles, and then its ragged end.
  void cut(std::size_t axis, const Nest::Body& whole_tiles, const Nest::Body& tile) {
    const std::int64_t extent = kernel_.axes[axis].extent;
    const std::int64_t span = nest_.span(axis);
    const Nest::Piece first{"", span};
    nest_.piece(axis) = first;
    if (extent == span) {
      tile();
      return;
    }
    nest_.piece(axis).start = text("i{}", axis);
    whole_tiles();
    nest_.piece(axis) = {std::to_string(whole_extent(axis)), extent % span};
    if (extent % span != 0) nest_.scope("", tile);
    nest_.piece(axis) = first;
  }

  std::int64_t whole_extent(std::size_t axis) const {
    const std::int64_t extent = kernel_.axes[axis].extent;
    return extent - extent % nest_.span(axis);
  }

  void tile_by_tile(std::size_t axis, const std::string& from, const std::string& to,
                    const Nest::Body& tile) {
    nest_.scope(for_loop(text("i{}", axis), from, to, nest_.span(axis)), tile);
  }

  void parallel_loops(std::size_t axis) {
    if (axis == parallel_axes_) {
      print_tile();
      return;
    }
    const auto tile = [&] { parallel_loops(axis + 1); };
    cut(axis, [&] { tile_by_tile(axis, "0", std::to_string(whole_extent(axis)), tile); }, tile);
  }

  void print_tile() {
    for (const kernel::Pass& pass : plan_.passes) print_pass(pass);
    if (plan_.point_stores.empty()) return;
    nest_.over_tile(~reduced_, nest_.inputs_of(plan_.point_stores), false,
                    [&] { nest_.store(plan_.point_stores); });
  }

  void print_pass(const kernel::Pass& pass) {
    for (const ValueId id : pass.invariants) keep_invariant(id);
    for (std::size_t axis = parallel_axes_; axis < kernel_.axes.size(); ++axis) {
      nest_.piece(axis) = {"", nest_.span(axis)};
    }
    start_totals(pass, 0);
    nest_.scope("", [&] { reduced_loops(pass, parallel_axes_, 0); });
    for (const ValueId id : pass.reductions) finish(id);
  }

  /// Computes a point value for the whole tile, before the loops that would repeat it.
  void keep_invariant(ValueId id) {
    if (!nest_.needed_by({&id, 1})[id]) return;
    const std::string name = text("kept{}", id);
    const AxisSet axes = nest_.variation()[id];
    nest_.declare(name, kernel_.body[id].dtype, axes);
    nest_.scope("", [&] {
      nest_.over_tile(axes, {&id, 1}, false, [&] {
        out_.line("{}{} = {};", name, nest_.subscripts(axes), nest_.operand(id).text);
      });
    });
    nest_.keep(id, name, axes);
  }

  /// A reduction has a total for each position of the tile, and so many again for each level of
  /// blocks that a long sum is cut into.
  static std::string totals_name(ValueId id, int level) {
    return level == 0 ? text("total{}", id) : text("part{}_{}", id, level);
  }

  /// Totals that wrap around are unsigned. GCC 12 can vectorise a signed one wrongly, when each
  /// step converts it to unsigned and back.
  DType totals_dtype(ValueId id) const {
    const DType dtype = kernel_.body[id].dtype;
    const graph::Fn fn = kernel_.body[id].fn;
    if (!is_signed_integer(dtype) || (fn != graph::Fn::add && fn != graph::Fn::multiply))
      return dtype;
    return dtype == int8 ? uint8 : dtype == int16 ? uint16 : dtype == int32 ? uint32 : uint64;
  }

  Operand total(ValueId id, int level, std::size_t axis = kernel::kNoAxis,
                const std::string& position = {}) const {
    return {totals_name(id, level) + nest_.subscripts(kEveryAxis, axis, position),
            kernel_.body[id].dtype};
  }

  void start_totals(const kernel::Pass& pass, int level) {
    if (pass.reductions.empty()) return;
    for (const ValueId id : pass.reductions) {
      nest_.declare(totals_name(id, level), totals_dtype(id), kEveryAxis);
    }
    nest_.over_tile(kEveryAxis, {}, true, [&] {
      for (const ValueId id : pass.reductions) {
        out_.line("{} = {};", total(id, level).text, nest_.identity(id));
      }
    });
  }

  void reduced_loops(const kernel::Pass& pass, std::size_t axis, int level) {
    if (axis == kernel_.axes.size()) {
      print_step(pass, level);
      return;
    }
    const auto whole_tiles = [&] {
      const std::int64_t whole = whole_extent(axis);
      blocked_loop(pass, axis, "0", std::to_string(whole), whole / nest_.span(axis), level);
    };
    cut(axis, whole_tiles, [&] { reduced_loops(pass, axis + 1, level); });
  }

  /// Covers at most `steps` tiles of a reduced axis, in blocks of blocks if they are many.
  void blocked_loop(const kernel::Pass& pass, std::size_t axis, const std::string& from,
                    const std::string& to, std::int64_t steps, int level) {
    std::int64_t inner_terms = 1;
    for (std::size_t inner = axis + 1; inner < kernel_.axes.size(); ++inner) {
      inner_terms *= ceil_div(kernel_.axes[inner].extent, nest_.span(inner));
    }
    const std::int64_t block = pass.block_of(steps, inner_terms);
    if (block >= steps) {
      tile_by_tile(axis, from, to, [&] { reduced_loops(pass, axis + 1, level); });
      return;
    }
    const std::string first = text("first{}", level);
    const std::string end = text("end{}", level);
    const std::int64_t size = block * nest_.span(axis);
    nest_.scope(for_loop(first, from, to, size), [&] {
      out_.line("const ptrdiff_t {0} = {1} + {2} < {3} ? {1} + {2} : {3};", end, first, size, to);
      start_totals(pass, level + 1);
      blocked_loop(pass, axis, first, end, block, level + 1);
      nest_.over_tile(kEveryAxis, {}, false, [&] {
        for (const ValueId id : pass.reductions)
          nest_.combine(id, total(id, level + 1), total(id, level));
      });
    });
  }

  void print_step(const kernel::Pass& pass, int level) {
    nest_.over_tile(kEveryAxis, nest_.inputs_of(pass), true, [&] {
      nest_.store(pass.stores);
      for (const ValueId id : pass.reductions) nest_.accumulate(id, total(id, level));
    });
  }

  /// Combines a reduction's totals into its value for each point, folding them in half each time.
  void finish(ValueId id) {
    std::size_t axis = parallel_axes_;
    while (axis < kernel_.axes.size() && nest_.span(axis) == 1) ++axis;
    const std::int64_t totals = axis < kernel_.axes.size() ? nest_.span(axis) : 1;
    if (totals == 1 && totals_dtype(id) == kernel_.body[id].dtype) {
      nest_.keep(id, totals_name(id, 0), ~reduced_);
      return;
    }
    const std::string name = text("result{}", id);
    nest_.declare(name, kernel_.body[id].dtype, ~reduced_);
    const auto fold = [&](std::int64_t count, const std::string& position) {
      nest_.combine(id, total(id, 0, axis, text("{} + {}", position, count - count / 2)),
                    total(id, 0, axis, position));
    };
    // Whichever axis the lanes run along stays innermost.
    const bool folds_lanes = axis == kernel_.lane_axis;
    nest_.over_tile(~reduced_, {}, false, [&] {
      for (std::int64_t count = totals; count > 1; count -= count / 2) {
        if (folds_lanes && count > 3) {
          out_.block(for_loop("at", "0", std::to_string(count / 2)), [&] { fold(count, "at"); });
        } else {
          for (std::int64_t at = 0; at < count / 2; ++at) fold(count, std::to_string(at));
        }
      }
      out_.line("{}{} = {};", name, nest_.subscripts(~reduced_), total(id, 0).text);
    });
    nest_.keep(id, name, ~reduced_);
  }

  static constexpr AxisSet kEveryAxis = ~AxisSet{0};

  const Kernel& kernel_;
  Writer& out_;
  Nest nest_;
  kernel::Plan plan_;
  AxisSet reduced_;
  std::size_t parallel_axes_;
};

/// No access overlaps one that is written: an array that is updated in place is a single access.
std::string parameters_of(const Kernel& kernel, Routines& routines) {
  std::string list;
  for (std::size_t access = 0; access < kernel.accesses.size(); ++access) {
    const Use use = use_of(kernel, access);
    const std::string pointer = text("{}{} *{}", routines.address_space(),
                                     routines.element_type(kernel.accesses[access].dtype),
                                     routines.dialect() == Dialect::c ? "restrict" : "JF_RESTRICT");
    const std::string type = use == Use::counted ? "int64_t"
                             : use == Use::read  ? "const " + pointer
                                                 : pointer;
    append(list, ", ", text("{} a{}", type, access));
  }
  return list;
}

}  // namespace

// Functions that touch the workspace stay out of line. Its bytes hold one type after another, and a
// compiler that saw two such uses together could take them for different memory.
const char* const kMacros = R"(#if defined(__GNUC__)
#define JF_INLINE static inline __attribute__((always_inline))
#define JF_OUTLINE static __attribute__((noinline))
#else
#define JF_INLINE static inline
#define JF_OUTLINE static
#endif

#if defined(__clang__)
#define JF_UNROLL _Pragma("unroll")
#elif defined(__GNUC__) && __GNUC__ >= 8
#define JF_UNROLL _Pragma("GCC unroll 32")
#else
#define JF_UNROLL
#endif
)";

Use use_of(const Kernel& kernel, std::size_t access) {
  for (const Instruction& instruction : kernel.body) {
    if (instruction.kind == Kind::store && instruction.literal == access) return Use::written;
    if (instruction.kind == Kind::position && instruction.literal == access) return Use::counted;
  }
  return Use::read;
}

std::string print_function(const std::string& name, const Kernel& kernel, Math math,
                           Routines& routines) {
  const Kernel expanded = expand(kernel, math);
  Writer out;
  out.block(text("JF_OUTLINE void {}({})", name, parameters_of(kernel, routines)),
            [&] { FunctionPrinter(expanded, routines, out).run(); });
  return out.take() + "\n";
}

std::string print_called_functions(const schedule::Program& program, Math math,
                                   Routines& routines) {
  std::string functions;
  const std::vector<bool> is_called = schedule::called_kernels(program);
  for (std::size_t at = 0; at < program.kernels.size(); ++at) {
    if (is_called[at] && program.kernels[at].grid.form == kernel::Grid::Form::none)
      functions += print_function(text("jf_kernel{}", at), program.kernels[at], math, routines);
  }
  return functions;
}

}  // namespace jiffy::source
