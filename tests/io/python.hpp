#pragma once

#include <gtest/gtest.h>

#include <string>

#include "io/scratch.hpp"
#include "support/process.hpp"

namespace jiffy::test {

/// Runs a program in a scratch folder, with a Python that has NumPy, and returns what it prints.
inline std::string run_python(const Scratch& scratch, const std::string& program) {
#ifdef JIFFY_TEST_PYTHON
  const char* python = JIFFY_TEST_PYTHON;
#else
  const char* python = "/usr/bin/python3";
#endif
  scratch.write(".program.py", program);
  const Outcome outcome = run_program(scratch, python, ".program.py", "PYTHONUTF8=1");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  return outcome.output;
}

}  // namespace jiffy::test
