// One training run, written four ways. A 2-2-1 network learns XOR from its four points, by gradient
// descent in float64. All four end with the same outputs, and each shows what it compiled.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <utility>
#include <vector>

namespace jf = jiffy;

namespace {

constexpr double kRate = 0.5;

struct Net {
  jf::Tensor w1 = jf::asarray<double>({1, 2, 3, 4}, {2, 2});
  jf::Tensor b1 = jf::asarray<double>({1, 2});
  jf::Tensor w2 = jf::asarray<double>({1, 2}, {1, 2});
  jf::Tensor b2 = jf::asarray<double>({1});
  JIFFY_FIELDS(w1, b1, w2, b2);

  /// A row of `x` for each point.
  jf::Tensor operator()(const jf::Tensor& x) const {
    const jf::Tensor hidden = jf::nn::sigmoid(jf::matmul(x, jf::matrix_transpose(w1)) + b1);
    return jf::nn::sigmoid(jf::matmul(hidden, jf::matrix_transpose(w2)) + b2);
  }
};

struct Points {
  jf::Tensor x = jf::asarray<double>({0, 0, 1, 0, 1, 1, 0, 1}, {4, 2});
  jf::Tensor y = jf::asarray<double>({0, 1, 0, 1}, {4, 1});
  JIFFY_FIELDS(x, y);
};

jf::Tensor loss(const Net& net, const Points& points) {
  return jf::sum(0.5 * jf::square(net(points.x) - points.y));
}

void step(Net& net, const Points& points) {
  const auto descend = [](const jf::Tensor& weight, const jf::Tensor& gradient) {
    return weight - kRate * gradient;
  };
  net = jf::tree::map(descend, net, jf::grad(loss)(net, points));
}

/// Tracing runs the C++ loop, so the program holds every epoch, one after another.
void all_in_one_program(Net& net, const Points& points, int epochs) {
  jf::jit([epochs](Net& state, const Points& data) {
    for (int epoch = 0; epoch < epochs; ++epoch) step(state, data);
  })(net, points);
}

/// Each step is recorded anew, but has the same structure, so its program is found in a cache.
void without_jit(Net& net, const Points& points, int epochs) {
  for (int epoch = 0; epoch < epochs; ++epoch) {
    step(net, points);
    jf::eval(net);
  }
}

/// The loop itself is compiled.
void in_a_while_loop(Net& net, const Points& points, int epochs) {
  using Carry = std::pair<jf::Tensor, Net>;
  const auto is_unfinished = [&](const Carry& carry) { return carry.first < epochs; };
  const auto next = [&](Carry carry) {
    step(carry.second, points);
    carry.first += 1;
    return carry;
  };
  net = jf::while_loop(is_unfinished, next, Carry(0, net)).second;
  jf::eval(net);
}

void one_compiled_step(Net& net, const Points& points, int epochs) {
  const auto compiled = jf::jit(step);
  for (int epoch = 0; epoch < epochs; ++epoch) compiled(net, points);
}

void compare(int epochs) {
  const auto ways = {std::pair("all in one program", &all_in_one_program),
                     {"without jit", &without_jit},
                     {"in a while_loop", &in_a_while_loop},
                     {"one compiled step", &one_compiled_step}};
  const Points points;
  jf::plot::Table table{
      .headers = {"way", "time", "compiling", "(0, 0)", "(1, 0)", "(1, 1)", "(0, 1)"}};
  for (const auto& [name, train] : ways) {
    Net net;
    const jf::CompileRecorder recorder;
    const auto start = std::chrono::steady_clock::now();
    train(net, points, epochs);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

    std::cout << fmt::format("== {} epochs, {}\n", epochs, name);
    if (recorder.reports().empty()) std::cout << "Its program was already in the cache.\n";
    double compiling = 0;
    for (const jf::CompileReport& report : recorder.reports()) {
      std::cout << report;
      compiling += report.seconds();
    }
    std::cout << '\n';

    table.rows.push_back({name, jf::format_duration(time.count()), jf::format_duration(compiling)});
    for (const double output : net(points.x).to_vector<double>()) {
      table.rows.back().push_back(fmt::format("{:.6f}", output));
    }
  }
  std::cout << fmt::format("== After {} epochs\n", epochs)
            << jf::plot::to_text(table, jf::plot::terminal_options()) << '\n';
}

}  // namespace

int main(int argc, char** argv) try {
  std::vector<int> epochs{100, 1000};
  CLI::App app("Trains one small network in four ways.");
  app.add_option("epochs", epochs, "How many epochs; by default 100 and then 1,000")
      ->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  for (const int count : epochs) compare(count);
} catch (const std::exception& error) {
  std::cerr << "unrolled: " << error.what() << '\n';
  return 1;
}
