// A scatter uses no atomics. Its indices come sorted, and the thread at the first of some equal
// ones applies them all in their own order, so the bits are those of a CPU.

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "backend/source/dialect.hpp"
#include "backend/source/grid_kernel.hpp"
#include "backend/source/scalars.hpp"

namespace jiffy::source {
namespace {

/// Prints `at`, which counts the indices, and the element's offset in each side's slice.
/// Neighbouring threads take neighbours in the list.
void find_element(const schedule::Shuffle& shuffle, Writer& out) {
  const std::size_t rank = shuffle.slice.size();
  const auto reach = [&](std::size_t axis) {
    return std::abs(axis == rank ? shuffle.list.stride / bytes_of(shuffle.dtype)
                                 : shuffle.list.slice_strides[axis]);
  };
  std::vector<std::size_t> axes(rank + 1);
  for (std::size_t axis = 0; axis <= rank; ++axis) axes[axis] = axis;
  std::ranges::sort(axes, {}, [&](std::size_t axis) { return std::pair(reach(axis), axis); });

  std::string in_array = "0";
  std::string in_list = "0";
  std::int64_t inner = 1;
  for (const std::size_t axis : axes) {
    const std::int64_t extent = axis == rank ? shuffle.count : shuffle.slice[axis];
    const std::string name = axis == rank ? "at" : text("i{}", axis);
    out.line("const int64_t {} = element / {} % {};", name, inner, extent);
    inner *= extent;
    if (axis == rank) continue;
    in_array += text(" + {} * {}", name, shuffle.array.slice_strides[axis]);
    in_list += text(" + {} * {}", name, shuffle.list.slice_strides[axis]);
  }
  out.line("const int64_t in_array = {}, in_list = {};", in_array, in_list);
}

}  // namespace

std::string print_grid_shuffle(const std::string& name, const schedule::Shuffle& shuffle,
                               int threads, Routines& routines) {
  const DType dtype = shuffle.dtype;
  const std::string indexed = text("JF_POINTER({}, 0)[index * {} + in_array]", type_name(dtype),
                                   shuffle.array.stride / bytes_of(dtype));
  const auto listed = [&](const char* position) {
    return text("JF_POINTER({}, 1)[{} * {} + in_list]", type_name(dtype), position,
                shuffle.list.stride / bytes_of(dtype));
  };
  Writer out;
  out.block(gpu_kernel_head(name, threads, shuffle.combine ? 4 : 3), [&] {
    out.line("const {0} element = ({0})JF_GROUP * {1} + JF_THREAD;",
             shuffle.elements() <= INT32_MAX ? "uint32_t" : "uint64_t", threads);
    out.line("if (JF_HALTED || element >= {}) return;", shuffle.elements());
    find_element(shuffle, out);
    out.line("JF_GLOBAL const int64_t *indices = JF_POINTER(int64_t, 2);");
    if (!shuffle.combine) {
      out.line("const int64_t index = indices[at];");
      out.line("{} = {};", listed("at"), indexed);
      return;
    }
    out.line("JF_GLOBAL const int64_t *order = JF_POINTER(int64_t, 3);");
    out.line("const int64_t index = indices[order[at]];");
    out.line("if (at > 0 && indices[order[at - 1]] == index) return;");
    out.line("{} value = {};", type_name(dtype), indexed);
    out.block(text("for (int64_t next = at; next < {} && indices[order[next]] == index; ++next)",
                   shuffle.count),
              [&] {
                const Operand term{listed("order[next]"), dtype};
                out.line("value = {};",
                         spell(*shuffle.combine, dtype, {term, {"value", dtype}}, routines));
              });
    out.line("{} = value;", indexed);
  });
  return out.take() + "\n";
}

}  // namespace jiffy::source
