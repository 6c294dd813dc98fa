#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <string>

#include "support/process.hpp"

namespace jiffy::test {

inline std::string model_fixture(const std::string& name) {
  return std::string(JIFFY_FIXTURES) + "/model_v1/" + name;
}

/// Runs the built command in a folder of its own.
class Command : public ::testing::Test {
 public:
  /// `arguments` and `environment` are shell words.
  Outcome run(const std::string& arguments, const std::string& environment = "") const {
    return run_program(scratch, JIFFY_COMMAND, arguments, environment);
  }

  nlohmann::json train(const std::string& arguments) const {
    const Outcome outcome = run("train --json " + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return nlohmann::json::parse(outcome.output);
  }

  /// Expects one line on standard error, and nothing on standard output.
  void expect_failure(const std::string& arguments, int status, const std::string& cause) const {
    SCOPED_TRACE(arguments);
    const Outcome outcome = run(arguments);
    EXPECT_EQ(outcome.status, status);
    EXPECT_EQ(outcome.output, "");
    EXPECT_THAT(outcome.errors, ::testing::HasSubstr(cause));
    EXPECT_EQ(std::ranges::count(outcome.errors, '\n'), 1) << outcome.errors;
  }

  /// Writes "t.csv".
  void write_table(const std::string& header, int rows,
                   const std::function<std::string(int)>& row) const {
    std::string contents = header + "\n";
    for (int at = 0; at < rows; ++at) contents += row(at) + "\n";
    scratch.write("t.csv", contents);
  }

  Scratch scratch;
};

}  // namespace jiffy::test
