// Gathers, scatters and checks whose indices are known, or bounded; and writes under a guard.

#include <algorithm>

#include "optimize/simplifier.hpp"

namespace jiffy::optimize {

bool Simplifier::passes(NodeId id, NodeId indices) {
  return ranges_.of(indices).is_below(in_.check(id).limit());
}

NodeId Simplifier::check(NodeId id, const NodeIds& inputs) {
  return passes(id, inputs[0]) && !ranges_.can_fail(inputs[0]) ? out_.add_constant(1, {}, bool_)
                                                               : keep(id, inputs);
}

/// At a constant index that is in range, a gather is a view, and a scatter that overwrites is an
/// update.
NodeId Simplifier::lookup(NodeId id, const NodeIds& inputs) {
  graph::Primitive primitive = in_.primitive(id);
  graph::Lookup lookup = in_.lookup(id);
  primitive.stage = stage_;
  lookup.is_proved = lookup.is_proved || passes(id, inputs[1]);
  primitive.attributes = lookup.encode();
  const bool gathers = primitive.op == Op::gather;
  if (!lookup.is_proved || !is_constant(inputs[1]) || out_.rank(inputs[1]) > 0 ||
      primitive.fn != Fn::copy) {
    return out_.add(primitive, inputs, in_.shape(id), in_.dtype(id));
  }
  const Dims array = in_.shape(in_.input(id, 0));
  View part = View::origin(array.size());
  part.start[lookup.axis] = out_.attributes(inputs[1])[0];
  for (std::size_t axis = 0; axis < array.size(); ++axis) {
    const std::int64_t extent = axis == lookup.axis ? lookup.width : array[axis];
    if (extent > 0) part.add_axis(extent, axis);
  }
  if (gathers) return view(inputs[0], part, in_.shape(id));
  return out_.add({.op = Op::update, .stage = stage_, .attributes = part.encode()},
                  NodeIds{inputs[0], inputs[2]}, array, in_.dtype(id));
}

/// A choice, by one bool, between a large array and itself after a few small writes. It becomes
/// those writes, each of the new slice or else of the old one.
std::optional<NodeId> Simplifier::guarded_write(const NodeIds& inputs, Dims shape) {
  constexpr std::int64_t kLeastElements = 64;
  constexpr std::size_t kMostWrites = 4;
  const NodeId mask = inputs[0];
  if (element_count(shape) < kLeastElements || out_.op(mask) != Op::view ||
      std::ranges::any_of(out_.view(mask).walks, &View::Walk::moves)) {
    return std::nullopt;
  }
  const auto is_small_write = [&](NodeId id) {
    return out_.op(id) == Op::scatter && element_count(out_.shape(out_.input(id, 1))) == 1 &&
           2 * element_count(out_.shape(out_.input(id, 2))) <= element_count(shape) &&
           (out_.fn(id) == Fn::copy || (out_.dtype(id) != bool_ && !is_half(out_.dtype(id))));
  };
  for (const std::size_t changed : {std::size_t{1}, std::size_t{2}}) {
    NodeId array = inputs[3 - changed];
    NodeIds writes;
    NodeId base = inputs[changed];
    for (; base != array && writes.size() < kMostWrites && is_small_write(base);
         base = out_.input(base, 0)) {
      writes.push_back(base);
    }
    if (base != array) continue;
    for (std::size_t at = writes.size(); at-- > 0;) {
      array = write_if(mask, changed == 1, writes[at], array);
    }
    return array;
  }
  return std::nullopt;
}

/// Makes a scatter's write in `array`, if the bool that `mask` repeats is `wanted`.
NodeId Simplifier::write_if(NodeId mask, bool wanted, NodeId scatter, NodeId array) {
  const DType dtype = out_.dtype(array);
  const NodeId index = out_.input(scatter, 1);
  NodeId next = out_.input(scatter, 2);
  const Shape shape(out_.shape(next));
  graph::Primitive primitive{
      .op = Op::gather, .stage = stage_, .attributes = out_.lookup(scatter).encode()};
  const NodeId old = out_.add(primitive, NodeIds{array, index}, shape, dtype);
  if (out_.fn(scatter) != Fn::copy) next = map(out_.fn(scatter), {old, next}, shape, dtype);
  View repeated = View::origin(out_.shape(mask).size());
  repeated.walks.resize(shape.size());
  const NodeId slice =
      map(Fn::select, {view(mask, repeated, shape), wanted ? next : old, wanted ? old : next},
          shape, dtype);
  primitive.op = Op::scatter;
  return out_.add(primitive, NodeIds{array, index, slice}, Shape(out_.shape(array)), dtype);
}

}  // namespace jiffy::optimize
