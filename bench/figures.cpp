#include "figures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iostream>

namespace bench {
namespace {

std::string json_number(double value, int digits = 7) {
  // JSON has no such numbers, but Python's parser reads these spellings.
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  return fmt::format("{:.{}g}", value, digits);
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

double sum_of_squares(std::span<const jiffy::Tensor> tensors) {
  double sum = 0;
  for (const jiffy::Tensor& tensor : tensors) {
    for (const double value : tensor.to_vector<double>()) sum += value * value;
  }
  return sum;
}

void print_profile(const jiffy::Program& program) {
  std::cerr << program.report() << '\n' << program.profile({.samples = 20}) << '\n';
}

std::string to_json(std::string_view workload, std::string_view mode, int threads,
                    const Figures& figures) {
  return fmt::format(
      R"({{"peer": "jiffy", "mode": "{}", "workload": "{}", "threads": {}, "first_s": {}, )"
      R"("step_us": {}, "total_s": {}, "result": {}, "checksum": {}}})",
      mode, workload, threads, json_number(figures.first_s), json_number(figures.step_us),
      json_number(figures.total_s), json_number(figures.result), json_number(figures.checksum, 17));
}

}  // namespace bench
