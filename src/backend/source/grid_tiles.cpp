// A product of matrices, a tile to a group. Its threads stage a few terms of both operands in
// shared memory, and then each sums its own results from there.

#include <algorithm>
#include <cstdlib>

#include "backend/source/grid_kernel.hpp"
#include "backend/source/grid_nest.hpp"
#include "kernel/product.hpp"

namespace jiffy::source {
namespace {

using kernel::Kernel;
using kernel::kStagedTerms;

class TilePrinter {
 public:
  TilePrinter(const Kernel& kernel, Routines& routines, Writer& out)
      : kernel_(kernel),
        grid_(kernel.grid),
        routines_(routines),
        out_(out),
        nest_(kernel, routines, out),
        plan_(kernel::plan_of(kernel, nest_.variation())),
        product_(*kernel::product_of(kernel)),
        dtype_(kernel.body[product_.dot].dtype) {}

  void run() {
    // The extra column spreads a transposing store over the memory's banks.
    for (std::size_t side = 0; side < 2; ++side) {
      out_.line("JF_SHARED {} staged{}[{}][{}];", type_name(dtype_), side, kStagedTerms,
                grid_.span(side) + 1);
    }
    nest_.begin();
    find_tile();
    const std::int64_t terms = kernel_.extent_of(kernel_.reduced_axes());
    nest_.sum_in_blocks(
        {plan_.passes[0], kStagedTerms, kStagedTerms, [&](int level) { start_totals(level); },
         [&](const auto& from, const auto& to, int level) { sum(from, to, level); },
         [&](int level) { merge_totals(level); }},
        "0", std::to_string(terms), ceil_div(terms, kStagedTerms));
    each_result([&] { store_result(); });
  }

 private:
  std::int64_t extent(std::size_t side) const { return kernel_.extent_of(product_.sides[side]); }
  Operand total(int level) const { return {text("total{}[r0][r1]", level), dtype_}; }
  /// Where this thread's current result is in the tile.
  std::string place(std::size_t side) const {
    return text("thread{0} + r{0} * {1}", side, grid_.threads[side]);
  }

  void find_tile() {
    const char* type = nest_.counter_type();
    const std::int64_t down = ceil_div(extent(0), grid_.span(0));
    const std::int64_t across = ceil_div(extent(1), grid_.span(1));
    out_.line("const {} group = JF_GROUP;", type);
    out_.line("const {} corner0 = group / {} % {} * {};", type, across, down, grid_.span(0));
    out_.line("const {} corner1 = group % {} * {};", type, across, grid_.span(1));
    out_.line("const uint32_t thread0 = JF_THREAD / {0}, thread1 = JF_THREAD % {0};",
              grid_.threads[1]);
    nest_.locate(product_.batch, text("group / {}", down * across));
  }

  void each_result(const Nest::Body& body) {
    const auto head = [&](std::size_t side) {
      return text("JF_UNROLL for (uint32_t r{0} = 0; r{0} < {1}; ++r{0})", side,
                  grid_.results[side]);
    };
    out_.block(head(0), [&] { nest_.scope(head(1), body); });
  }

  void start_totals(int level) {
    out_.line("{} total{}[{}][{}] = {{{{0}}}};", type_name(dtype_), level, grid_.results[0],
              grid_.results[1]);
  }

  void merge_totals(int level) {
    each_result([&] { nest_.combine(product_.dot, total(level), total(level - 1)); });
  }

  /// Whether an operand's neighbouring terms lie closer together than its rows, or columns, do.
  bool runs_along_terms(std::size_t side) const {
    const kernel::Instruction& operand = kernel_.body[product_.operands[side]];
    if (operand.kind != kernel::Kind::load) return false;
    const Strides& strides = kernel_.accesses[operand.literal].strides;
    const auto last_stride = [&](AxisSet axes) {
      return std::abs(strides[std::bit_width(axes) - 1]);
    };
    return last_stride(kernel_.reduced_axes()) < last_stride(product_.sides[side]);
  }

  /// What lies beyond the operand's edges is staged as 0.
  void stage(std::size_t side, const std::string& end) {
    const int span = grid_.span(side);
    const kernel::ValueId operand = product_.operands[side];
    const char* type = nest_.counter_type();
    out_.block(
        text("JF_UNROLL for (uint32_t at = JF_THREAD; at < {}; at += {})", span * kStagedTerms,
             grid_.group_threads()),
        [&] {
          out_.line(runs_along_terms(side) ? "const uint32_t line = at / {0}, depth = at % {0};"
                                           : "const uint32_t line = at % {1}, depth = at / {1};",
                    kStagedTerms, span);
          out_.line("const {} position = corner{} + line, term = first + depth;", type, side);
          out_.line("{} value = 0;", type_name(dtype_));
          nest_.scope(text("if (position < {} && term < {})", extent(side), end), [&] {
            nest_.locate(product_.sides[side], "position");
            nest_.locate(kernel_.reduced_axes(), "term");
            nest_.compute({&operand, 1}, ~AxisSet{0});
            out_.line("value = {};", nest_.operand(operand).text);
          });
          out_.line("staged{}[depth][line] = value;", side);
        });
  }

  void sum(const std::string& from, const std::string& to, int level) {
    const auto staged = [&](std::size_t side) {
      return Operand{text("staged{}[depth][{}]", side, place(side)), dtype_};
    };
    out_.block(
        text("for ({} first = {}; first < {}; first += {})", nest_.counter_type(), from, to,
             kStagedTerms),
        [&] {
          stage(0, to);
          stage(1, to);
          out_.line("JF_BARRIER;");
          out_.block(
              text("JF_UNROLL for (uint32_t depth = 0; depth < {}; ++depth)", kStagedTerms), [&] {
                each_result([&] {
                  out_.line("{} = {};", total(level).text,
                            spell_multiply_add(staged(0), staged(1), total(level), routines_));
                });
              });
          out_.line("JF_BARRIER;");
        });
  }

  void store_result() {
    out_.line("const {} row = corner0 + {}, column = corner1 + {};", nest_.counter_type(), place(0),
              place(1));
    nest_.scope(text("if (row < {} && column < {})", extent(0), extent(1)), [&] {
      nest_.locate(product_.sides[0], "row");
      nest_.locate(product_.sides[1], "column");
      nest_.keep(product_.dot, total(0).text, 0);
      nest_.compute(nest_.inputs_of(plan_.point_stores), kernel_.parallel_axes());
      nest_.store(plan_.point_stores);
    });
  }

  const Kernel& kernel_;
  const kernel::Grid& grid_;
  Routines& routines_;
  Writer& out_;
  GridNest nest_;
  kernel::Plan plan_;
  kernel::Product product_;
  DType dtype_;
};

}  // namespace

void print_tiles(const Kernel& kernel, Routines& routines, Writer& out) {
  TilePrinter(kernel, routines, out).run();
}

}  // namespace jiffy::source
