// A small GPT learns to predict the next character of a text, and then writes some of its own.
//
//   transformer [FILE]
//
// Without a file, the text is lines such as "4096: four zero nine six", so the model must attend to
// the right digit for each word. Its loss on text that it has not seen falls below 0.5 a character,
// where guessing the words would cost 0.7, and it writes new numbers and spells them.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <array>
#include <cstdint>
#include <exception>
#include <fstream>
#include <iostream>
#include <iterator>
#include <jiffy/jiffy.hpp>
#include <set>
#include <string>
#include <vector>

namespace jf = jiffy;
namespace nn = jiffy::nn;
using jf::Tensor;

constexpr std::int64_t kContext = 48;
constexpr std::int64_t kFeatures = 48;
constexpr std::int64_t kBatch = 16;

struct Gpt {
  nn::Embedding characters, positions;
  std::vector<nn::TransformerEncoderLayer> blocks;
  nn::LayerNorm norm;
  nn::Linear head;
  JIFFY_FIELDS(characters, positions, blocks, norm, head);

  Gpt(std::int64_t alphabet, jf::Rng& rng)
      : characters(alphabet, kFeatures, rng),
        positions(kContext, kFeatures, rng),
        norm(kFeatures),
        head(kFeatures, alphabet, rng) {
    const nn::TransformerOptions options{
        .dim_feedforward = 2 * kFeatures, .dropout = 0, .batch_first = true, .norm_first = true};
    blocks = {{kFeatures, 3, rng, options}, {kFeatures, 3, rng, options}};
  }

  /// For each position, the logits of the next character.
  Tensor operator()(const Tensor& codes) const {
    Tensor x = characters(codes) + positions.weight;
    for (const auto& block : blocks) x = block(x, {.is_causal = true});
    return head(norm(x));
  }
};

/// The mean surprise, in nats, over some random stretches of the text.
Tensor surprise(const Gpt& gpt, jf::Rng& rng, const Tensor& codes) {
  const Tensor places =
      rng.integers({kBatch, 1}, 0, codes.size() - kContext) + jf::arange(kContext);
  return nn::cross_entropy(gpt(codes(places)), codes(places + 1), {.axis = -1});
}

void train_step(Gpt& gpt, jf::optim::AdamW& adam, jf::Rng& rng, const Tensor& codes) {
  adam.update(gpt, jf::optim::clip_by_global_norm(jf::grad(surprise)(gpt, rng, codes), 1));
}

/// Draws the character that follows a window, and moves the window on.
Tensor write_next(const Gpt& gpt, jf::Rng& rng, Tensor& window) {
  Tensor next = rng.categorical(gpt(window)(-1));
  window = jf::concat({window(jf::slice(1, {})), next(jf::newaxis)});
  return next;
}

std::string spelt_numbers(jf::Rng& rng) {
  const std::array words{"zero", "one", "two",   "three", "four",
                         "five", "six", "seven", "eight", "nine"};
  std::string text;
  for (const int number : rng.integers({20000}, 1000, 10000).to_vector<int>()) {
    text += std::to_string(number) + ":";
    for (const char digit : std::to_string(number)) text += std::string(" ") + words[digit - '0'];
    text += '\n';
  }
  return text;
}

std::string read_text(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text(std::istreambuf_iterator<char>(file), {});
  if (std::ssize(text) >= 20 * kContext) return text;
  throw jf::Error(fmt::format("{}: needs {} characters, not {}", path, 20 * kContext, text.size()));
}

int main(int argc, char** argv) try {
  std::string path;
  std::int64_t steps = 2000;
  CLI::App app("Trains a character-level transformer, and prints a sample.");
  app.add_option("file", path, "The text to learn")->check(CLI::ExistingFile);
  app.add_option("--steps", steps)->capture_default_str()->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  // Each character's code is its place in the text's alphabet. The last tenth is never trained on.
  jf::Rng rng(0);
  const std::string text = path.empty() ? spelt_numbers(rng) : read_text(path);
  const std::set<char> distinct(text.begin(), text.end());
  const std::string alphabet(distinct.begin(), distinct.end());
  std::vector<std::int64_t> codes;
  codes.reserve(text.size());
  for (const char letter : text) codes.push_back(static_cast<std::int64_t>(alphabet.find(letter)));
  const std::vector<Tensor> parts = jf::split(jf::asarray(codes), {std::ssize(codes) * 9 / 10});

  Gpt gpt(std::ssize(alphabet), rng);
  jf::optim::AdamW adam(gpt, {.beta2 = 0.99});
  const auto schedule =
      jf::optim::warmup_schedule(steps / 20, jf::optim::cosine_schedule(1e-2, 0, steps));
  const auto step = jf::jit(train_step);
  const auto measure = jf::jit(surprise);
  for (std::int64_t done = 1; done <= steps; ++done) {
    adam.rate = schedule(done);
    step(gpt, adam, rng, parts[0]);
    if (done % 500 != 0 && done != steps) continue;
    double total = 0;
    for (int batch = 0; batch < 10; ++batch) total += measure(gpt, rng, parts[1]).item<double>();
    fmt::print("step {:4}: held-out loss {:.3f}\n", done, total / 10);
  }

  const auto write = jf::jit(write_next);
  Tensor window = parts[1](jf::slice(0, kContext));
  std::string sample;
  while (sample.size() < 300) sample += alphabet[write(gpt, rng, window).item<std::size_t>()];
  fmt::print("\n{}\n", sample);
} catch (const std::exception& error) {
  std::cerr << "transformer: " << error.what() << '\n';
  return 1;
}
