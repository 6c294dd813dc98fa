#include "onnx/running/call.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/tensor/handle.hpp"
#include "onnx/operators/axes.hpp"
#include "onnx/operators/operator.hpp"

namespace jiffy::onnx {
namespace {

using AttributeKind = Attribute::Kind;

bool is_half_type(DType dtype) { return dtype == float16 || dtype == bfloat16; }

struct Translator {
  const Call& call;

  Values operator()(Unary function) const { return {function(call[0])}; }
  Values operator()(Binary function) const {
    Tensor result = call[0];
    for (std::size_t at = 1; at < call.input_count(); ++at) result = function(result, call[at]);
    return {result};
  }
  Values operator()(OneOutput function) const { return {function(call)}; }
  Values operator()(AnyOutputs function) const { return function(call); }
};

template <class T>
T only_element(const std::vector<T>& elements, std::size_t input) {
  if (elements.size() != 1) reject("input {} must be one number, not {}", input, elements.size());
  return elements[0];
}

}  // namespace

std::int64_t checked_setting(std::string_view name, std::int64_t number, std::int64_t least) {
  if (number < least || number > kLargestSetting) reject("{} cannot be {}", name, number);
  return number;
}

Tensor widened(const Tensor& x) { return is_half_type(x.dtype()) ? astype(x, float32) : x; }

Values Call::translate() const {
  Values results = std::visit(Translator{*this}, node_->op->translation);
  if (!node_->op->has(Trait::widens)) return results;
  const DType dtype = tensor_in(value(0)).dtype();
  for (Value& result : results) {
    if (is_half_type(dtype) && result.tensor.has_value() && result.tensor.dtype() == float32)
      result.tensor = astype(result.tensor, dtype);
  }
  return results;
}

std::string_view Call::operator_name() const { return node_->op->name; }

bool Call::wants(std::size_t output) const {
  return output < output_count() && node_->outputs[output].origin != Operand::Origin::absent;
}

Rng& Call::rng() const {
  Rng* const rng = frame_->surroundings().rng;
  if (rng == nullptr)
    reject("it draws random numbers; give the model an Rng, or export it in evaluation mode");
  return *rng;
}

bool Call::has(std::size_t input) const {
  return input < input_count() && node_->inputs[input].origin != Operand::Origin::absent;
}

const Value& Call::value(std::size_t input) const {
  if (!has(input)) reject("input {} is missing", input);
  return (*frame_)[node_->inputs[input]];
}

Tensor Call::operator[](std::size_t input) const {
  const Tensor& x = tensor_in(value(input));
  return node_->op->has(Trait::widens) ? widened(x) : x;
}

std::optional<Tensor> Call::optional(std::size_t input) const {
  return has(input) ? std::optional((*this)[input]) : std::nullopt;
}

Values Call::values(std::size_t first) const {
  Values all;
  for (std::size_t at = first; at < input_count(); ++at) all.push_back(value(at));
  return all;
}

Tensors Call::tensors(std::size_t first) const {
  Tensors all;
  for (std::size_t at = first; at < input_count(); ++at) all.push_back((*this)[at]);
  return all;
}

Tensor Call::with_rank(std::size_t input, std::int64_t rank) const {
  Tensor x = (*this)[input];
  if (x.ndim() != rank)
    reject("input {} must have {} axes, not shape {}", input, rank, to_string(x.shape()));
  return x;
}

Tensor Call::scalar(std::size_t input) const {
  const Tensor x = (*this)[input];
  if (x.size() != 1) reject("input {} must be one number, not {}", input, x.size());
  return reshape(x, {});
}

Tensor Call::known(std::size_t input) const {
  const Tensor& x = tensor_in(value(input));
  if (detail::is_traced(x)) {
    throw Error(fmt::format("its result's shape depends on the values of input {}, which are "
                            "traced; call the model outside jit and vmap, or capture what gives "
                            "those values instead of passing it",
                            input),
                Error::Kind::type);
  }
  checked_setting("the length of a list of settings", x.size(), 0);
  return x;
}

Integers Call::known_integers(std::size_t input) const {
  return known(input).to_vector<std::int64_t>();
}

std::int64_t Call::known_integer(std::size_t input) const {
  return only_element(known_integers(input), input);
}

Reals Call::known_reals(std::size_t input) const { return known(input).to_vector<double>(); }

double Call::known_real(std::size_t input) const { return only_element(known_reals(input), input); }

const Attribute* Call::find(std::string_view name) const {
  const auto found = std::ranges::find(node_->attributes, name, &Attribute::name);
  return found == node_->attributes.end() ? nullptr : &*found;
}

const Attribute& Call::require(std::string_view name, AttributeKind kind, bool is_single) const {
  const Attribute* const attribute = find(name);
  if (attribute == nullptr) reject("it lacks the attribute {}", name);
  const std::size_t count = kind == AttributeKind::reals   ? attribute->reals.size()
                            : kind == AttributeKind::texts ? attribute->texts.size()
                                                           : attribute->integers.size();
  if (attribute->kind != kind || (is_single && count != 1))
    reject("its attribute {} has the wrong type", name);
  return *attribute;
}

std::int64_t Call::integer(std::string_view name, std::optional<std::int64_t> fallback) const {
  return fallback && !has(name) ? *fallback
                                : require(name, AttributeKind::integers, true).integers[0];
}

bool Call::flag(std::string_view name, bool fallback) const {
  return integer(name, fallback ? 1 : 0) != 0;
}

std::int64_t Call::count(std::string_view name, std::optional<std::int64_t> fallback) const {
  return checked_setting(name, integer(name, fallback), 1);
}

std::int64_t Call::axis(std::int64_t rank, std::optional<std::int64_t> fallback) const {
  return from_front(integer("axis", fallback), rank);
}

std::optional<DType> Call::dtype(std::string_view name) const {
  const std::int64_t code = integer(name, 0);
  return code == 0 ? std::nullopt : std::optional(dtype_for(code));
}

double Call::real(std::string_view name, std::optional<double> fallback) const {
  return fallback && !has(name) ? *fallback : require(name, AttributeKind::reals, true).reals[0];
}

std::string_view Call::text(std::string_view name) const {
  return require(name, AttributeKind::texts, true).texts[0];
}

std::string_view Call::choice(std::string_view name,
                              std::initializer_list<std::string_view> words) const {
  if (!has(name)) return *words.begin();
  const std::string_view word = text(name);
  if (std::ranges::find(words, word) == words.end())
    reject("{} is {}, and must be one of {}", name, io::quote(word),
           fmt::join(words.begin(), words.end(), ", "));
  return word;
}

Integers Call::integers(std::string_view name, const Integers& fallback) const {
  return has(name) ? require(name, AttributeKind::integers, false).integers : fallback;
}

Reals Call::reals(std::string_view name) const {
  return has(name) ? require(name, AttributeKind::reals, false).reals : Reals();
}

std::vector<std::string> Call::texts(std::string_view name) const {
  return has(name) ? require(name, AttributeKind::texts, false).texts : std::vector<std::string>();
}

Tensor Call::tensor(std::string_view name) const {
  const auto place =
      static_cast<std::size_t>(require(name, AttributeKind::tensor, true).integers[0]);
  return (*frame_)[{Operand::Origin::constant, place}].tensor;
}

std::optional<Integers> Call::setting(std::string_view name, std::size_t input) const {
  if (has(input)) return known_integers(input);
  return has(name) ? std::optional(integers(name)) : std::nullopt;
}

Values Call::run(std::string_view name, Values inputs) const {
  const auto place =
      static_cast<std::size_t>(require(name, AttributeKind::graph, true).integers[0]);
  return Frame(frame_->surroundings(), frame_, node_->bodies[place]).run(std::move(inputs));
}

}  // namespace jiffy::onnx
