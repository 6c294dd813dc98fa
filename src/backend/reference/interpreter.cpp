#include "backend/reference/interpreter.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "backend/reference/nan_source.hpp"
#include "graph/ordering.hpp"
#include "graph/scalar.hpp"
#include "jiffy/base/allocation.hpp"
#include "runtime/executable.hpp"
#include "runtime/interrupt.hpp"
#include "runtime/stopwatch.hpp"

namespace jiffy::reference {
namespace {

using graph::Fn;
using graph::Graph;
using graph::NodeId;
using graph::Op;
using graph::View;

void copy_elements(const Array& to, std::int64_t to_start, const Array& from,
                   std::int64_t from_start, std::int64_t count) {
  std::memcpy(to.data(to_start), from.data(from_start),
              static_cast<std::size_t>(count) * size_of(to.dtype()));
}

/// The offset in a row-major source of each element of a view, in order.
template <class Function>
void for_each_viewed(const View& view, Dims source, Dims result, Function function) {
  const Strides strides = row_major(source);
  const std::int64_t first = view.offset(strides);
  for_each_offset(result, view.strides(strides),
                  [&](std::int64_t offset) { function(first + offset); });
}

std::vector<std::int64_t> offsets_of(Dims shape, Dims strides) {
  std::vector<std::int64_t> offsets =
      detail::vector_of<std::int64_t>(static_cast<std::size_t>(element_count(shape)));
  auto next = offsets.begin();
  for_each_offset(shape, strides, [&](std::int64_t offset) { *next++ = offset; });
  return offsets;
}

/// A running sum that is all but exact: integers wrap, float32 is summed in float64, and float64
/// carries its rounding errors along (Neumaier's method).
template <class T>
class Sum {
 public:
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, Bits>;

  void add(Wide term) {
    const Wide next = total_ + term;
    if constexpr (std::is_same_v<T, double>) {
      lost_ += std::abs(total_) >= std::abs(term) ? (total_ - next) + term : (term - next) + total_;
    }
    total_ = next;
  }

  // After an infinity, what was lost is NaN.
  Bits result() const {
    return to_bits(static_cast<T>(std::isfinite(lost_) ? total_ + lost_ : total_));
  }

 private:
  Wide total_ = 0;
  Wide lost_ = 0;
};

class Interpreter {
 public:
  Interpreter(const Graph& graph, std::span<const Array> parameters, const Watch& watch)
      : graph_(graph),
        parameters_(parameters),
        watch_(watch),
        values_(graph.size()),
        tuples_(graph.size()) {}

  std::vector<Array> run() {
    std::vector<NodeId> last_use(graph_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      for (const NodeId input : graph_.inputs(id)) last_use[input] = id;
    }
    for (const NodeId output : graph_.outputs) last_use[output] = graph::kNoNode;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (watch_.stopwatch != nullptr) watch_.stopwatch->start();
      values_[id] = evaluate(id);
      if (watch_.stopwatch != nullptr) watch_.stopwatch->stop(id);
      if (watch_.tracks_nan) find_nan_source(graph_, id, values_);
      for (const NodeId input : graph_.inputs(id)) {
        if (last_use[input] == id) values_[input] = {};
      }
    }
    std::vector<Array> outputs;
    outputs.reserve(graph_.outputs.size());
    for (const NodeId output : graph_.outputs) outputs.push_back(values_[output]);
    return outputs;
  }

 private:
  const Array& input(NodeId id, std::size_t at) const { return values_[graph_.input(id, at)]; }
  Dims input_shape(NodeId id, std::size_t at) const { return graph_.shape(graph_.input(id, at)); }
  Array blank(NodeId id) const { return {element_count(graph_.shape(id)), graph_.dtype(id)}; }

  template <class Function>
  Array generate(NodeId id, Function element) const {
    Array out = blank(id);
    for (std::int64_t at = 0; at < out.size(); ++at) out.set(at, element(at));
    return out;
  }

  Array evaluate(NodeId id) {
    switch (graph_.op(id)) {
      case Op::parameter: return parameters_[graph_.attribute(id)];
      case Op::constant: return generate(id, [&](std::int64_t) { return graph_.attribute(id); });
      case Op::iota: return generate(id, [](std::int64_t at) { return to_bits(at); });
      case Op::map: return map(id);
      case Op::view: return view(id);
      case Op::reshape: return input(id, 0);
      case Op::update: return update(id);
      case Op::gather: return gather(id);
      case Op::scatter: return scatter(id);
      case Op::check: return check(id);
      case Op::argsort: return argsort(id);
      case Op::reduce: return reduce(id);
      case Op::contract: return contract(id);
      case Op::scan: tuples_[id] = scan(id); return {};
      case Op::custom: tuples_[id] = input_values(id); return {};
      case Op::composite: tuples_[id] = composite(id); return {};
      case Op::observe: observe(id); return {};
      case Op::result: break;
    }
    return std::move(tuples_[graph_.input(id, 0)][graph_.attribute(id)]);
  }

  Array map(NodeId id) const {
    const std::size_t last = graph_.inputs(id).size() - 1;
    const Array& a = input(id, 0);
    const Array& b = input(id, std::min<std::size_t>(1, last));
    const Array& c = input(id, last);
    const auto function = graph::scalar_function(graph_.fn(id), c.dtype(), graph_.dtype(id));
    return generate(id, [&](std::int64_t at) { return function(a.get(at), b.get(at), c.get(at)); });
  }

  Array view(NodeId id) const {
    Array out = blank(id);
    const Array& source = input(id, 0);
    std::int64_t next = 0;
    for_each_viewed(graph_.view(id), input_shape(id, 0), graph_.shape(id),
                    [&](std::int64_t at) { out.set(next++, source.get(at)); });
    runtime::count_copied(static_cast<std::int64_t>(out.bytes()));
    return out;
  }

  Array copy_of_base(NodeId id) const {
    Array out = blank(id);
    copy_elements(out, 0, input(id, 0), 0, out.size());
    return out;
  }

  Array update(NodeId id) const {
    Array out = copy_of_base(id);
    std::int64_t next = 0;
    for_each_viewed(graph_.view(id), graph_.shape(id), input_shape(id, 1),
                    [&](std::int64_t at) { out.set(at, input(id, 1).get(next++)); });
    return out;
  }

  /// Calls `function(place in the slices, place in the indexed array)` for each element.
  template <class Function>
  void for_each_indexed(NodeId id, Function function) const {
    const Dims shape = input_shape(id, 0);
    const graph::Lookup lookup = graph_.lookup(id);
    const graph::Check check = graph_.check(id);
    const std::int64_t inner = element_count(shape.subspan(lookup.axis + 1));
    const std::int64_t run = inner * std::max<std::int64_t>(lookup.width, 1);
    const Array& indices = input(id, 1);
    std::int64_t next = 0;
    for (std::int64_t outer = 0; outer < element_count(shape.first(lookup.axis)); ++outer) {
      for (std::int64_t n = 0; n < indices.size(); ++n) {
        const auto index = from_bits<std::int64_t>(indices.get(n));
        const std::int64_t row = outer * check.extent + runtime::checked_index(index, check);
        for (std::int64_t at = 0; at < run; ++at) function(next++, row * inner + at);
      }
    }
  }

  Array gather(NodeId id) const {
    Array out = blank(id);
    const Array& source = input(id, 0);
    for_each_indexed(id,
                     [&](std::int64_t to, std::int64_t from) { out.set(to, source.get(from)); });
    return out;
  }

  Array scatter(NodeId id) const {
    Array out = copy_of_base(id);
    const auto combine = graph::scalar_function(graph_.fn(id), out.dtype(), out.dtype());
    for_each_indexed(id, [&](std::int64_t from, std::int64_t to) {
      out.set(to, combine(input(id, 2).get(from), out.get(to), 0));
    });
    return out;
  }

  Array check(NodeId id) const {
    const graph::Check check = graph_.check(id);
    for (std::int64_t at = 0; at < input(id, 0).size(); ++at)
      runtime::checked_index(from_bits<std::int64_t>(input(id, 0).get(at)), check);
    return generate(id, [](std::int64_t) { return Bits{1}; });
  }

  Array argsort(NodeId id) const {
    Array out = blank(id);
    const Array& rows = input(id, 0);
    const auto ordering = graph::Ordering::decode(graph_.attributes(id));
    const std::int64_t length = input_shape(id, 0).back();
    const std::int64_t kept = graph_.shape(id).back();
    auto order = detail::vector_of<std::int64_t>(static_cast<std::size_t>(length));
    for (std::int64_t start = 0, next = 0; start < rows.size(); start += length) {
      std::iota(order.begin(), order.end(), start);
      graph::with_sorted_type(rows.dtype(), [&]<class T>(T /*zero*/) {
        std::ranges::sort(order, {}, [&](std::int64_t at) {
          const auto bits = from_bits<graph::SortWord<T>>(rows.get(at));
          return std::pair(graph::sort_key<T>(bits, ordering.descending), at);
        });
      });
      for (const std::int64_t at : std::span(order).first(static_cast<std::size_t>(kept)))
        out.set(next++, ordering.gives_values ? rows.get(at) : to_bits(at - start));
    }
    return out;
  }

  Array reduce(NodeId id) const {
    const Dims shape = input_shape(id, 0);
    const Strides strides = row_major(shape);
    const AxisSet reduced = graph_.attribute(id);
    const auto starts = offsets_of(graph_.shape(id), without_axes(strides, reduced));
    const auto terms = offsets_of(without_axes(shape, ~reduced), without_axes(strides, ~reduced));
    const Array& operand = input(id, 0);
    const DType dtype = operand.dtype();
    const Fn fn = graph_.fn(id);
    const auto combine = graph::scalar_function(fn, dtype, dtype);
    return generate(id, [&](std::int64_t at) {
      const std::int64_t start = starts[static_cast<std::size_t>(at)];
      if (fn == Fn::add) return sum(operand, start, terms);
      Bits extreme = graph::identity_of(fn, dtype);
      for (const std::int64_t term : terms)
        extreme = combine(extreme, operand.get(start + term), 0);
      return extreme;
    });
  }

  static Bits sum(const Array& array, std::int64_t start, std::span<const std::int64_t> terms) {
    return with_type(array.dtype(), [&]<class T>(T /*zero*/) {
      using Wide = typename Sum<T>::Wide;
      Sum<T> total;
      for (const std::int64_t term : terms)
        total.add(static_cast<Wide>(from_bits<T>(array.get(start + term))));
      return total.result();
    });
  }

  Array contract(NodeId id) const {
    const graph::Contraction loops = graph_.contraction(id);
    const std::size_t rank = graph_.rank(id);
    const auto offsets = [&](const View& view, std::size_t operand) {
      const Strides strides = view.strides(row_major(input_shape(id, operand)));
      return std::pair(offsets_of(Dims(loops.extents).first(rank), Dims(strides).first(rank)),
                       offsets_of(Dims(loops.extents).subspan(rank), Dims(strides).subspan(rank)));
    };
    const auto a = offsets(loops.a, 0);
    const auto b = offsets(loops.b, 1);
    return with_type(graph_.dtype(id), [&]<class T>(T /*zero*/) {
      return generate(id, [&](std::int64_t at) {
        const auto position = static_cast<std::size_t>(at);
        const auto* row = reinterpret_cast<const T*>(input(id, 0).data(a.first[position]));
        const auto* column = reinterpret_cast<const T*>(input(id, 1).data(b.first[position]));
        using Wide = typename Sum<T>::Wide;
        Sum<T> total;
        for (std::size_t term = 0; term < a.second.size(); ++term) {
          total.add(static_cast<Wide>(row[a.second[term]]) *
                    static_cast<Wide>(column[b.second[term]]));
        }
        return total.result();
      });
    });
  }

  static graph::HostArray shown(const Array& array, Dims shape) {
    return {array.data(), Shape(shape), row_major(shape), array.dtype()};
  }

  std::vector<graph::HostArray> shown_inputs(NodeId id) const {
    std::vector<graph::HostArray> arrays;
    for (const NodeId given : graph_.inputs(id))
      arrays.push_back(shown(values_[given], graph_.shape(given)));
    return arrays;
  }

  std::vector<Array> input_values(NodeId id) const {
    std::vector<Array> values;
    for (const NodeId given : graph_.inputs(id)) values.push_back(values_[given]);
    return values;
  }

  void observe(NodeId id) const {
    const auto observation = graph::Observation::decode(graph_.attributes(id));
    observation.observer(observation.text, shown_inputs(id));
  }

  std::vector<Array> composite(NodeId id) const {
    const Graph& body = graph_.body(id);
    const auto composite = graph::Composite::decode(graph_.attributes(id));
    if (composite.routine == nullptr) return interpret(body, input_values(id), {watch_.tracks_nan});
    std::vector<Array> results;
    std::vector<graph::HostArray> places;
    for (const NodeId output : body.outputs) {
      results.emplace_back(element_count(body.shape(output)), body.dtype(output));
      places.push_back(shown(results.back(), body.shape(output)));
    }
    const std::vector<graph::HostArray> arguments = shown_inputs(id);
    composite.routine(std::span(arguments).first(composite.arguments), places);
    return results;
  }

  std::vector<Array> scan(NodeId id) const {
    const Graph& body = graph_.body(id);
    const graph::Scan loop = graph::Scan::decode(graph_.attributes(id));
    std::vector<Array> arguments = input_values(id);
    std::vector<Array> results(body.outputs.size());
    for (std::size_t at = loop.carries; at < results.size(); ++at) {
      const NodeId y = body.outputs[at];
      results[at] = Array(loop.length * element_count(body.shape(y)), body.dtype(y));
    }
    runtime::LoopPoll poll;
    for (std::int64_t count = 0; count < loop.length; ++count) {
      if (loop.guarded && arguments[0].get(0) == 0) break;
      poll.before_step(count);
      const std::int64_t step = loop.reverse ? loop.length - 1 - count : count;
      for (std::size_t at = loop.carries; at < loop.carries + loop.xs; ++at) {
        const Array& xs = input(id, at);
        const std::int64_t size = xs.size() / loop.length;
        arguments[at] = Array(size, xs.dtype());
        arguments[at].nan_source = xs.nan_source;
        copy_elements(arguments[at], 0, xs, step * size, size);
      }
      const std::vector<Array> outputs = interpret(body, arguments, {watch_.tracks_nan});
      std::copy_n(outputs.begin(), loop.carries, arguments.begin());
      for (std::size_t at = loop.carries; at < results.size(); ++at) {
        copy_elements(results[at], step * outputs[at].size(), outputs[at], 0, outputs[at].size());
        if (!results[at].nan_source) results[at].nan_source = outputs[at].nan_source;
      }
    }
    std::copy_n(arguments.begin(), loop.carries, results.begin());
    return results;
  }

  const Graph& graph_;
  std::span<const Array> parameters_;
  const Watch& watch_;
  std::vector<Array> values_;
  std::vector<std::vector<Array>> tuples_;
};

}  // namespace

std::vector<Array> interpret(const Graph& graph, std::span<const Array> parameters,
                             const Watch& watch) {
  return Interpreter(graph, parameters, watch).run();
}

}  // namespace jiffy::reference
