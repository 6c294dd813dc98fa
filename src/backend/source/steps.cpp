#include "backend/source/steps.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <variant>

#include "backend/source/function.hpp"
#include "backend/source/nest.hpp"
#include "backend/source/scalars.hpp"

namespace jiffy::source {
namespace {

using schedule::Address;
using schedule::Program;
using schedule::Step;

class StepPrinter {
 public:
  StepPrinter(const Program& program, std::span<const std::string> arguments,
              const std::string& bad_index, Routines& routines, Writer& out)
      : program_(program),
        arguments_(arguments),
        bad_index_(bad_index),
        routines_(routines),
        out_(out) {
    needs_.arguments.resize(arguments.size());
  }

  StepNeeds run() && {
    for (std::size_t at = 0; at < program_.kernels.size(); ++at) {
      needs_.functions +=
          print_function(text("jf_kernel{}", at), program_.kernels[at], Math::library, routines_);
    }
    print_all(program_.steps);
    return std::move(needs_);
  }

 private:
  void print_all(std::span<const Step> steps) {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (const auto* launch = std::get_if<schedule::Launch>(&steps[at])) {
        print_launch(*launch);
      } else if (const auto* locate = std::get_if<schedule::Locate>(&steps[at])) {
        print_locate(*locate);
      } else if (const auto* loop = std::get_if<schedule::Loop>(&steps[at])) {
        print_loop(*loop, steps.subspan(at + 1, loop->length));
        at += loop->length;
      } else if (const auto* sort = std::get_if<schedule::Sort>(&steps[at])) {
        print_sort(*sort);
      } else if (const auto* shuffle = std::get_if<schedule::Shuffle>(&steps[at])) {
        print_shuffle(*shuffle);
      } else {
        JIFFY_ENSURE(std::holds_alternative<schedule::Observe>(steps[at]));
      }
    }
  }

  /// A typed pointer; or for an address that only counts, a number.
  std::string pointer(const Address& address, DType dtype) {
    if (const auto slice = slices_.find(address.slot); slice != slices_.end()) {
      std::string base = pointer(slice->second->base + address.offset, dtype);
      const std::int64_t stride = slice->second->stride / bytes_of(dtype);
      if (stride == 0) return base;
      return text(stride == 1 ? "{} + jf_at{}" : "{} + jf_at{} * {}", base, address.slot, stride);
    }
    if (address.slot == Program::kNullSlot) return std::to_string(address.offset);
    if (address.slot == Program::kConstantsSlot) {
      const Bits bits = program_.constants[static_cast<std::size_t>(address.offset) / sizeof(Bits)];
      return text("&(const {}){{{}}}", type_name(dtype), literal(bits, dtype, routines_).text);
    }
    std::int64_t offset = address.offset;
    if (address.slot == Program::kPrivateSlot) offset += round_up(program_.arena_bytes, 8);
    JIFFY_ENSURE(offset % bytes_of(dtype) == 0);
    const std::string array = array_in(address.slot, dtype);
    return offset == 0 ? array : text("{} + {}", array, offset / bytes_of(dtype));
  }

  std::string array_in(std::size_t slot, DType dtype) {
    if (slot < Program::kFirstArgumentSlot) {
      needs_.workspace_dtypes.insert(dtype);
      return text("workspace->as_{}", dtype);
    }
    needs_.arguments[slot - Program::kFirstArgumentSlot] = true;
    return arguments_[slot - Program::kFirstArgumentSlot];
  }

  void print_launch(const schedule::Launch& launch) {
    const std::vector<kernel::Access>& accesses = program_.kernels[launch.kernel].accesses;
    std::string list;
    for (std::size_t at = 0; at < accesses.size(); ++at) {
      append(list, ", ",
             pointer(program_.arguments[launch.first_argument + at], accesses[at].dtype));
    }
    out_.line("jf_kernel{}({});", launch.kernel, list);
  }

  /// An index from the front, or -1.
  std::string checked(const std::string& index, const graph::Check& check) {
    return text("{}({}, {}, {}, {})", routines_.use("index", int64), index, check.extent,
                std::max<std::int64_t>(check.width, 1), check.wraps ? 1 : 0);
  }

  void print_locate(const schedule::Locate& locate) {
    const std::string index = text("*({})", pointer(locate.index, int64));
    out_.line("const ptrdiff_t jf_at{} = {};", locate.slot, checked(index, locate.check));
    out_.line("if (jf_at{} < 0) return {};", locate.slot, bad_index_);
    slices_[locate.slot] = &locate;
  }

  void print_loop(const schedule::Loop& loop, std::span<const Step> body) {
    const std::string turn = text("jf_turn{}", loop_count_++);
    std::string goes_on = text("{} < {}", turn, loop.count);
    if (loop.guard) goes_on += text(" && *({})", pointer(*loop.guard, bool_));
    out_.block(text("for (int64_t {0} = 0; {1}; ++{0})", turn, goes_on), [&] {
      out_.line("*({}) = {};", pointer(loop.counter, int64),
                loop.reverse ? text("{} - {}", loop.count - 1, turn) : turn);
      print_all(body);
    });
  }

  /// The parameters and body of a function that makes a shuffle, and returns whether it could.
  std::string shuffle_function(const schedule::Shuffle& shuffle) {
    const DType dtype = shuffle.dtype;
    const Operand indexed{text("array[index * {}]", shuffle.array.stride / bytes_of(dtype)), dtype};
    const Operand listed{text("list[at * {}]", shuffle.list.stride / bytes_of(dtype)), dtype};
    const std::string index = text("indices[at * {}]", shuffle.indices.stride / bytes_of(int64));
    const char* head = shuffle.combine ? "({0} *array, const {0} *list, const int64_t *indices)"
                                       : "(const {0} *array, {0} *list, const int64_t *indices)";
    Writer out;
    out.block(text(head, type_name(dtype)), [&] {
      out.block(for_loop("at", "0", std::to_string(shuffle.count)), [&] {
        out.line("const ptrdiff_t index = {};", checked(index, shuffle.check));
        out.line("if (index < 0) return 0;");
        if (shuffle.combine) {
          out.line("{} = {};", indexed.text,
                   spell(*shuffle.combine, dtype, {listed, indexed}, routines_));
        } else {
          out.line("{} = {};", listed.text, indexed.text);
        }
      });
      out.line("return 1;");
    });
    return out.take();
  }

  void print_sort(const schedule::Sort& sort) {
    const std::string result = pointer(sort.order, sort.result_dtype());
    const bool gives_values = sort.ordering.gives_values;
    out_.line("{}({}, {}, {}, {}, {}, {}, {}, {:d});", routines_.use("argsort", sort.dtype),
              pointer(sort.keys, sort.dtype), gives_values ? "0" : result,
              gives_values ? result : "0", pointer(sort.scratch, int64), sort.rows, sort.length,
              sort.kept, sort.ordering.descending);
  }

  void print_shuffle(const schedule::Shuffle& shuffle) {
    const auto [known, is_new] = shuffles_.emplace(shuffle_function(shuffle), shuffles_.size());
    const auto& [function, number] = *known;
    if (is_new) needs_.functions += text("JF_OUTLINE int jf_shuffle{}{}\n", number, function);
    out_.line("if (!jf_shuffle{}({}, {}, {})) return {};", number,
              pointer(shuffle.array.first, shuffle.dtype),
              pointer(shuffle.list.first, shuffle.dtype), pointer(shuffle.indices.first, int64),
              bad_index_);
  }

  const Program& program_;
  std::span<const std::string> arguments_;
  const std::string& bad_index_;
  Routines& routines_;
  Writer& out_;
  StepNeeds needs_;
  /// The step that pointed each slot at a slice.
  std::map<std::size_t, const schedule::Locate*> slices_;
  std::map<std::string, std::size_t> shuffles_;
  std::size_t loop_count_ = 0;
};

}  // namespace

StepNeeds print_steps(const Program& program, std::span<const std::string> arguments,
                      const std::string& bad_index, Routines& routines, Writer& out) {
  return StepPrinter(program, arguments, bad_index, routines, out).run();
}

}  // namespace jiffy::source
