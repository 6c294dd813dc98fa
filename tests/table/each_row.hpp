#pragma once

#include <gtest/gtest.h>

#include <cctype>
#include <cstddef>
#include <string>
#include <vector>

#include "support/backends.hpp"
#include "table/row.hpp"

namespace jiffy::test {

/// A test of the row at one place in the table. The default back end is `reference`.
class OnEachRow : public testing::TestWithParam<std::size_t> {
 public:
  /// "sum, over axes" in "reductions" gives "reductions_sum_over_axes_12".
  static std::string name_of(const testing::TestParamInfo<std::size_t>& instance) {
    const auto& [topic, row] = Topic::table()[instance.param];
    std::string name;
    for (const char letter : topic + " " + row.name + " ") {
      if (std::isalnum(static_cast<unsigned char>(letter)) != 0) {
        name += letter;
      } else if (!name.ends_with('_')) {
        name += '_';
      }
    }
    return name + std::to_string(instance.param);
  }

 protected:
  static const Row& row() { return Topic::table()[GetParam()].second; }

 private:
  ScopedBackend backend_{"reference"};
};

inline std::vector<std::size_t> rows_where(bool (*applies)(const Row&)) {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < Topic::table().size(); ++place) {
    if (applies(Topic::table()[place].second)) places.push_back(place);
  }
  return places;
}

}  // namespace jiffy::test

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type's name.
/// Declares a suite whose `TEST_P` tests run once for each row that it `applies` to.
#define ROW_SUITE(Suite, applies)                       \
  class Suite : public OnEachRow {};                    \
  GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Suite); \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(rows_where(applies)), OnEachRow::name_of)
// NOLINTEND(bugprone-macro-parentheses)
