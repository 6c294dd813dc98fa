// How long does a compile take? On each back end, this compiles f(x) = 3x² - 4x + 5 with its
// gradient. Then, with every cache off, it compiles twenty programs that each assign one number to
// x, and runs f after each.

#include <fmt/format.h>

#include <chrono>
#include <iostream>
#include <jiffy/jiffy.hpp>
#include <string>
#include <vector>

namespace jf = jiffy;

namespace {

constexpr int kFirst = -10;
constexpr int kLast = 9;

jf::Tensor f(const jf::Tensor& x) { return 3 * jf::square(x) - 4 * x + 5; }

struct Sweep {
  std::vector<double> values;
  std::vector<double> slopes;
  double seconds = 0;
  std::int64_t bytes = 0;
};

Sweep sweep(const std::string& backend) {
  const jf::ScopedOptions scope({.backend = backend});
  jf::Tensor x = jf::asarray<float>({5}, {});

  // Nothing has been read yet, so the expression is still there to be shown.
  std::cout << "== " << backend << "\n\n";
  jf::print_tree(jf::label(f(jf::label(x, "x")), "f"));
  std::cout << '\n';

  jf::reset_peak_memory();
  const std::int64_t held = jf::memory_stats().bytes_in_use;
  const auto start = std::chrono::steady_clock::now();
  const auto f_and_slope = jf::jit(jf::value_and_grad(f));

  Sweep result;
  for (int v = kFirst; v <= kLast; ++v) {
    // `v` is captured, so it is a constant in the program's code.
    const auto assign = [v](jf::Tensor& target) { target = jf::full({}, v, jf::float32); };
    jf::jit(assign, {.cache = false})(x);

    const auto [value, slope] = f_and_slope(x);
    result.values.push_back(value.item<double>());
    result.slopes.push_back(slope.item<double>());
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  result.bytes = jf::memory_stats().peak_bytes - held;
  return result;
}

}  // namespace

int main() try {
  jf::plot::Table table{
      .headers = {"back end", "21 compiles", "each", "memory", "first point", "middle point"}};
  Sweep last;
  for (const jf::BackendInfo& backend : jf::backends()) {
    if (!backend.usable) continue;
    last = sweep(backend.name);
    const auto point = [&](int v) { return fmt::format("({}, {})", v, last.values[v - kFirst]); };
    const auto compiles = static_cast<double>(last.values.size() + 1);
    table.rows.push_back({backend.name, jf::format_duration(last.seconds),
                          jf::format_duration(last.seconds / compiles),
                          jf::format_bytes(last.bytes), point(kFirst), point(0)});
  }

  const jf::Tensor xs = jf::arange(kFirst, kLast + 1);
  const jf::plot::Figure figure{.title = "f(x) = 3x^2 - 4x + 5",
                                .x_label = "x",
                                .y_label = "y",
                                .series = {{.x = xs, .y = jf::asarray(last.values), .label = "f"},
                                           {.x = xs,
                                            .y = jf::asarray(last.slopes),
                                            .style = jf::plot::Style::points,
                                            .label = "its slope"}}};
  const jf::plot::TextOptions terminal = jf::plot::terminal_options();
  std::cout << jf::plot::to_text(figure, terminal) << '\n' << jf::plot::to_text(table, terminal);
} catch (const std::exception& error) {
  std::cerr << "compile_speed: " << error.what() << '\n';
  return 1;
}
