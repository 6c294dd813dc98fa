#pragma once

#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"

// The table of functions whose derivatives are checked. A new rule needs a row here.

namespace jiffy::test {

using Arguments = std::vector<Tensor>;

struct GradientCase {
  const char* name;
  /// Of the arguments, which are float64.
  std::vector<Shape> shapes;
  std::function<Tensor(const Arguments&)> function;
};

inline GradientCase unary_case(const char* name, Tensor (*function)(const Tensor&)) {
  return {name, {{2, 5}}, [=](const Arguments& x) { return function(x[0]); }};
}

inline GradientCase binary_case(const char* name,
                                Tensor (*function)(const Tensor&, const Tensor&)) {
  return {name, {{3, 1}, {4}}, [=](const Arguments& x) { return function(x[0], x[1]); }};
}

inline Tensor assigned(Tensor x, const std::vector<Index>& indices, const Tensor& value) {
  x.at(indices) = value;
  return x;
}

inline Tensor flat(const std::pair<Tensor, Tensor>& results) {
  return concat({reshape(results.first, {results.first.size()}),
                 reshape(results.second, {results.second.size()})});
}

/// From the first state, the inputs and the weights.
inline Tensor recurrent(const Arguments& x, bool reverse) {
  const auto step = [&](const Tensor& h, const Tensor& item) {
    const Tensor next = tanh(matmul(x[2], h) + item);
    return std::pair(next, next * h);
  };
  return flat(scan(step, x[0], x[1], {.reverse = reverse}));
}

inline std::vector<GradientCase> elementwise_cases() {
  return {
      unary_case("negative", negative),
      unary_case("abs", abs),
      unary_case("sign", sign),
      unary_case("square", square),
      unary_case("floor", floor),
      unary_case("ceil", ceil),
      unary_case("exp", exp),
      unary_case("expm1", expm1),
      unary_case("tanh", tanh),
      unary_case("sin", sin),
      unary_case("cos", cos),
      unary_case("erf", erf),
      unary_case("relu", relu),
      binary_case("add", add),
      binary_case("subtract", subtract),
      binary_case("multiply", multiply),
      binary_case("divide", divide),
      binary_case("floor_divide", floor_divide),
      binary_case("remainder", remainder),
      binary_case("maximum", maximum),
      binary_case("minimum", minimum),
      {"sqrt", {{5}}, [](const Arguments& x) { return sqrt(abs(x[0])); }},
      {"log", {{5}}, [](const Arguments& x) { return log(abs(x[0])); }},
      {"log1p", {{5}}, [](const Arguments& x) { return log1p(x[0] / 2); }},
      {"pow", {{2, 3}, {3}}, [](const Arguments& x) { return pow(abs(x[0]), x[1]); }},
      {"pow, multiplied out",
       {{5}},
       [](const Arguments& x) { return pow(x[0], 3) + pow(x[0], 4) + pow(x[0], 0); }},
      {"pow, of a negative base",
       {{5}},
       [](const Arguments& x) { return pow(x[0], 5) + pow(x[0], -1); }},
      {"pow, of a number", {{5}}, [](const Arguments& x) { return pow(2.5, x[0]); }},
      {"clip", {{9}, {}, {}}, [](const Arguments& x) { return clip(x[0], -abs(x[1]), abs(x[2])); }},
      {"where",
       {{2, 3}, {3}, {}},
       [](const Arguments& x) { return where(x[0] > 0, x[1], x[2] * x[0]); }},
      {"astype, through integers",
       {{5}},
       [](const Arguments& x) { return x[0] * astype(x[0] * 3, int32); }},
      {"a value used thrice", {{5}}, [](const Arguments& x) { return x[0] * x[0] + x[0]; }},
      {"an unused argument", {{5}, {2, 3}}, [](const Arguments& x) { return x[0]; }},
      {"a distribution's parameters",
       {{3}, {}},
       [](const Arguments& x) { return Rng(0).normal({2, 3}, x[0], x[1], float64); }},
  };
}

inline std::vector<GradientCase> movement_cases() {
  return {
      {"slice",
       {{2, 3, 4}},
       [](const Arguments& x) { return x[0](1, slice({}, {}, 2), slice(3, 0, -2)); }},
      {"newaxis",
       {{2, 3}},
       [](const Arguments& x) { return x[0](newaxis, ellipsis, -1, newaxis); }},
      {"empty slice", {{5}}, [](const Arguments& x) { return x[0](slice(2, 2)); }},
      {"flip", {{2, 3, 4}}, [](const Arguments& x) { return flip(x[0], {0, 2}); }},
      {"permute_dims",
       {{2, 3, 4}},
       [](const Arguments& x) { return permute_dims(x[0], {2, 0, 1}); }},
      {"broadcast_to", {{3, 1}}, [](const Arguments& x) { return broadcast_to(x[0], {2, 3, 4}); }},
      {"broadcast of a slice",
       {{2, 3}},
       [](const Arguments& x) { return broadcast_to(x[0](slice(), slice(1, 2)), {2, 2, 2}); }},
      {"reshape",
       {{2, 3, 4}},
       [](const Arguments& x) { return reshape(transpose(x[0]), {6, -1}); }},
      {"squeeze and expand_dims",
       {{1, 3, 1}},
       [](const Arguments& x) { return expand_dims(squeeze(x[0], 0), 0); }},
      {"concat",
       {{2, 3}, {2, 1}},
       [](const Arguments& x) { return concat({x[0], x[1], x[0]}, 1); }},
      {"stack", {{2, 3}, {2, 3}}, [](const Arguments& x) { return stack({x[0], x[1]}, 1); }},
      {"take",
       {{2, 3, 4}},
       [](const Arguments& x) { return take(x[0], asarray({2, -1, 0, 2}, {2, 2}), 1); }},
      {"computed indices",
       {{2, 3, 4}},
       [](const Arguments& x) { return x[0](Tensor(1), slice(), Tensor(-2)); }},
      {"at",
       {{2, 3, 4}, {2}},
       [](const Arguments& x) { return assigned(x[0], {1, slice(), slice({}, {}, -2)}, x[1]); }},
      {"at, overlapping",
       {{5}},
       [](const Arguments& x) { return assigned(x[0], {slice(1, {})}, x[0](slice({}, -1))); }},
      {"at, whole",
       {{2, 3}, {3}},
       [](const Arguments& x) { return assigned(x[0], {ellipsis}, x[1]); }},
      {"at, computed indices",
       {{2, 3, 4}, {3}},
       [](const Arguments& x) { return assigned(x[0], {Tensor(0), slice(), Tensor(2)}, x[1]); }},
  };
}

inline std::vector<GradientCase> summing_cases() {
  const auto product = [](const Arguments& x) { return matmul(x[0], x[1]); };
  return {
      {"sum", {{2, 3, 4}}, [](const Arguments& x) { return sum(x[0]); }},
      {"sum, over axes", {{2, 3, 4}}, [](const Arguments& x) { return sum(x[0], {0, 2}); }},
      {"sum, of nothing", {{0, 3}}, [](const Arguments& x) { return sum(x[0], 0); }},
      {"mean", {{2, 3, 4}}, [](const Arguments& x) { return mean(x[0], 1, true); }},
      {"max", {{2, 3, 4}}, [](const Arguments& x) { return max(x[0], {1, 2}); }},
      {"min", {{2, 3, 4}}, [](const Arguments& x) { return min(x[0], 0, true); }},
      {"max, of a broadcast",
       {{5}},
       [](const Arguments& x) { return max(broadcast_to(x[0], {3, 5}), 0); }},
      {"matmul, matrices", {{2, 3}, {3, 4}}, product},
      {"matmul, vectors", {{3}, {3}}, product},
      {"matmul, matrix and vector", {{2, 3}, {3}}, product},
      {"matmul, vector and batch", {{3}, {2, 3, 4}}, product},
      {"matmul, batches", {{2, 2, 3}, {2, 3, 2}}, product},
      {"matmul, batch and matrix", {{2, 2, 3}, {3, 2}}, product},
      {"matmul, broadcast batches", {{2, 1, 2, 3}, {3, 3, 1}}, product},
      {"matmul, inner extent 1", {{3, 1}, {1, 2}}, product},
      {"matmul, inner extent 0", {{2, 0}, {0, 3}}, product},
      {"matmul, by its own transpose",
       {{2, 3}},
       [](const Arguments& x) { return matmul(x[0], transpose(x[0])); }},
  };
}

inline std::vector<GradientCase> network_cases() {
  return {
      unary_case("gelu", nn::gelu),
      unary_case("silu", nn::silu),
      unary_case("sigmoid", nn::sigmoid),
      unary_case("log_sigmoid", nn::log_sigmoid),
      unary_case("softplus", nn::softplus),
      {"leaky_relu", {{5}, {}}, [](const Arguments& x) { return nn::leaky_relu(x[0], x[1]); }},
      {"elu", {{5}, {}}, [](const Arguments& x) { return nn::elu(x[0], x[1]); }},
      {"softmax", {{2, 3, 4}}, [](const Arguments& x) { return nn::softmax(x[0]); }},
      {"log_softmax",
       {{2, 3, 4}},
       [](const Arguments& x) { return nn::log_softmax(x[0], {0, 1}); }},
      {"logsumexp", {{2, 3, 4}}, [](const Arguments& x) { return nn::logsumexp(x[0], 1); }},
      {"mse_loss", {{3, 4}, {3, 4}}, [](const Arguments& x) { return nn::mse_loss(x[0], x[1]); }},
      {"l1_loss", {{3, 4}, {3, 4}}, [](const Arguments& x) { return nn::l1_loss(x[0], x[1]); }},
      {"huber_loss",
       {{3, 4}, {3, 4}},
       [](const Arguments& x) { return nn::huber_loss(x[0], x[1]); }},
      {"hinge_loss",
       {{3, 4}, {3, 4}},
       [](const Arguments& x) { return nn::hinge_loss(x[0], x[1]); }},
      {"binary_cross_entropy_with_logits",
       {{3, 4}, {3, 4}},
       [](const Arguments& x) { return nn::binary_cross_entropy_with_logits(x[0], x[1]); }},
      {"cross_entropy",
       {{3, 4}, {3, 4}},
       [](const Arguments& x) { return nn::cross_entropy(x[0], x[1]); }},
      {"cross_entropy, of labels",
       {{3, 4}},
       [](const Arguments& x) { return nn::cross_entropy(x[0], asarray({3, 0, 3})); }},
      {"Linear",
       {{2, 2, 3}, {4, 3}, {4}},
       [](const Arguments& x) {
         nn::Linear layer;
         layer.weight = x[1];
         layer.bias = x[2];
         return layer(x[0]);
       }},
  };
}

inline std::vector<GradientCase> scan_cases() {
  return {
      {"a recurrent layer",
       {{3}, {4, 3}, {3, 3}},
       [](const Arguments& x) { return recurrent(x, false); }},
      {"reversed", {{3}, {4, 3}, {3, 3}}, [](const Arguments& x) { return recurrent(x, true); }},
      {"one step", {{3}, {1, 3}, {3, 3}}, [](const Arguments& x) { return recurrent(x, false); }},
      {"no steps", {{3}, {0, 3}, {3, 3}}, [](const Arguments& x) { return recurrent(x, false); }},
      {"only the last carry",
       {{2}, {3, 2}},
       [](const Arguments& x) {
         const auto step = [](const Tensor& h, const Tensor& item) {
           return std::pair(sin(h * item), h);
         };
         return scan(step, x[0], x[1]).first;
       }},
      {"only the ys",
       {{2}, {3, 2}},
       [](const Arguments& x) {
         const auto step = [](const Tensor& h, const Tensor& item) {
           return std::pair(h + item, h * item);
         };
         return scan(step, x[0], x[1]).second;
       }},
      {"a number as the carry",
       {{4}},
       [](const Arguments& x) {
         const auto step = [](const Tensor& h, const Tensor& item) {
           return std::pair(h * item + 1, h);
         };
         return scan(step, 0.5, x[0]).second;
       }},
      {"hoisted and returned invariants",
       {{2, 3}, {4, 3}},
       [](const Arguments& x) {
         const auto step = [&](const Tensor& h, const Tensor& item) {
           return std::pair(h * exp(x[0](1)) * item, transpose(x[0]));
         };
         return flat(scan(step, x[0](0), x[1] / 2));
       }},
      {"carries that pass a value along",
       {{2}, {2}, {2}},
       [](const Arguments& x) {
         const auto step = [](const Arguments& h, std::tuple<> none) {
           return std::pair(Arguments{h[1], sin(h[2]), h[0] * h[1]}, none);
         };
         return scan(step, x, std::tuple<>(), {.length = 4}).first[0];
       }},
      {"an integer carry as an index",
       {{2}, {3, 2}},
       [](const Arguments& x) {
         const auto step = [&](const Arguments& h, std::tuple<>) {
           return std::pair(Arguments{h[0] * x[1](h[1] % 3), h[1] + 1}, h[0]);
         };
         return scan(step, Arguments{x[0], 0}, std::tuple<>(), {.length = 5}).second;
       }},
      {"nested",
       {{}, {3, 2}, {}},
       [](const Arguments& x) {
         const auto inner = [&](const Tensor& h, const Tensor& item) {
           return std::pair(sin(h * x[2] + item), h);
         };
         const auto outer = [&](const Tensor& h, const Tensor& row) {
           return scan(inner, h, row, {.reverse = true});
         };
         return flat(scan(outer, x[0], x[1]));
       }},
      {"gradient descent as the body",
       {{3}, {4, 3}, {}},
       [](const Arguments& x) {
         const auto loss = [](const Tensor& w, const Tensor& item) { return sum(sin(w * item)); };
         const auto step = [&](const Tensor& w, const Tensor& item) {
           return std::pair(w - x[2] / 4 * grad(loss)(w, item), std::tuple<>());
         };
         return scan(step, x[0], x[1]).first;
       }},
  };
}

}  // namespace jiffy::test
