#include "jiffy/transform/primitives.hpp"

#include <atomic>
#include <bit>
#include <cstring>

#include "base/fail.hpp"
#include "graph/scalar.hpp"
#include "graph/threefry.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "tensor/composite.hpp"
#include "tensor/record.hpp"
#include "tensor/trace.hpp"

namespace jiffy::primitives {
namespace {

void check_alike(const char* operation, const Tensor& a, const Tensor& b, bool is_accepted) {
  if (is_accepted && a.dtype() == b.dtype() && a.shape() == b.shape()) return;
  fail(Error::Kind::type, "{}: not defined for {}{} and {}{}", operation, a.dtype(), a.shape(),
       b.dtype(), b.shape());
}

// A host call is a composite. Its arguments are a number that no other call has, the function's
// address, a bool for each of the function's arrays that tells whether it has elements, and then
// the arguments that do. Its results are a bool for an effect to wait on, and then those with
// elements.
constexpr std::size_t kHeaderArguments = 3;

void run_host_call(std::span<const graph::HostArray> arguments,
                   std::span<const graph::HostArray> results) {
  const HostFunction* function = nullptr;
  std::memcpy(static_cast<void*>(&function), arguments[1].first, sizeof(std::int64_t));
  // The first result's bool is true, so it tells where the arguments end.
  const std::span has_elements(arguments[2].first, static_cast<std::size_t>(arguments[2].shape[0]));
  std::vector<std::byte*> places;
  std::size_t argument_count = 0;
  for (std::size_t next = kHeaderArguments; const std::byte flag : has_elements) {
    if (flag == std::byte{0}) {
      places.push_back(nullptr);
    } else if (const std::size_t at = next++; at == arguments.size()) {
      argument_count = places.size();
    } else {
      places.push_back(
          (at < arguments.size() ? arguments[at] : results[at - arguments.size()]).first);
    }
  }
  *results[0].first = std::byte{1};
  (*function)(std::span(places).first(argument_count), std::span(places).subspan(argument_count));
}

/// The settings are each result's dtype, rank and extents.
std::vector<Tensor> blank_results(std::span<const Tensor> /*arguments*/, Dims settings) {
  std::vector<Tensor> results{zeros({}, bool_)};
  while (!settings.empty()) {
    const Dims shape = settings.subspan(2, static_cast<std::size_t>(settings[1]));
    results.push_back(zeros(Shape(shape), static_cast<DType>(settings[0])));
    settings = settings.subspan(2 + shape.size());
  }
  return results;
}

constexpr detail::Composite kHostCall{
    .name = "call_host",
    .expand = blank_results,
    .push_forward = [](const detail::Application& /*use*/,
                       std::span<const Tensor> /*tangents*/) -> std::vector<Tensor> {
      fail("call_host: it has no derivative; give it one with custom_vjp");
    },
    .batch = [](std::span<const Tensor> /*arguments*/, const std::vector<bool>& /*is_batched*/,
                Dims /*settings*/) -> std::vector<Tensor> {
      fail("call_host: it cannot be used under vmap; call it in a scan");
    },
    .routine = [](std::span<const Tensor> /*arguments*/, Dims /*settings*/) -> graph::Routine {
      return run_host_call;
    },
    .needs_routine = true};

/// A number that belongs to the innermost trace. What depends on it is neither shared with another
/// call, nor hoisted out of a loop, nor computed once by `jit`.
Tensor own_number() {
  static std::atomic<std::int64_t> last;
  Tensor number = detail::alias(full({}, ++last, int64));
  detail::node_of(number).trace = detail::Trace::innermost_id();
  detail::node_of(number).constant = false;
  return number;
}

}  // namespace

Tensor bitcast(const Tensor& x, DType dtype) {
  const auto has_plain_bits = [](DType each) { return is_integer(each) || is_floating(each); };
  if (size_of(x.dtype()) != size_of(dtype) || !has_plain_bits(x.dtype()) || !has_plain_bits(dtype))
    fail(Error::Kind::type, "bitcast: {} cannot be read as {}", x.dtype(), dtype);
  const detail::Node& node = detail::node_of(x);
  if (node.is_literal())
    return detail::make_literal(load_bits(&node.value.literal, dtype), node.shape, dtype);
  if (node.dtype == dtype || (is_integer(node.dtype) && is_integer(dtype)))
    return detail::convert(x, dtype);
  // Kernels reinterpret a half only as its unsigned bits.
  if (size_of(dtype) == 2 && node.dtype != uint16 && dtype != uint16)
    return bitcast(bitcast(x, uint16), dtype);
  return detail::map(graph::Fn::bitcast, {x}, dtype);
}

Tensor fma(const Tensor& a, const Tensor& b, const Tensor& c) {
  check_alike("fma", a, b, a.dtype() == float32 || a.dtype() == float64);
  check_alike("fma", a, c, true);
  return detail::map(graph::Fn::fma, {a, b, c}, a.dtype());
}

std::pair<Tensor, Tensor> threefry(const Tensor& key0, const Tensor& key1, const Tensor& counter0,
                                   const Tensor& counter1) {
  for (const Tensor& word : {key1, counter0, counter1})
    check_alike("threefry", key0, word, key0.dtype() == uint32);
  // The one node for it compiles sooner, but its 64-bit values leave a kernel half its lanes.
  constexpr std::int64_t kMostPacked = 16;
  if (key0.size() > kMostPacked) return graph::threefry(key0, key1, counter0, counter1);
  const auto packed = [](const Tensor& low, const Tensor& high) {
    return astype(low, uint64) | (astype(high, uint64) << 32);
  };
  const Tensor bits =
      detail::map(graph::Fn::threefry, {packed(key0, key1), packed(counter0, counter1)}, uint64);
  return {astype(bits, uint32), astype(bits >> 32, uint32)};
}

std::optional<double> known_value(const Tensor& x) {
  const detail::Node& node = detail::node_of(x);
  if (!node.is_literal() || is_complex(node.dtype) || x.size() == 0) return std::nullopt;
  return from_bits<double>(graph::convert_bits(node.value.literal, node.dtype, float64));
}

std::vector<Tensor> call_host(const HostFunction& function, std::span<const Tensor> arguments,
                              std::span<const ArrayType> results, bool has_effects) {
  std::vector<Tensor> inputs(kHeaderArguments);
  std::vector<bool> has_elements;
  for (const Tensor& x : arguments) {
    has_elements.push_back(x.size() > 0);
    if (x.size() > 0) inputs.push_back(x);
  }
  has_elements.push_back(true);
  graph::Attributes settings;
  for (const auto& [shape, dtype] : results) {
    check_shape("call_host", shape);
    has_elements.push_back(element_count(shape) > 0);
    if (!has_elements.back()) continue;
    settings.push_back(static_cast<std::int64_t>(dtype));
    settings.push_back(std::ssize(shape));
    settings.append(shape);
  }
  inputs[0] = own_number();
  inputs[1] = full({}, std::bit_cast<std::int64_t>(&function), int64);
  inputs[2] = asarray(has_elements);
  const std::vector<Tensor> written = detail::apply_composite(kHostCall, inputs, settings);
  const auto ignore = [](const std::string& /*text*/, std::span<const graph::HostArray> /*done*/) {
  };
  if (has_effects) detail::observe({ignore, "call_host"}, std::span(written).first(1));

  std::vector<Tensor> outputs;
  outputs.reserve(results.size());
  for (std::size_t next = 1; const auto& [shape, dtype] : results)
    outputs.push_back(element_count(shape) > 0 ? written[next++] : zeros(shape, dtype));
  return outputs;
}

}  // namespace jiffy::primitives
