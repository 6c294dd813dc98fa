// Sequences and optional values. They exist only while tracing, so their lengths must be known
// then.

#include <algorithm>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/tensor/handle.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

Value sequence_of(Tensors items) {
  Value value;
  value.sequence = std::move(items);
  return value;
}

const Tensors& items_in(const Value& value) {
  if (!value.sequence) reject("its input must be a sequence");
  return *value.sequence;
}

/// The position that an input gives, or else `last`, which is the highest that it may be.
std::int64_t position_in(const Call& call, std::size_t input, std::int64_t last) {
  const std::int64_t count = std::ssize(items_in(call.value(0)));
  const std::int64_t position = call.has(input) ? call.known_integer(input) : last;
  if (position < -count || position > last)
    throw Error(fmt::format("position {} is out of range for {} tensors", position, count),
                Error::Kind::index);
  return position < 0 ? position + count : position;
}

Tensor sequence_item(const Call& call) {
  const Tensors& items = items_in(call.value(0));
  if (detail::is_traced(call[1])) return take(stack(items), call.scalar(1));
  return items[static_cast<std::size_t>(position_in(call, 1, std::ssize(items) - 1))];
}

Values with_item(const Call& call) {
  Tensors items = items_in(call.value(0));
  items.insert(items.begin() + position_in(call, 2, std::ssize(items)), call[1]);
  return {sequence_of(std::move(items))};
}

Values without_item(const Call& call) {
  Tensors items = items_in(call.value(0));
  items.erase(items.begin() + position_in(call, 1, std::ssize(items) - 1));
  return {sequence_of(std::move(items))};
}

Values split_to_sequence(const Call& call) {
  const Tensor x = call[0];
  const std::int64_t axis = call.axis(x.ndim(), 0);
  if (!call.has(1) && !call.flag("keepdims", true)) return {sequence_of(unstack(x, axis))};
  if (call.has(1) && call[1].ndim() > 0)
    return {sequence_of(split_by_lengths(x, call.known_integers(1), axis))};
  const std::int64_t each = call.has(1) ? checked_setting("split", call.known_integer(1), 1) : 1;
  Integers lengths(
      static_cast<std::size_t>(checked_setting("the number of parts", x.shape(axis) / each, 0)),
      each);
  if (x.shape(axis) % each != 0) lengths.push_back(x.shape(axis) % each);
  return {sequence_of(split_by_lengths(x, lengths, axis))};
}

Tensor joined_items(const Call& call) {
  const Tensors& items = items_in(call.value(0));
  return call.flag("new_axis") ? stack(items, call.integer("axis"))
                               : concat(items, call.integer("axis"));
}

Values mapped_items(const Call& call) {
  const std::size_t count = items_in(call.value(0)).size();
  Values results(call.output_count(), sequence_of({}));
  for (std::size_t at = 0; at < count; ++at) {
    Values inputs = call.values();
    for (Value& input : inputs) {
      if (!input.sequence) continue;
      if (input.sequence->size() != count) reject("its sequences differ in length");
      input = Value((*input.sequence)[at]);
    }
    const Tensors outputs = tensors_in(call.run("body", std::move(inputs)));
    if (outputs.size() != results.size()) reject("its body must give {} outputs", results.size());
    for (std::size_t output = 0; output < outputs.size(); ++output)
      results[output].sequence->push_back(outputs[output]);
  }
  return results;
}

bool is_present(const Call& call) {
  return call.has(0) && (call.value(0).tensor.has_value() || call.value(0).sequence);
}

Values optional_contents(const Call& call) {
  if (!is_present(call)) reject("the optional value is absent");
  return call.values();
}

constexpr auto kSequences = std::to_array<Operator>({
    {"ConcatFromSequence", "M", &joined_items, "axis new_axis"},
    {"Optional", "m", +[](const Call& call) { return call.has(0) ? call.values() : Values(1); },
     "type"},
    {"OptionalGetElement", "M", &optional_contents},
    {"OptionalHasElement", "t", +[](const Call& call) { return Tensor(is_present(call)); }},
    {"SequenceAt", "MC", &sequence_item},
    {"SequenceConstruct", "M*",
     +[](const Call& call) { return Values{sequence_of(call.tensors())}; }},
    {"SequenceEmpty", "", +[](const Call& /*call*/) { return Values{sequence_of({})}; }, "dtype"},
    {"SequenceErase", "Mc", &without_item},
    {"SequenceInsert", "MMc", &with_item},
    {"SequenceLength", "T",
     +[](const Call& call) { return full({}, std::ssize(items_in(call.value(0)))); }},
    {"SequenceMap", "X*", &mapped_items, "body"},
    {"SplitToSequence", "Mc", &split_to_sequence, "axis keepdims"},
});

}  // namespace

Operators sequence_operators() { return kSequences; }

}  // namespace jiffy::onnx
