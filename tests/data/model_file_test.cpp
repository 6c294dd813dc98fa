#include "jiffy/data/model_file.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "data/columns.hpp"
#include "io/scratch.hpp"
#include "jiffy/data/dataset.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "support/expect.hpp"

namespace jiffy::data {
namespace {

std::string fixture(const std::string& name, int version = 1) {
  return fmt::format("{}/model_v{}/{}", JIFFY_FIXTURES, version, name);
}

void expect_same_cells(const io::Column& actual, const io::Column& expected, double distance) {
  ASSERT_EQ(actual.name, expected.name);
  ASSERT_EQ(actual.kind, expected.kind);
  const auto found = actual.values.to_vector<double>();
  const auto wanted = expected.values.to_vector<double>();
  ASSERT_EQ(found.size(), wanted.size());
  for (std::size_t row = 0; row < found.size(); ++row) {
    if (actual.kind == io::ColumnKind::text) {
      EXPECT_EQ(actual.categories.at(static_cast<std::size_t>(found[row])),
                expected.categories.at(static_cast<std::size_t>(wanted[row])));
    } else {
      EXPECT_NEAR(found[row], wanted[row], distance) << actual.name << ", row " << row;
    }
  }
}

/// Against NumPy's, from scripts/model_fixtures.py.
void expect_fixtures_predictions(const TableModel& model, const std::string& name) {
  SCOPED_TRACE(name);
  const int version = model.encoder.format_version;
  const io::Table actual = model.to_table(
      name == "images" ? model.predict(read_arrays(fixture("images.npy")))
                       : model.predict(model.encoder.read_csv(fixture("rows.csv", version))));
  const io::Table expected = io::read_csv(
      fixture(name + ".csv", version),
      {.decimal = '.', .header_line = 1, .kinds = {{"prediction", actual.columns[0].kind}}});
  ASSERT_EQ(actual.columns.size(), expected.columns.size());
  for (std::size_t at = 0; at < actual.columns.size(); ++at) {
    expect_same_cells(actual.columns[at], expected.columns[at], 1e-5);
  }
}

class ModelFile : public ::testing::Test {
 public:
  using Tensors = std::map<std::string, Tensor>;

  void expect_refused(const std::function<void(Metadata&, Tensors&)>& damage,
                      const std::string& cause) const {
    const TensorFile file(fixture("classes.safetensors"));
    Metadata metadata = file.metadata();
    Tensors tensors = file.read_all();
    damage(metadata, tensors);
    save(path, tensors, {.metadata = metadata});
    EXPECT_THAT([&] { load_model(path); }, test::refuses(path, cause));
  }

  void expect_edit_refused(const std::string& before, const std::string& after,
                           const std::string& cause) const {
    const auto edit = [&](Metadata& metadata, Tensors& /*tensors*/) {
      std::string& text = metadata.at("jiffy.model");
      text.replace(text.find(before), before.size(), after);
    };
    expect_refused(edit, cause);
  }

  test::Scratch scratch;
  std::string path = scratch.path("model.safetensors");
};

TEST_F(ModelFile, VersionOnePredictsWhatNumPyDoesAlsoWhenSavedAgain) {
  for (const std::string name : {"classes", "amounts", "unfinished", "images"}) {
    const TableModel model = load_model(fixture(name + ".safetensors"));
    expect_fixtures_predictions(model, name);
    save_model(path, model);
    expect_fixtures_predictions(load_model(path), name);
  }
}

TEST_F(ModelFile, VersionTwoPredictsWhatNumPyDoesAlsoWhenSavedAgain) {
  TableModel model = load_model(fixture("zips.safetensors", 2));
  expect_fixtures_predictions(model, "zips");
  save_model(path, model);
  expect_fixtures_predictions(load_model(path), "zips");
  model.network.embedding.reset();
  EXPECT_ERROR(save_model(path, model), "embedding should be float32[240, 16], not absent");
}

TEST_F(ModelFile, VersionOneMatchesCategoriesInLowerCase) {
  save_model(path, load_model(fixture("zips.safetensors")));
  Encoder encoder = load_model(path).encoder;
  encoder.inputs = {encoder.inputs.back()};
  ASSERT_THAT(encoder.inputs[0].categories, ::testing::ElementsAre("Masse", "Maße", "Straße", "x"));
  EXPECT_HOLDS(
      encoder.values({.columns = {test::texts("kind", {"MASSE", "maße", "STRASSE", "X", "NA"})}}),
      {0, 1, test::kNan, 3, test::kNan});
}

TEST_F(ModelFile, PredictionsAreWrittenInPiecesThatMakeTheWholeTable) {
  constexpr int kClasses = 5000;
  Rng rng(0);
  const Tensor x = rng.normal({150, 1});
  TableModel model{.encoder = fit_encoder(x),
                   .target = {.classes = test::cells<std::string>(
                                  kClasses, [](int at) { return "c" + std::to_string(at); })},
                   .network = nn::MLP({1, kClasses}, rng)};
  std::string whole;
  std::ptrdiff_t most_lines = 0;
  const auto write = [&](std::string_view piece) {
    whole += piece;
    most_lines = std::max(most_lines, std::ranges::count(piece, '\n'));
  };
  model.predict_csv(x, write);
  EXPECT_LT(most_lines, 100);
  EXPECT_EQ(std::ranges::count(whole, '\n'), 151);
  EXPECT_TRUE(whole == io::to_csv(model.to_table(model.predict(x))));

  whole.clear();
  Tensor spoilt = astype(x, float64);
  spoilt.at(149) = 1e300;
  EXPECT_ERROR(model.predict_csv(spoilt, write), "row 149");
  EXPECT_EQ(whole, "");
}

TEST_F(ModelFile, ATrainingRecordAndConventionsComeBack) {
  TableModel model = load_model(fixture("amounts.safetensors"));
  model.encoder.conventions = {.delimiter = '\t', .decimal = ',', .dayfirst = false};
  model.encoder.inputs[0].unit = "€";
  save_model(path, model, {.settings = {{"who", "me"}}, .tensors = {{"step", asarray({7})}}});
  const TrainingRecord record = load_training_record(TensorFile(path));
  EXPECT_THAT(record.settings, ::testing::ElementsAre(::testing::Pair("who", "me")));
  EXPECT_HOLDS(record.tensors.at("step"), {7});
  const Encoder encoder = load_model(path).encoder;
  EXPECT_EQ(encoder.inputs[0].unit, "€");
  EXPECT_EQ(encoder.conventions.delimiter, '\t');
  EXPECT_EQ(encoder.conventions.decimal, ',');
  EXPECT_EQ(encoder.conventions.dayfirst, false);
}

TEST_F(ModelFile, TheVersionIsCheckedBeforeAnythingElse) {
  const auto versioned = [](const std::string& version) {
    return [=](Metadata& metadata, Tensors& /*tensors*/) {
      metadata = {{"jiffy.format_version", version}};
    };
  };
  expect_refused(versioned("3"), "format version 3, but this Jiffy reads up to version 2");
  expect_refused(versioned("1x"), "should be a whole number");
  expect_refused(versioned("1"), "has no jiffy.model");
  expect_refused([](Metadata& metadata, Tensors&) { metadata.clear(); },
                 "not a model from 'jiffy train'");
}

TEST_F(ModelFile, TensorsMustFitTheDescriptionAndEachOther) {
  const auto changing = [](const std::string& name, Tensor (*change)(const Tensor&)) {
    return [=](Metadata& /*metadata*/, Tensors& tensors) { tensors[name] = change(tensors[name]); };
  };
  const auto shorten = [](const Tensor& x) { return x(slice(1, {})); };
  expect_refused(changing("encoder.scale", shorten), "encoder.scale should be float64[");
  expect_refused(changing("layers.0.bias", shorten),
                 "layers.0.bias should be float32[6], not float32[5]");
  expect_refused(changing("layers.2.weight", shorten),
                 "should be float32[3, 5], not float32[2, 5]");
  expect_refused(changing("layers.1.weight", [](const Tensor& x) { return astype(x, int32); }),
                 "not int32");
  expect_refused(changing("layers.1.bias", [](const Tensor& x) { return x / 0; }),
                 "NaN or an infinity");
  expect_refused(changing("layers.3.bias", [](const Tensor&) { return ones({1}); }),
                 "no place for");
  expect_refused([](Metadata&, Tensors& tensors) { tensors.erase("encoder.mean"); },
                 "no tensor encoder.mean");
}

TEST_F(ModelFile, AFaultInTheDescriptionIsLocated) {
  expect_edit_refused("{", "[", "jiffy.model should be a JSON object");
  expect_edit_refused("{", R"({"a":)" + std::string(5000, '['), "nested too deeply");
  expect_edit_refused("{", R"({"a":[)" + std::string(200'000, ','), "far more than its tensors");
  expect_edit_refused(R"("number")", R"("colour")", "table.inputs[0].kind should be 'number' or");
  expect_edit_refused(R"("north")", R"("Süd")", "categories[1] should be unlike the others");
  expect_edit_refused(R"("north",)", "", "encoder.mean should be");
  expect_edit_refused("365.2425", "0", "periods[0] should be a positive number");
  expect_edit_refused(R"("layers":3)", R"("layers":-3)", "network.layers should be a whole number");
  expect_edit_refused("relu", "tanh", "activation should be 'relu'");
  expect_edit_refused(R"("classes")", R"("numbers":[1],"classes")", "3 classes, but 1 numbers");
}

TEST_F(ModelFile, AModelThatCouldNotBeLoadedIsNotSaved) {
  const TableModel sound = load_model(fixture("classes.safetensors"));
  TableModel model = sound;
  model.target.classes[1] = model.target.classes[0];
  EXPECT_ERROR(save_model(path, model), "classes[1] should be unlike the others");
  model.target.classes[1] = "\xff";
  EXPECT_ERROR(save_model(path, model), "must be in UTF-8");
  model = sound;
  model.network.activation = tanh;
  EXPECT_ERROR(save_model(path, model), "only ReLU");
  EXPECT_ERROR(save_model(path, {}), "save_model: encoder.mean should be");
  EXPECT_EQ(scratch.read("model.safetensors"), "");
}

TEST_F(ModelFile, ARowThatOverflowsIsNamedRatherThanPredicted) {
  const TableModel model = load_model(fixture("classes.safetensors"));
  EXPECT_ERROR(model.predict(asarray<double>({50, 0, 18000, 1e300, 0, 18000}, {2, 3})), "row 1",
               "too far");
  EXPECT_EQ(test::type_text(model.predict(zeros({0, 3})).probabilities), "float32[0, 3]");
}

}  // namespace
}  // namespace jiffy::data
