#include <utility>

#include "table/row.hpp"

namespace jiffy::test {
namespace {

constexpr Row::Arguments kLogits = {numbers({2, 3, 11})};
constexpr Row::Arguments kWithParameter = {numbers({19}), numbers({})};
constexpr Row::Arguments kWithTarget = {numbers({3, 11}), numbers({3, 11})};
constexpr Row::Arguments kWithProbabilities = {numbers({3, 11}), fractions({3, 11})};

Tensor linear_layer(const Tensor& x, const Tensor& weight, const Tensor& bias) {
  nn::Linear layer;
  layer.weight = weight;
  layer.bias = bias;
  return layer(x);
}

const Topic kActivationRows(
    "activations",
    {
        Row("gelu", kLogits, kAllAsFloats, CALL(nn::gelu(a)), "a * (1 + erf(a / 2**0.5)) / 2"),
        Row("silu", kLogits, kAllAsFloats, CALL(nn::silu(a)), "a / (1 + np.exp(-a))"),
        Row("sigmoid", kLogits, kAllAsFloats, CALL(nn::sigmoid(a)), "np.exp(-np.logaddexp(0, -a))",
            kElementwise),
        Row("log_sigmoid", kLogits, kAllAsFloats, CALL(nn::log_sigmoid(a)), "-np.logaddexp(0, -a)",
            kElementwise),
        Row("softplus", kLogits, kAllAsFloats, CALL(nn::softplus(a)), "np.logaddexp(0, a)",
            kElementwise),
        Row("leaky_relu", kWithParameter, kJustFloats, CALL(nn::leaky_relu(a, b)),
            "np.where(a > 0, a, b * a)", kElementwise),
        Row("elu", kWithParameter, kJustFloats, CALL(nn::elu(a, b)),
            "np.where(a > 0, a, b * np.expm1(a))", kElementwise),
        Row("softmax", kLogits, kAllAsFloats, CALL(nn::softmax(a)),
            "np.exp(a - logsumexp(a, -1, True))"),
        Row("log_softmax", kLogits, kAllAsFloats, CALL(nn::log_softmax(a, {0, 1})),
            "a - logsumexp(a, (0, 1), True)"),
        Row("logsumexp", kLogits, kAllAsFloats,
            CALL(std::pair(nn::logsumexp(a), nn::logsumexp(a, 1))),
            "logsumexp(a), logsumexp(a, 1)"),
        Row("Linear", {numbers({2, 2, 3}), numbers({11, 3}), numbers({11})}, kJustFloats,
            CALL(linear_layer(a, b, c)), "a @ b.T + c"),
    });

const Topic kLossRows(
    "losses",
    {
        Row("mse_loss", kWithTarget, kAllAsFloats, CALL(nn::mse_loss(a, b)), "np.mean((a - b)**2)"),
        Row("l1_loss", kWithTarget, kAllAsFloats, CALL(nn::l1_loss(a, b)), "np.mean(abs(a - b))"),
        Row("huber_loss", kWithTarget, kAllAsFloats, CALL(nn::huber_loss(a, b)),
            "np.where(abs(a - b) < 1, (a - b)**2 / 2, abs(a - b) - 0.5).mean()"),
        Row("hinge_loss", kWithTarget, kAllAsFloats, CALL(nn::hinge_loss(a, b)),
            "np.maximum(0, 1 - np.where(b == 0, -a, a * b)).mean()"),
        Row("binary_cross_entropy_with_logits", kWithProbabilities, kAllAsFloats,
            CALL(nn::binary_cross_entropy_with_logits(a, b)),
            "np.mean(np.logaddexp(0, a) - a * b)"),
        Row("cross_entropy", kWithProbabilities, kJustFloats, CALL(nn::cross_entropy(a, b)),
            "(b * (logsumexp(a, 1, True) - a)).sum(1).mean()"),
        Row("cross_entropy, of labels", {numbers({3, 11}), indices_below(11, {3})}, kAllAsFloats,
            CALL(nn::cross_entropy(a, b)), "np.mean(logsumexp(a, 1) - a[range(3), b])"),
    });

}  // namespace
}  // namespace jiffy::test
