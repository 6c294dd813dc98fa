#include "support/pytorch.hpp"

#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "jiffy/jiffy.hpp"
#include "support/expect.hpp"

namespace jiffy::test {
namespace {

using Point = std::pair<Tensor, Tensor>;

Tensor joined(const Point& point) { return concat({point.first, point.second}, std::nullopt); }

/// Rosenbrock's function.
Tensor valley(const Point& point) {
  const Tensor head = joined(point)(slice({}, -1));
  const Tensor tail = joined(point)(slice(1, {}));
  return sum(100 * square(tail - square(head)) + square(1 - head));
}

Point valley_start() {
  return {asarray<double>({-1.2, 1}), asarray<double>({0.5, -0.3, 0.8, 1.5}, {2, 2})};
}

template <class Optimizer>
void plain_step(Point& point, Optimizer& optimizer) {
  optimizer.update(point, grad(valley)(point));
}

/// Checks the parameters after each step, lazily and under `jit`, with the rate assigned anew for
/// each if there is a schedule.
template <class Optimizer>
void expect_path(const std::string& name, const Optimizer& fresh,
                 void (*step)(Point&, Optimizer&) = plain_step, double tolerance = 1e-12,
                 const std::function<double(std::int64_t)>& schedule = {}) {
  const Tensor expected = load(pytorch_case("optimizers")).at(name);
  const auto compiled = jit(step);
  for (const bool jitted : {false, true}) {
    Point point = valley_start();
    Optimizer optimizer = fresh;
    for (std::int64_t at = 0; at < expected.shape(0); ++at) {
      if (schedule) optimizer.rate = schedule(at);
      jitted ? compiled(point, optimizer) : step(point, optimizer);
      EXPECT_TRUE(agrees(joined(point), expected(at), tolerance)) << name << ", step " << at;
    }
  }
  EXPECT_EQ(compiled.compile_count(), 1) << name;
}

class StepsAsPyTorch : public testing::Test {
 protected:
  Point start = valley_start();
};

TEST_F(StepsAsPyTorch, SGD) {
  expect_path("sgd", optim::SGD(start, {.rate = 5e-4}));
  expect_path("momentum", optim::SGD(start, {.rate = 5e-4, .momentum = 0.9, .weight_decay = 0.1}));
  expect_path(
      "nesterov",
      optim::SGD(start, {.rate = 2e-4, .momentum = 0.9, .weight_decay = 0.1, .nesterov = true}));
}

TEST_F(StepsAsPyTorch, AdamAndAdamW) {
  expect_path("adam", optim::Adam(start));
  expect_path("adam_decay", optim::Adam(start, {0.1, 0.8, 0.9, 1e-3, 5}));
  expect_path("adamw", optim::AdamW(start));
  expect_path("adamw_decay", optim::AdamW(start, {0.1, 0.8, 0.9, 1e-3, 0.5}));
}

TEST_F(StepsAsPyTorch, RMSprop) {
  expect_path("rmsprop", optim::RMSprop(start));
  expect_path("rmsprop_centered", optim::RMSprop(start, {0.02, 0.9, 1e-3, 2, 0.5, true}));
}

TEST_F(StepsAsPyTorch, LBFGS) {
  const auto expect_lbfgs = [&](const char* name, double rate, std::int64_t history) {
    expect_path<optim::LBFGS>(
        name, optim::LBFGS(start, {.rate = rate, .max_iterations = 3, .history_size = history}),
        [](Point& point, optim::LBFGS& lbfgs) { lbfgs.update(point, valley); }, 1e-8);
  };
  expect_lbfgs("lbfgs", 1, 100);
  expect_lbfgs("lbfgs_short_steps", 0.003, 2);
  expect_lbfgs("lbfgs_long_steps", 30, 4);
}

TEST_F(StepsAsPyTorch, Clipping) {
  const optim::SGD sgd(start, {.rate = 1e-3});
  const auto by_norm = [](Point& point, optim::SGD& optimizer) {
    optimizer.update(point, optim::clip_by_global_norm(grad(valley)(point), 400));
  };
  const auto by_value = [](Point& point, optim::SGD& optimizer) {
    optimizer.update(point, optim::clip_by_value(grad(valley)(point), 150));
  };
  // PyTorch adds 1e-6 to the norm.
  expect_path<optim::SGD>("clip_norm", sgd, by_norm, 1e-8);
  expect_path<optim::SGD>("clip_value", sgd, by_value);
}

TEST_F(StepsAsPyTorch, SchedulesWithOneCompile) {
  expect_path("warm_cosine", optim::Adam(start), plain_step, 1e-12,
              optim::warmup_schedule(2, optim::cosine_schedule(0.1, 0.01, 4)));
  expect_path("linear", optim::Adam(start), plain_step, 1e-12,
              optim::linear_schedule(0.1, 0.02, 4));
}

}  // namespace
}  // namespace jiffy::test
