#include "jiffy/data/encoder.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <cstdint>
#include <string>

#include "data/columns.hpp"
#include "support/expect.hpp"

namespace jiffy::data {
namespace {

using test::cells;
using test::dates;
using test::kNan;
using test::numbers;
using test::texts;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Tensor features_of(const Encoder& encoder, const std::vector<io::Column>& columns) {
  return encoder.encode(encoder.values({.columns = columns}));
}

/// What becomes of a column that stands beside a useful one.
ColumnNote note_on(const io::Column& column, const EncoderOptions& options = {}) {
  const auto rows = static_cast<int>(column.values.size());
  const io::Column other = numbers("other", cells(rows, [](int row) { return row / 7.0; }));
  return fit_encoder({.columns = {column, other}}, options).columns.front();
}

TEST(Encoder, NumbersAreStandardisedAndAMissingOneIsTheMeanAndMarked) {
  // Far from 0, where float32 could not tell them apart.
  const double far = 1.7e12;
  const Encoder encoder =
      fit_encoder({.columns = {numbers("x", {far - 2, kNan, far + 2, kNan})}}).encoder;
  EXPECT_HOLDS(features_of(encoder, {numbers("x", {far + 6, kNan})}), {3, -0.5, 0, 0.5});
}

TEST(Encoder, CategoriesAreCentredAndAnUnseenOneIsTheAverage) {
  const Encoder encoder = fit_encoder({.columns = {texts("c", {"b", "b", "A", "b"})}}).encoder;
  EXPECT_THAT(encoder.inputs[0].categories, ElementsAre("A", "b"));
  const io::Column later = texts("C", {"B", "new", "a", ""});
  EXPECT_HOLDS(features_of(encoder, {numbers("unused", {1, 2, 3, 4}), later}),
               {-0.25, 0.25, 0, 0, 0.75, -0.75, 0, 0});
  EXPECT_THAT(encoder.warnings({.columns = {later}}),
              ElementsAre(HasSubstr("'c' is empty"),
                          ::testing::AllOf(HasSubstr("in 1 of 4 rows"), HasSubstr("'new'"))));
}

TEST(Encoder, LetterCaseCanMatter) {
  const Encoder encoder =
      fit_encoder({.columns = {texts("c", {"a", "A"})}}, {.match_case = true}).encoder;
  EXPECT_HOLDS(encoder.values({.columns = {texts("c", {"a", "A"})}}), {1, 0});
}

TEST(Encoder, ATextFindsTheCategoryThatItIsMostLike) {
  const Encoder encoder = fit_encoder({.columns = {texts("c", {"É", "é", "é", "b"})}}).encoder;
  ASSERT_THAT(encoder.inputs[0].categories, ElementsAre("b", "É", "é"));
  EXPECT_HOLDS(encoder.values({.columns = {texts("c", {"e\u0301", "E\u0301", "B.", "é."})}}),
               {2, 1, 0, kNan});
}

TEST(Encoder, ManyCategoriesAreAllKeptAndCostNoFeatures) {
  const io::Column column =
      texts("c", cells<std::string>(900, [](int row) { return "m" + std::to_string(row / 3); }));
  const Encoder encoder = fit_encoder({.columns = {column}}).encoder;
  EXPECT_EQ(encoder.embeddings(), 300);
  EXPECT_EQ(encoder.width(), 0);
  const Tensor values = encoder.values({.columns = {texts("c", {"m10", "new"})}});
  const Lookups lookups = *encoder.network_input(values).lookups;
  EXPECT_HOLDS(lookups.positions, {2, 0});
  EXPECT_THAT(lookups.scales.to_vector<double>(), ElementsAre(::testing::Gt(0), 0));
  EXPECT_ERROR(encoder.features(values), "'c' has 300 different values", "network_input");
}

TEST(Encoder, AGapDrawsAWarningOnlyWhereTrainingHadNone) {
  const Encoder encoder =
      fit_encoder({.columns = {numbers("x", {1, 2, 3}), numbers("y", {1, kNan, 3}),
                               texts("c", {"a", "b", "a"})}})
          .encoder;
  EXPECT_THAT(encoder.warnings({.columns = {numbers("x", {kNan, 2, 2}), numbers("y", {kNan, 2, 2}),
                                            texts("c", {"", "#REF!", "a"})}}),
              ElementsAre(HasSubstr("in 1 of 3 rows, 'x' is empty"),
                          HasSubstr("in 2 of 3 rows, 'c' is empty")));
}

TEST(Encoder, ADateHasTheCyclesThatItsRowsShow) {
  const auto periods_of = [](double step) {
    const io::Column column = dates("d", cells(40, [&](int row) { return 18000 + (row * step); }));
    return fit_encoder({.columns = {column}}).encoder.inputs[0].periods;
  };
  EXPECT_THAT(periods_of(0.01), ElementsAre());
  EXPECT_THAT(periods_of(0.125), ElementsAre(1));
  EXPECT_THAT(periods_of(1), ElementsAre(7));
  EXPECT_THAT(periods_of(28), ElementsAre(365.2425));
}

TEST(Encoder, IdentifiersAreDroppedButAmountsAreNot) {
  const std::vector<double> scattered = cells(40, [](int row) { return 1000 + (row * 37 % 101); });
  for (const char* name : {"PassengerId", "customer_id", "Sample Number", "No.", "index", "ID 2"}) {
    EXPECT_EQ(note_on(numbers(name, scattered)).use, "dropped") << name;
  }
  for (const char* name : {"Number of rooms", "Heat index", "paid", "humid"}) {
    EXPECT_EQ(note_on(numbers(name, scattered)).use, "number") << name;
  }
  EXPECT_EQ(note_on(numbers("store_id", cells(40, [](int row) { return row % 3; }))).use, "number");
  EXPECT_EQ(note_on(numbers("year", cells(40, [](int row) { return 1950 + row; }))).use, "number");
  const io::Column counter = numbers("n", cells(40, [](int row) { return row + 1; }));
  EXPECT_THAT(note_on(counter).detail, HasSubstr("counts the rows"));
  EXPECT_EQ(note_on(counter, {.keep = {"N"}}).use, "number");
  EXPECT_EQ(fit_encoder({.columns = {counter}}).columns[0].use, "number");
}

TEST(Encoder, NamesAndFreeTextAreDroppedButLongAnswersThatRepeatAreNot) {
  const auto column = [](const std::string& stem, const std::function<int(int)>& suffix) {
    return texts(
        "t", cells<std::string>(40, [&](int row) { return stem + std::to_string(suffix(row)); }));
  };
  EXPECT_THAT(note_on(column("user", [](int row) { return row; })).detail, HasSubstr("identifier"));
  EXPECT_THAT(note_on(column("seen near nest ", [](int row) { return std::min(row, 5); })).detail,
              HasSubstr("free text"));
  EXPECT_EQ(note_on(column("I agree to degree ", [](int row) { return row % 5; })).use, "category");
}

TEST(Encoder, ConstantColumnsAreDroppedUnlessTheirGapsTell) {
  EXPECT_EQ(note_on(numbers("x", {0.1, 0.1, 0.1})).detail, "the same in every row");
  EXPECT_EQ(note_on(numbers("x", {kNan, kNan})).detail, "empty");
  EXPECT_EQ(note_on(texts("tick", {"x", "", "x"})).use, "category");
  EXPECT_ERROR(fit_encoder({.columns = {texts("t", {"a", "a"})}}), "no column is left",
               "'t' is the same");
}

TEST(Encoder, PixelsShareOneScaleAndOtherElementsHaveTheirOwn) {
  const std::vector<std::uint8_t> bytes = {0, 200, 0, 200};
  const Tensor images = asarray(bytes, {2, 1, 2});
  EXPECT_HOLDS(fit_encoder(images).features(images), {-1, 1, -1, 1}, 1e-6);
  const Tensor rows = asarray(bytes, {2, 2});
  EXPECT_HOLDS(fit_encoder(rows).features(rows), {0, 0, 0, 0});
  EXPECT_ERROR(fit_encoder(images).features(asarray(bytes, {2, 2, 1})), "[1, 2]", "[2, 2, 1]");
}

TEST(Encoder, ManyRowsAreMeasuredAndEncodedInPieces) {
  constexpr int kRows = 300'001;
  const Tensor x = arange(kRows, float64);
  const Encoder encoder = fit_encoder(x);
  const double deviation = std::sqrt(((1.0 * kRows * kRows) - 1) / 12);
  EXPECT_HOLDS(encoder.encode(x)(slice({}, {}, kRows / 2)),
               {-150'000 / deviation, 0, 150'000 / deviation}, 1e-6);
}

TEST(Encoder, AnotherUnitIsRefusedAndALostOneDrawsAWarning) {
  io::Column column = numbers("w", {1.5, 2.5});
  column.unit = "kg";
  const Encoder encoder = fit_encoder({.columns = {column}}).encoder;
  EXPECT_THAT(encoder.warnings({.columns = {column}}), ElementsAre());
  EXPECT_THAT(encoder.warnings({.columns = {numbers("w", {2})}}),
              ElementsAre(HasSubstr("has no unit, but had the unit kg")));
  column.unit = "g";
  EXPECT_ERROR(encoder.values({.columns = {column}}), "'w' is in g, but was in kg");
}

TEST(Encoder, AColumnOfAnotherKindIsRefused) {
  const Encoder encoder = fit_encoder({.columns = {texts("c", {"1", "2+"})}}).encoder;
  EXPECT_ERROR(encoder.values({.columns = {numbers("c", {1})}}), "'c'", "was text in training");
}

}  // namespace
}  // namespace jiffy::data
