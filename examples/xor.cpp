// A million tiny training steps, where a framework's overhead is all that there is to measure. A
// 2-3-1 network without biases learns XOR, from batches that the host loop slices out of the data:
// first define-by-run, and then under jit.
//
// With no biases the input (0, 0) always gives a probability of 1/2. It is a quarter of the data,
// so the best loss is about ln 2 / 4 = 0.173.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <string>
#include <utility>
#include <vector>

namespace jf = jiffy;

namespace {

constexpr std::int64_t kRows = 3200;
constexpr std::int64_t kBatch = 32;

struct Net {
  jf::Tensor hidden, out;
  JIFFY_FIELDS(hidden, out);
};

struct Data {
  jf::Tensor x, y;
  JIFFY_FIELDS(x, y);

  /// A slice is a view of the same memory.
  Data batch(std::int64_t step) const {
    const std::int64_t first = step * kBatch % kRows;
    const jf::Slice rows = jf::slice(first, first + kBatch);
    return {x(rows), y(rows)};
  }
};

Data make_data(jf::Rng& rng) {
  const jf::Tensor bits = rng.integers({kRows, 2}, 0, 2);
  const jf::Tensor either = bits(jf::slice(), jf::slice(0, 1)) ^ bits(jf::slice(), jf::slice(1, 2));
  return {jf::astype(bits, jf::float32), jf::astype(either, jf::float32)};
}

jf::Tensor loss(const Net& net, const Data& data) {
  const jf::Tensor logits = jf::matmul(jf::relu(jf::matmul(data.x, net.hidden)), net.out);
  return jf::nn::binary_cross_entropy_with_logits(logits, data.y);
}

void step(Net& net, jf::optim::SGD& sgd, const Data& batch) {
  sgd.update(net, jf::grad(loss)(net, batch));
}

/// The same function without jit. Its operations are recorded, and run when they are asked for.
void step_and_evaluate(Net& net, jf::optim::SGD& sgd, const Data& batch) {
  step(net, sgd, batch);
  jf::eval(net);
}

template <class Work>
std::int64_t bytes_copied_by(const Work& work) {
  const std::int64_t before = jf::memory_stats().copied_bytes;
  work();
  return jf::memory_stats().copied_bytes - before;
}

/// Trains a copy of the network, and returns a row of the table.
template <class Step, class Loss>
std::vector<std::string> train(const std::string& way, const Step& take_step, const Loss& find_loss,
                               Net net, const Data& data, std::int64_t steps) {
  jf::optim::SGD sgd(net, {.rate = 0.01});
  std::int64_t by_slicing = 0;
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t at = 0; at < steps; ++at) {
    Data batch;
    by_slicing += bytes_copied_by([&] { batch = data.batch(at); });
    take_step(net, sgd, batch);
  }
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  std::int64_t by_loss = 0;
  for (std::int64_t at = 0; at < kRows / kBatch; ++at) {
    by_loss += bytes_copied_by([&] { jf::eval(find_loss(net, data.batch(at))); });
  }
  return {way,
          std::to_string(steps),
          jf::format_duration(time.count() / static_cast<double>(steps)),
          fmt::format("{:.4f}", loss(net, data).item<double>()),
          std::to_string(by_slicing),
          std::to_string(by_loss)};
}

}  // namespace

int main(int argc, char** argv) try {
  std::int64_t steps = 1'000'100;
  std::uint64_t seed = 4;
  CLI::App app("Times a very small training step, with and without jit.");
  app.add_option("steps", steps)->check(CLI::PositiveNumber)->capture_default_str();
  app.add_option("--seed", seed, "Not every seed learns, since a ReLU may start dead")
      ->capture_default_str();
  CLI11_PARSE(app, argc, argv);

  jf::Rng rng(seed);
  const Data data = make_data(rng);
  const Net net{.hidden = rng.normal({2, 3}), .out = rng.normal({3, 1}, 0, 0.8)};
  jf::eval(data, net);

  const jf::plot::Table table{
      .headers = {"way", "steps", "time a step", "loss", "bytes copied by slicing", "by the loss"},
      .rows = {train("define-by-run", step_and_evaluate, loss, net, data, steps),
               train("jit", jf::jit(step), jf::jit(loss), net, data, steps)}};
  std::cout << jf::plot::to_text(table, jf::plot::terminal_options());
} catch (const std::exception& error) {
  std::cerr << "xor: " << error.what() << '\n';
  return 1;
}
