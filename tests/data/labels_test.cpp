// What a file's target and doubtful columns become.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "io/scratch.hpp"
#include "jiffy/data/dataset.hpp"
#include "support/expect.hpp"

namespace jiffy::data {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// A table of 120 rows that take these cells in turn. `header` names their columns.
Dataset dataset_in(const std::string& header, const std::vector<std::string>& cells,
                   const DatasetOptions& options = {}) {
  std::string contents = "x," + header + "\n";
  for (std::size_t row = 0; row < 120; ++row) {
    contents += fmt::format("{}.5,{}\n", row, cells[row % cells.size()]);
  }
  Rng rng(0);
  return read_dataset(test::Scratch().write("t.csv", contents), rng, options);
}

std::vector<std::string> classes_in(const std::vector<std::string>& cells,
                                    const DatasetOptions& options = {}) {
  return dataset_in("y", cells, options).target.classes;
}

TEST(Labels, ThatLookLikeNumbersStayAsWritten) {
  EXPECT_THAT(classes_in({"1.2", "1.10", "1.1"}, {.task = Task::classification}),
              ElementsAre("1.1", "1.10", "1.2"));
  const Target zips = dataset_in("y", {"01370", "00420", "420"}).target;
  EXPECT_THAT(zips.classes, ElementsAre("420", "00420", "01370"));
  EXPECT_THAT(zips.numbers, IsEmpty());
  EXPECT_THAT(classes_in({"9007199254740993", "9007199254740992"}),
              ElementsAre("9007199254740992", "9007199254740993"));
  EXPECT_THAT(classes_in({"2024-02", "2024-01"}, {.task = Task::classification}),
              ElementsAre("2024-01", "2024-02"));
}

TEST(Labels, ThatArePlainNumbersGoByValue) {
  const Target target = dataset_in("y", {"10", "9", "9", "9.0", "NA"}).target;
  EXPECT_THAT(target.classes, ElementsAre("9", "10"));
  EXPECT_THAT(target.numbers, ElementsAre(9, 10));
}

TEST(Labels, WithLeadingZerosAreClassesHoweverMany) {
  std::vector<std::string> zips(30);
  for (std::size_t at = 0; at < zips.size(); ++at) zips[at] = fmt::format("{:05}", 400 * at);
  EXPECT_EQ(classes_in(zips), zips);
}

TEST(Labels, ThatCouldMeanMissingAreNeverDroppedUnasked) {
  EXPECT_THAT(classes_in({"+", "-"}), ElementsAre("+", "-"));
  EXPECT_ERROR(classes_in({"NA", "EU", "AS"}), "'NA' could be a class", "not_missing");
  EXPECT_THAT(classes_in({"NA", "EU", "AS"}, {.csv = {.not_missing = {"NA"}}}),
              ElementsAre("AS", "EU", "NA"));
  EXPECT_EQ(dataset_in("y", {"NA", "EU", "AS"}, {.csv = {.missing = {"NA"}}}).rows_without_target,
            40);
}

TEST(Labels, ThatDifferInCaseAreNeverMergedUnasked) {
  EXPECT_ERROR(classes_in({"A", "a", "B"}), "'A' and 'a' could be two classes", "match_case");
  EXPECT_THAT(classes_in({"A", "a", "B"}, {.csv = {.match_case = true}}),
              ElementsAre("A", "a", "B"));
  EXPECT_THAT(classes_in({"A", "a", "B"}, {.csv = {.ignore_case = true}}), ElementsAre("A", "B"));
}

TEST(DoubtfulKinds, NumbersThatCouldBeDatesOrLongCodesAreAskedAbout) {
  const auto kind_of = [](const std::string& name, const std::string& first,
                          const std::string& second, const io::CsvOptions& csv = {}) {
    return dataset_in(name + ",y", {first + ",a", second + ",b"}, {.csv = csv})
        .encoder.inputs.at(1)
        .kind;
  };
  EXPECT_ERROR(kind_of("Date Egg", "39397", "39402"), "39397 could be a number, or a date");
  EXPECT_ERROR(kind_of("created_at", "20240131", "20240201"), "or a date");
  EXPECT_ERROR(kind_of("user", "1234567890123456789", "1234567890123456790"), "are rounded");
  EXPECT_EQ(kind_of("date", "39397", "39402", {.kinds = {{"date", io::ColumnKind::date}}}),
            io::ColumnKind::date);
  EXPECT_EQ(kind_of("Sales to date", "39397", "39402"), io::ColumnKind::number);
}

}  // namespace
}  // namespace jiffy::data
