#include <gmock/gmock.h>

#include <cstddef>
#include <string>
#include <vector>

#include "cli/command.hpp"
#include "export/exported.hpp"
#include "jiffy/io/csv.hpp"
#include "jiffy/io/save.hpp"

namespace jiffy::test {
namespace {

using ::testing::DoubleNear;
using ::testing::Pointwise;

class ExportCommand : public Command {
 public:
  /// Exports a model as model.c, and returns what these statements print.
  std::string run_in_c(const std::string& model, const std::string& statements) const {
    const Outcome outcome = run("export '" + model + "' model.c");
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return run_exported({.header = scratch.read("model.h") + "\n#include <math.h>\n",
                         .source = scratch.read("model.c")},
                        statements);
  }

  /// The numbers that `jiffy predict` gives, row by row, from this column on.
  std::vector<double> predicted(const std::string& model, const std::string& data,
                                std::size_t first) const {
    const std::string output = run("predict '" + model + "' '" + data + "'").output;
    const io::Table table =
        io::read_csv(scratch.write("out.csv", output), {.decimal = '.', .header_line = 1});
    std::vector<double> numbers;
    for (std::size_t row = 0; row < table.lines.size(); ++row) {
      for (std::size_t at = first; at < table.columns.size(); ++at) {
        numbers.push_back(table.columns[at].values(row).item<double>());
      }
    }
    return numbers;
  }
};

TEST_F(ExportCommand, RawRowsGiveWhatPredictDoes) {
  scratch.write("rows.csv",
                "size,shop,sold\n41.5,north,2021-05-06\n,SÜD.,2020-02-29 18:00\n70,east,\n"
                "55,\" West,   upper \",2000-03-01\n50,,1969-12-31\n");
  const std::string rows = R"(
    const char *shops[] = {"north", "SÜD.", "east", " West,   upper ", NULL};
    const double sizes[] = {41.5, NAN, 70, 55, 50};
    const double days[] = {model_date(2021, 5, 6), model_date(2020, 2, 29) + 0.75,
                           model_date(2100, 2, 29), model_date(2000, 3, 1), model_date(1969, 12, 31)};
    for (int row = 0; row < 5; ++row) {
      double values[MODEL_INPUTS];
      values[MODEL_INPUT_SIZE] = sizes[row];
      values[MODEL_INPUT_SHOP] = model_category(MODEL_INPUT_SHOP, shops[row]);
      values[MODEL_INPUT_SOLD] = days[row];)";
  const std::string classes = model_fixture("classes.safetensors");
  EXPECT_THAT(
      numbers_in(run_in_c(
          classes, rows + "double p[MODEL_CLASSES]; model_predict(values, p); SHOW(p, 3); }")),
      Pointwise(DoubleNear(1e-5), predicted(classes, "rows.csv", 1)));
  const std::string amounts = model_fixture("amounts.safetensors");
  EXPECT_THAT(
      numbers_in(run_in_c(amounts, rows + "double y = model_predict(values); SHOW(&y, 1); }")),
      Pointwise(DoubleNear(1e-5), predicted(amounts, "rows.csv", 0)));
}

TEST_F(ExportCommand, EmbeddingsAndCodesGiveWhatPredictDoes) {
  scratch.write("rows.csv",
                "town,house,store,kind\nt7,14,103,X\nT119,833,111,x\nnew,3,99,NA\n,NA,,\n");
  const std::string model = std::string(JIFFY_FIXTURES) + "/model_v2/zips.safetensors";
  EXPECT_THAT(numbers_in(run_in_c(model, R"(
    const char *towns[] = {"t7", "T119", "new", NULL}, *kinds[] = {"X", "x", "NA", NULL};
    const double houses[] = {14, 833, 3, NAN}, stores[] = {103, 111, 99, NAN};
    for (int row = 0; row < 4; ++row) {
      double p[2], values[] = {model_category(0, towns[row]), houses[row], stores[row],
                               model_category(3, kinds[row])};
      model_predict(values, p);
      SHOW(p, 2);
    })")),
              Pointwise(DoubleNear(1e-5), predicted(model, "rows.csv", 1)));
}

TEST_F(ExportCommand, ATextFindsTheCategoryThatItIsMostLike) {
  // In the model's order.
  const std::vector<std::string> categories = {"É", "é", "Straße", "Việt", "한"};
  write_table("c,y", 50,
              [&](int row) { return categories[row % 5] + (row % 2 == 0 ? ",a" : ",b"); });
  train("t.csv --layers 2 --epochs 1 --out m");
  EXPECT_EQ(run_in_c("m", R"(
    const char *texts[] = {"É", " e\u0301", "é.", "STRASSE.", "VIÊ\u0323T", "\u1112\u1161\u11AB",
                           "a text that is longer than any"};
    for (int at = 0; at < 7; ++at) printf("%g ", model_category(0, texts[at]));)"),
            "0 1 nan 2 3 4 nan ");
}

TEST_F(ExportCommand, ArraysGiveWhatPredictDoes) {
  const std::string model = model_fixture("images.safetensors");
  const std::string images = model_fixture("images.npy");
  const std::string statements = c_array("double", "x", load(images).at("")) +
                                 "for (int row = 0; row < 6; ++row) { double p[2]; model_predict(x "
                                 "+ row * MODEL_INPUTS, p); SHOW(p, 2); }";
  EXPECT_THAT(numbers_in(run_in_c(model, statements)),
              Pointwise(DoubleNear(1e-5), predicted(model, images, 1)));
}

TEST_F(ExportCommand, AwkwardNamesStayText) {
  write_table(R"("a */ b",a{b},y */ z)", 20, [](int row) {
    return row % 2 == 0 ? R"(0,"q""\",%s?!/)" : R"(9,*/ 漢,"x""); y(""")";
  });
  train("t.csv --layers 4 --rate 0.1 --epochs 30 --out m");
  EXPECT_EQ(run_in_c("m", R"(
    double values[MODEL_INPUTS];
    values[MODEL_INPUT_A_B] = 9;
    values[MODEL_INPUT_A_B_2] = model_category(MODEL_INPUT_A_B_2, "*/ 漢");
    printf("%s|%s|%g|%g|", model_input_names[0], model_class_names[model_predict(values, NULL)],
           values[1], model_category(1, "Q\"\\"));
    values[0] = INFINITY;
    printf("%d", model_predict(values, NULL));)"),
            R"(a */ b|x"); y("|0|1|-1)");
  expect_failure("export m model.cpp", 2, "a name that ends in .c");
  expect_failure("export t.csv model.c", 1, "t.csv: ");
}

}  // namespace
}  // namespace jiffy::test
