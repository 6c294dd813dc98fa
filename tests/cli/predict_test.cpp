#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <string>

#include "cli/command.hpp"
#include "jiffy/io/save.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"

namespace jiffy::test {
namespace {

using ::testing::HasSubstr;
using ::testing::MatchesRegex;

class Predict : public Command {
 public:
  /// With the fixture whose inputs are size, shop and sold.
  Outcome predict(const std::string& table) const {
    scratch.write("rows.csv", table);
    return run("predict '" + model_fixture("classes.safetensors") + "' rows.csv");
  }
};

TEST_F(Predict, ColumnsAreFoundByNameAndOthersAreNotRead) {
  const Outcome plain = predict("size,shop,sold\n41.5,north,2021-05-06\n70,Süd,2022-01-02\n");
  EXPECT_THAT(plain.output,
              MatchesRegex("prediction,probability_high,probability_low,probability_mid\n"
                           "low,[^\n]*\nhigh,[^\n]*\n"));
  EXPECT_EQ(plain.errors, "");
  EXPECT_EQ(
      predict("grade,SOLD,junk, Shop ,size\n,2021-05-06,1,NORTH,41.5\nnew,2022-01-02,x,SÜD,70\n")
          .output,
      plain.output);
  const Outcome lacking = predict("size,sold\n1,2021-05-06\n");
  EXPECT_EQ(lacking.status, 1);
  EXPECT_THAT(lacking.errors, ::testing::AllOf(HasSubstr("'shop'"), HasSubstr("the model needs")));
}

TEST_F(Predict, EachRowGetsOneWhateverItLacks) {
  const Outcome outcome = predict("id,size,shop,sold\n1,,,\n2,NA,7,\n3,,,\n");
  EXPECT_EQ(std::ranges::count(outcome.output, '\n'), 4);
  EXPECT_EQ(outcome.output, predict("id,size,shop,sold\n1,,,\n2,,,\n3,,,\n").output);
  EXPECT_THAT(outcome.errors,
              HasSubstr("in 1 of 3 rows, 'shop' has a category that the model does not know"));
  EXPECT_THAT(predict("size,shop,sold\n").output, MatchesRegex("prediction,[^\n]*\n"));
}

TEST_F(Predict, ALineThatIsNotARowIsMentioned) {
  const Outcome outcome = predict("shop,size,sold\nnorth,1,\nnorth,2,\nTotal,3,\n");
  EXPECT_EQ(std::ranges::count(outcome.output, '\n'), 3);
  EXPECT_THAT(outcome.errors, HasSubstr("note: rows.csv: line 4"));
}

TEST_F(Predict, AWordAmongNumbersIsLocated) {
  const Outcome outcome = predict("size,shop,sold\n1,north,\nbig,north,\n");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_EQ(outcome.output, "");
  EXPECT_THAT(outcome.errors, HasSubstr("line 3, column 1"));
}

TEST_F(Predict, AClassThatLooksLikeAFormulaStaysText) {
  write_table("x,y", 20, [](int row) { return row % 2 == 0 ? "0,=SUM(A1)" : "9,\"@a,b\""; });
  train("t.csv --layers 4 --rate 0.1 --epochs 30 --out m");
  EXPECT_THAT(run("predict m t.csv").output,
              MatchesRegex("[^\n]*\n(\"'=SUM\\(A1\\)\",[^\n]*\n\"'@a,b\",[^\n]*\n){10}"));
}

TEST_F(Predict, ArraysAreTrainedOnAndPredictedFrom) {
  const Tensor x = linspace(-1, 1, 100);
  using Arrays = std::map<std::string, Tensor>;
  save(scratch.path("a.npz"), Arrays{{"x", stack({x, x * x}, 1)}, {"y", 1000 + (100 * x)}});
  EXPECT_LT(train("a.npz --layers 16 --rate 0.03 --out m").at("test_rmse"), 2);
  save(scratch.path("b.npz"), Arrays{{"x", asarray<double>({0.5, 0.25}, {1, 2})}});
  const std::string output = run("predict m b.npz").output;
  ASSERT_THAT(output, MatchesRegex("prediction\n[0-9.]+\n"));
  EXPECT_NEAR(std::stod(output.substr(output.find('\n'))), 1050, 5);

  expect_failure("train b.npz", 1, "b.npz: no array is named 'y'");
  save(scratch.path("c.npy"), zeros({4, 3}));
  expect_failure("predict m c.npy", 1, "rows of shape [2], but was given an array of shape [4, 3]");
  expect_failure("predict m t.csv", 1, "trained on arrays of shape [2], not on a table");
  expect_failure("predict '" + model_fixture("classes.safetensors") + "' c.npy", 1,
                 "column 'shop'");
}

}  // namespace
}  // namespace jiffy::test
