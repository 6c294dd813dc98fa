// Times each row of the tests' table of operations from C++, as it stands and with longer axes. For
// each it prints a line of JSON, and saves the arguments in a folder, for `table.py` to time too.
//
// Usage: jiffy-rows FOLDER SEED SECONDS PATTERN

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <iostream>
#include <nlohmann/json.hpp>
#include <regex>
#include <string>

#include "table/samples.hpp"

namespace jiffy::test {
namespace {

/// The least CPU time of a call, in five turns that take about so long in all.
template <class Call>
double least_seconds(const Call& call, double in_all) {
  const auto mean_of = [&](std::int64_t count) {
    const std::clock_t start = std::clock();
    for (std::int64_t done = 0; done < count; ++done) call();
    return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / static_cast<double>(count);
  };
  mean_of(1);
  const auto count = static_cast<std::int64_t>(in_all / 5 / std::max(mean_of(1), 1e-6)) + 1;
  return std::min({mean_of(count), mean_of(count), mean_of(count), mean_of(count), mean_of(count)});
}

DType dtype_for(const Row& row) {
  return row.accepts(float32) ? float32 : row.accepts(int32) ? int32 : bool_;
}

Tensors arguments_for(Row row, std::int64_t scale) {
  for (Argument& argument : row.arguments) {
    for (std::int64_t& extent : argument.extents) extent *= extent > 1 ? scale : 1;
  }
  return draw_arguments(row, dtype_for(row));
}

/// Lengthens the axes until a call takes 50 us. It gives nothing for a row that fixes its shapes.
Tensors large_arguments(const Row& row, Random& random) {
  for (std::int64_t scale = 2; scale < 100'000; scale += random.between(scale / 2, scale)) {
    try {
      Tensors arguments = arguments_for(row, scale);
      const auto is_large = [](const Tensor& x) { return x.size() > 200'000; };
      if (least_seconds([&] { eval(row(arguments, dtype_for(row))); }, 0) > 50e-6 ||
          std::ranges::any_of(arguments, is_large) ||
          std::ranges::any_of(row(arguments, dtype_for(row)), is_large)) {
        return arguments;
      }
    } catch (const Error&) {
      break;
    }
  }
  return {};
}

nlohmann::json times_of(const Row& row, const Tensors& arguments, double seconds) {
  const auto forward = [&](const Tensors& xs) { return row(xs, dtype_for(row)); };
  nlohmann::json times;
  times["eager"] = least_seconds([&] { eval(forward(arguments)); }, seconds);
  if (row.is(kDataDependent)) return times;
  const auto jitted = jit(forward);
  times["jit"] = least_seconds([&] { jitted(arguments); }, seconds);

  const auto is_real = [](const Tensor& x) { return is_floating(x.dtype()); };
  const Tensor result = forward(arguments).front();
  if (row.is(kNoDerivative) || !is_real(result) || std::ranges::none_of(arguments, is_real))
    return times;
  const Tensor cotangent = Rng(0).normal(result.shape());
  eval(cotangent);
  const auto gradient =
      grad([&](const Tensors& xs, const Tensor& t) { return sum(forward(xs).front() * t); });
  times["eager-grad"] = least_seconds([&] { eval(gradient(arguments, cotangent)); }, seconds);
  const auto jitted_gradient = jit(gradient);
  times["jit-grad"] = least_seconds([&] { jitted_gradient(arguments, cotangent); }, seconds);
  return times;
}

void time_rows(const std::filesystem::path& folder, std::uint64_t seed, double seconds,
               const std::regex& pattern) {
  Random random(seed);
  for (int count = 0; const auto& [topic, row] : Topic::table()) {
    const std::string name = topic + ": " + row.name;
    for (const std::string size : {"small", "large"}) {
      if (*row.numpy == '\0' || !std::regex_search(("table " + size).append(" " + name), pattern))
        continue;
      const Tensors arguments =
          size == "small" ? arguments_for(row, 1) : large_arguments(row, random);
      if (arguments.empty()) continue;
      const std::string file = folder / (std::to_string(count++) + ".npz");
      save(file, arguments);
      std::cout << nlohmann::json{{"name", name},
                                  {"size", size},
                                  {"numpy", row.numpy},
                                  {"dtype", to_string(dtype_for(row))},
                                  {"file", file},
                                  {"seconds", times_of(row, arguments, seconds)}}
                << '\n';
    }
  }
}

}  // namespace
}  // namespace jiffy::test

int main(int count, char** arguments) try {
  if (count != 5) throw jiffy::Error("usage: jiffy-rows FOLDER SEED SECONDS PATTERN");
  jiffy::test::time_rows(arguments[1], std::stoull(arguments[2]), std::stod(arguments[3]),
                         std::regex(arguments[4]));
} catch (const std::exception& error) {
  std::cerr << "jiffy-rows: " << error.what() << '\n';
  return 1;
}
