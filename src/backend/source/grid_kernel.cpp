#include "backend/source/grid_kernel.hpp"

#include <algorithm>

#include "backend/source/dialect.hpp"
#include "backend/source/function.hpp"
#include "backend/source/grid_nest.hpp"

namespace jiffy::source {
namespace {

using kernel::Kernel;
using kernel::ValueId;

/// A point's threads each read at most this many of each other's totals.
constexpr int kMostTotalsRead = 16;

/// A thread works on one point, and takes every so many of its terms. Each pass gives it the same
/// ones, so it may load what an earlier pass stored.
class RowPrinter {
 public:
  RowPrinter(const Kernel& kernel, Routines& routines, Writer& out)
      : kernel_(kernel),
        out_(out),
        nest_(kernel, routines, out),
        plan_(kernel::plan_of(kernel, nest_.variation())),
        sharing_(kernel.grid.threads[1]),
        apart_(kernel.axes[kernel.lane_axis].reduced ? 1 : kernel.grid.threads[0]) {}

  void run() {
    for (ValueId id = 0; sharing_ > 1 && id < kernel_.body.size(); ++id) {
      if (!kernel_.body[id].reduces()) continue;
      out_.line("JF_SHARED {} shared{}[{}];", type_of(id), id, kernel_.grid.group_threads());
    }
    nest_.begin();
    find_point();
    for (const kernel::Pass& pass : plan_.passes) print_pass(pass);
    if (plan_.point_stores.empty()) return;
    // A point's other threads may have yet to load what is about to be overwritten.
    if (sharing_ > 1 && kernel_.rewritten_accesses() != 0) out_.line("JF_BARRIER;");
    nest_.scope(sharing_ > 1 ? "if (is_live && share == 0)" : "", [&] {
      nest_.compute(nest_.inputs_of(plan_.point_stores), kernel_.parallel_axes());
      nest_.store(plan_.point_stores);
    });
  }

 private:
  std::string type_of(ValueId id) const { return variable_type_name(kernel_.body[id].dtype); }

  void find_point() {
    const std::int64_t points = kernel_.extent_of(kernel_.parallel_axes());
    const int down = kernel_.grid.threads[0];
    const char* type = nest_.counter_type();
    if (sharing_ == 1) {
      out_.line("const {0} point = ({0})JF_GROUP * {1} + JF_THREAD;", type, down);
      out_.line("if (point >= {}) return;", points);
    } else {
      // A thread beyond the last point must still meet the others at their barriers.
      out_.line("const uint32_t share = JF_THREAD / {} % {};", apart_, sharing_);
      out_.line("const {0} place = ({0})JF_GROUP * {1} + JF_THREAD / {2} % {1};", type, down,
                apart_ == 1 ? sharing_ : 1);
      out_.line("const int is_live = place < {};", points);
      out_.line("const {} point = is_live ? place : {};", type, points - 1);
    }
    nest_.locate(kernel_.parallel_axes(), "point");
  }

  Operand total(ValueId id, int level) const {
    return {text("total{}_{}", id, level), kernel_.body[id].dtype};
  }

  void print_pass(const kernel::Pass& pass) {
    nest_.compute(pass.invariants, kernel_.parallel_axes());
    const auto start = [&](int level) {
      for (const ValueId id : pass.reductions) {
        out_.line("{} {} = {};", type_of(id), total(id, level).text, nest_.identity(id));
      }
    };
    const auto loop = [&](const std::string& from, const std::string& to, int level) {
      const char* head = sharing_ == 1
                             ? "for ({} term = {}; term < {}; term += {})"
                             : "for ({} term = {} + share; is_live && term < {}; term += {})";
      nest_.scope(text(head, nest_.counter_type(), from, to, sharing_), [&] {
        nest_.locate(kernel_.reduced_axes(), "term");
        nest_.compute(nest_.inputs_of(pass), ~AxisSet{0});
        nest_.store(pass.stores);
        for (const ValueId id : pass.reductions) nest_.accumulate(id, total(id, level));
      });
    };
    const auto merge = [&](int level) {
      for (const ValueId id : pass.reductions)
        nest_.combine(id, total(id, level), total(id, level - 1));
    };
    const std::int64_t terms = kernel_.extent_of(kernel_.reduced_axes());
    nest_.sum_in_blocks({pass, sharing_, 1, start, loop, merge}, "0", std::to_string(terms),
                        ceil_div(terms, sharing_));
    if (sharing_ > 1 && !pass.reductions.empty()) share_totals(pass.reductions);
    for (const ValueId id : pass.reductions) nest_.keep(id, total(id, 0).text, 0);
  }

  /// Gives each of a point's threads the total of all their totals, in one order.
  void share_totals(const kernel::ValueIds& reductions) {
    const auto shared = [&](ValueId id, const std::string& share) {
      return Operand{text("shared{}[JF_THREAD + ({} - share) * {}]", id, share, apart_),
                     kernel_.body[id].dtype};
    };
    const auto publish = [&] {
      for (const ValueId id : reductions)
        out_.line("shared{}[JF_THREAD] = {};", id, total(id, 0).text);
    };
    const auto take = [&](const std::string& first, int end, int step) {
      out_.block(text("for (uint32_t other = {}; other < {}; other += {})", first, end, step), [&] {
        for (const ValueId id : reductions) nest_.combine(id, shared(id, "other"), total(id, 0));
      });
    };
    publish();
    out_.line("JF_BARRIER;");
    if (sharing_ > kMostTotalsRead) {
      out_.block(text("if (share < {})", kMostTotalsRead), [&] {
        take(text("share + {}", kMostTotalsRead), sharing_, kMostTotalsRead);
        publish();
      });
      out_.line("JF_BARRIER;");
    }
    for (const ValueId id : reductions)
      out_.line("{} = {};", total(id, 0).text, shared(id, "0").text);
    take("1", std::min(sharing_, kMostTotalsRead), 1);
  }

  const Kernel& kernel_;
  Writer& out_;
  GridNest nest_;
  kernel::Plan plan_;
  /// How many threads a point has, and how far apart they are in their group.
  int sharing_;
  int apart_;
};

}  // namespace

std::string print_grid_kernel(const std::string& name, const Kernel& kernel, Routines& routines) {
  // A driver's own math functions may be off by 16 ulp, and differ from one to the next.
  const Kernel expanded = expand(kernel, Math::expanded_with_flush);
  Writer out;
  out.block(gpu_kernel_head(name, kernel.grid.group_threads(), kernel.accesses.size()), [&] {
    const bool is_tiled = kernel.grid.form == kernel::Grid::Form::tiles;
    if (is_tiled) {
      print_tiles(expanded, routines, out);
    } else {
      RowPrinter(expanded, routines, out).run();
    }
    // Where a kernel may return before its barriers, PoCL 3.1 can send every thread out by the way
    // that the first one takes, past a test that the others fail. This leaves only one way out.
    if (is_tiled || kernel.grid.threads[1] > 1) out.line("JF_BARRIER;");
  });
  return out.take() + "\n";
}

}  // namespace jiffy::source
