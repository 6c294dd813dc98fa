#include "runtime/runner.hpp"

#include <algorithm>
#include <cstring>

#include "base/float_mode.hpp"
#include "graph/scalar.hpp"
#include "runtime/executable.hpp"
#include "runtime/memory.hpp"

namespace jiffy::runtime {
namespace {

using schedule::Address;
using schedule::Program;
using schedule::Step;

class Runner {
 public:
  Runner(const Program& program, std::span<const KernelFunction> kernels, std::byte** slots)
      : arguments_(program.arguments.data()), kernels_(kernels.data()), slots_(slots) {}

  void run(std::span<const Step> steps) const {
    for (std::size_t at = 0; at < steps.size(); ++at) {
      if (const auto* launch = std::get_if<schedule::Launch>(&steps[at])) {
        kernels_[launch->kernel](slots_, arguments_ + launch->first_argument);
      } else if (const auto* locate = std::get_if<schedule::Locate>(&steps[at])) {
        std::int64_t index = 0;
        std::memcpy(&index, pointer(locate->index), sizeof index);
        slots_[locate->slot] =
            pointer(locate->base) +
            checked_index(index, locate->extent, locate->lookup) * locate->stride;
      } else if (const auto* loop = std::get_if<schedule::Loop>(&steps[at])) {
        repeat(*loop, steps.subspan(at + 1, loop->length));
        at += loop->length;
      } else if (const auto* sort = std::get_if<schedule::Sort>(&steps[at])) {
        order_rows(*sort);
      } else if (const auto* shuffle = std::get_if<schedule::Shuffle>(&steps[at])) {
        with_type(shuffle->dtype, [&]<class T>(T /*zero*/) { move_elements<T>(*shuffle); });
      }
    }
  }

 private:
  std::byte* pointer(const Address& address) const { return slots_[address.slot] + address.offset; }

  void repeat(const schedule::Loop& loop, std::span<const Step> body) const {
    for (std::int64_t done = 0; done < loop.count; ++done) {
      if (loop.guard && *pointer(*loop.guard) == std::byte{0}) return;
      const std::int64_t position = loop.reverse ? loop.count - 1 - done : done;
      std::memcpy(pointer(loop.counter), &position, sizeof position);
      run(body);
    }
  }

  template <class T>
  void move_elements(const schedule::Shuffle& step) const {
    const auto element = [](std::byte* first, std::int64_t stride, std::int64_t at) -> T& {
      return *reinterpret_cast<T*>(first + at * stride);
    };
    const auto each_pair = [&, array = pointer(step.array.first), list = pointer(step.list.first),
                            indices = pointer(step.indices.first)](auto move) {
      for (std::int64_t at = 0; at < step.count; ++at) {
        const auto index =
            *reinterpret_cast<const std::int64_t*>(indices + at * step.indices.stride);
        move(element(array, step.array.stride, checked_index(index, step.extent, step.lookup)),
             element(list, step.list.stride, at));
      }
    };
    if (!step.combine) {
      each_pair([](T& indexed, T& listed) { listed = indexed; });
    } else if (*step.combine == graph::Fn::copy) {
      each_pair([](T& indexed, T& listed) { indexed = listed; });
    } else {
      const auto combine = graph::scalar_function(*step.combine, step.dtype, step.dtype);
      each_pair([=](T& indexed, T& listed) {
        indexed = from_bits<T>(combine(to_bits(listed), to_bits(indexed), 0));
      });
    }
  }

  /// With its position beside each key, no two compare equal. A stable sort would allocate.
  void order_rows(const schedule::Sort& sort) const {
    const auto* keys = reinterpret_cast<const std::int64_t*>(pointer(sort.keys));
    auto* order = reinterpret_cast<std::int64_t*>(pointer(sort.order));
    auto* entries = reinterpret_cast<schedule::Sort::Entry*>(pointer(sort.scratch));
    for (std::int64_t row = 0; row < sort.rows; ++row) {
      for (std::int64_t at = 0; at < sort.length; ++at) entries[at] = {*keys++, at};
      std::sort(entries, entries + sort.length);
      for (std::int64_t at = 0; at < sort.length; ++at) *order++ = entries[at].second;
    }
  }

  const Address* arguments_;
  const KernelFunction* kernels_;
  std::byte** slots_;
};

}  // namespace

void run_program(const Program& program, std::span<const KernelFunction> kernels,
                 std::span<std::byte* const> arguments) {
  const Buffer memory(program.arena_bytes +
                      static_cast<std::int64_t>(program.slot_count * sizeof(std::byte*)));
  auto** slots = reinterpret_cast<std::byte**>(memory.data() + program.arena_bytes);
  slots[Program::kNullSlot] = nullptr;
  slots[Program::kArenaSlot] = memory.data();
  // Nothing writes there, but slots are all of one type.
  slots[Program::kConstantsSlot] =
      reinterpret_cast<std::byte*>(const_cast<Bits*>(program.constants.data()));
  std::ranges::copy(arguments, slots + Program::kFirstArgumentSlot);
  const FloatMode mode;
  Runner(program, kernels, slots).run(program.steps);
}

}  // namespace jiffy::runtime
