#include <gtest/gtest.h>

#include <cstddef>
#include <string>
#include <vector>

#include "support/backends.hpp"
#include "support/dtypes.hpp"
#include "support/expect.hpp"
#include "table/agreement.hpp"
#include "table/each_row.hpp"
#include "table/numpy_oracle.hpp"
#include "table/samples.hpp"

namespace jiffy::test {
namespace {

bool is_any_row(const Row& /*row*/) { return true; }
bool has_expression(const Row& row) { return *row.numpy != '\0'; }
bool refuses_some(const Row& row) {
  return (row.accepted & kAll) != kAll && (row.accepted & kSkipOthers) == 0;
}

std::vector<Question> every_question() {
  std::vector<Question> questions;
  for (const auto& [topic, row] : Topic::table()) {
    for (const DType dtype : kDTypes) {
      if (!row.accepts(dtype) || !has_expression(row)) continue;
      for (const Tensors& sample : samples_of(row, dtype)) {
        questions.push_back({&row, dtype, sample});
      }
    }
  }
  return questions;
}

ROW_SUITE(Reference, has_expression);

TEST_P(Reference, AgreesWithNumPy) {
  static const std::vector<Question> kQuestions = every_question();
  static const std::vector<Answer> kAnswers = ask_numpy(kQuestions);
  ASSERT_EQ(kAnswers.size(), kQuestions.size())
      << "numpy_oracle.py did not run. It needs Python 3 with NumPy 1.24 or later (Debian's "
         "python3-numpy); install that and configure again";
  for (std::size_t at = 0; at < kQuestions.size(); ++at) {
    const auto& [asked, dtype, arguments] = kQuestions[at];
    if (asked != &row()) continue;
    ASSERT_EQ(kAnswers[at].error, "") << "from NumPy in " << dtype;
    const Tensors actual = row()(arguments, dtype);
    Tensors expected = kAnswers[at].results;
    if (row().is(kOwnDType) && actual.size() == expected.size()) {
      for (std::size_t which = 0; which < actual.size(); ++which) {
        expected[which] = astype(expected[which], actual[which].dtype());
      }
    }
    EXPECT_TRUE(agree(row(), arguments, actual, expected)) << "in " << dtype;
  }
}

ROW_SUITE(EachBackEnd, is_any_row);

TEST_P(EachBackEnd, AgreesWithReference) {
  for (const DType dtype : kDTypes) {
    if (!row().accepts(dtype)) continue;
    const auto call = [&](const Tensors& arguments) { return row()(arguments, dtype); };
    for (const Tensors& arguments : samples_of(row(), dtype)) {
      const std::vector<std::string> names = sampled_backends(150);
      if (names.empty()) continue;
      const Tensors expected = call(arguments);
      eval(expected);
      for (const std::string& backend : names) {
        const ScopedBackend scope(backend);
        if (backend != "reference") {
          EXPECT_TRUE(agree(row(), arguments, call(arguments), expected))
              << "in " << dtype << ", lazily on " << backend;
        }
        if (row().is(kDataDependent)) {
          EXPECT_ERROR(jit(call)(arguments), "shape depends on the data");
        } else {
          EXPECT_TRUE(agree(row(), arguments, jit(call)(arguments), expected))
              << "in " << dtype << ", under jit on " << backend;
        }
      }
    }
  }
}

ROW_SUITE(OtherDTypes, refuses_some);

TEST_P(OtherDTypes, AreRefused) {
  for (const DType dtype : kDTypes) {
    if (row().accepts(dtype)) continue;
    const Tensors arguments = draw_arguments(row(), dtype);
    EXPECT_THROW(row()(arguments, dtype), Error) << "in " << dtype;
  }
}

}  // namespace
}  // namespace jiffy::test
