#pragma once

#include <gtest/gtest.h>

#include <sstream>
#include <string>
#include <vector>

#include "jiffy/transform/export.hpp"
#include "support/process.hpp"

namespace jiffy::test {

inline constexpr const char* kStrictFlags = " -pedantic -Wall -Wextra -Wshadow -Werror ";

/// A C array that holds a tensor's values, which must be finite.
inline std::string c_array(const std::string& type, const std::string& name, const Tensor& x) {
  std::ostringstream out;
  out << "static const " << type << ' ' << name << "[] = {" << std::hexfloat;
  for (const double value : x.to_vector<double>()) out << '(' << type << ')' << value << ", ";
  return out.str() + "};\n";
}

/// Saves the code as model.c, and builds it with a `main` of these statements, in which
/// `SHOW(array, count)` prints numbers. Returns what that prints.
inline std::string run_exported(const CCode& code, const std::string& statements,
                                const std::string& compiler = "cc -std=c99 -O0") {
  const Scratch scratch;
  code.save(scratch.path("model.c"));
  scratch.write("main.c", R"(#include "model.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define SHOW(array, count) \
  for (int shown = 0; shown < (count); ++shown) printf("%.17g ", (double)(array)[shown])
int main(void) {
)" + statements + "\nreturn 0;\n}\n");
  const Outcome built = run_program(scratch, "env", compiler + kStrictFlags + "main.c model.c -lm");
  EXPECT_EQ(built.status, 0) << compiler << '\n' << built.errors;
  const Outcome ran = run_program(scratch, "./a.out");
  EXPECT_EQ(ran.status, 0) << ran.errors;
  return ran.output;
}

inline std::vector<double> numbers_in(const std::string& output) {
  std::vector<double> numbers;
  std::istringstream words(output);
  for (std::string word; words >> word;) numbers.push_back(std::stod(word));
  return numbers;
}

}  // namespace jiffy::test
