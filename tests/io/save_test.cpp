#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "io/scratch.hpp"
#include "jiffy/jiffy.hpp"

namespace jiffy::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::Key;
using Tensors = std::map<std::string, Tensor>;
namespace fs = std::filesystem;

std::string safetensors(const std::string& header, const std::string& data) {
  std::string length;
  for (int byte = 0; byte < 8; ++byte) length += static_cast<char>(header.size() >> (8 * byte));
  return length + header + data;
}

struct TwoLayers {
  std::vector<nn::Linear> layers;
  JIFFY_FIELDS(layers);

  explicit TwoLayers(std::uint64_t seed) {
    Rng rng(seed);
    layers.emplace_back(2, 3, rng);
    layers.emplace_back(3, 1, rng);
  }
};

template <class Tree>
std::vector<std::vector<std::byte>> bits_of(const Tree& source) {
  std::vector<std::vector<std::byte>> bits;
  for (const Tensor& leaf : tree::leaves(source)) bits.push_back(leaf.to_bytes());
  return bits;
}

class Safetensors : public ::testing::Test {
 public:
  void expect_refused(const std::string& contents, const std::string& cause) const {
    scratch.write("file", contents);
    EXPECT_THAT([&] { load(path); }, refuses(path, cause));
  }

  Scratch scratch;
  std::string path = scratch.path("file");
};

TEST_F(Safetensors, WritesTheWidestTensorsFirstAfterAPaddedHeader) {
  save(path, Tensors{{"a", asarray<std::uint8_t>({7})}, {"b", asarray<float>({1, -2})}});
  EXPECT_EQ(scratch.read("file"),
            safetensors(R"({"a":{"data_offsets":[8,9],"dtype":"U8","shape":[1]},)"
                        R"("b":{"data_offsets":[0,8],"dtype":"F32","shape":[2]}}      )",
                        "\0\0\x80\x3f\0\0\0\xc0\x07"s));
}

TEST_F(Safetensors, NamesTensorsAsPyTorchDoes) {
  save(path, TwoLayers(1));
  EXPECT_THAT(load(path), ElementsAre(Key("layers.0.bias"), Key("layers.0.weight"),
                                      Key("layers.1.bias"), Key("layers.1.weight")));
}

TEST_F(Safetensors, EveryDTypeComesBack) {
  for (const DType dtype : {bool_, int8, int16, int32, int64, uint8, uint16, uint32, uint64,
                            float16, bfloat16, float32, float64}) {
    save(path, astype(asarray<int>({1, 0, 1}), dtype));
    Tensor loaded;
    load(path, loaded);
    EXPECT_EQ(loaded.dtype(), dtype);
    EXPECT_THAT(loaded.to_vector<int>(), ElementsAre(1, 0, 1));
  }
}

TEST_F(Safetensors, ABareViewIsSavedRowMajorUnderTheEmptyName) {
  save(path, transpose(asarray<int>({1, 2, 3, 4, 5, 6}, {2, 3})));
  const Tensor loaded = load(path).at("");
  EXPECT_EQ(loaded.shape(), Shape(3, 2));
  EXPECT_THAT(loaded.to_vector<int>(), ElementsAre(1, 4, 2, 5, 3, 6));
}

TEST_F(Safetensors, TrainingContinuesWithTheSameBits) {
  const auto step = jit([](TwoLayers& net, optim::Adam& adam, Rng& rng) {
    const auto loss = [](const TwoLayers& model, const Tensor& x) {
      return mean(square(model.layers[1](tanh(model.layers[0](x)))));
    };
    adam.update(net, grad(loss)(net, rng.normal({4, 2})));
  });
  std::tuple first(TwoLayers(1), optim::Adam(TwoLayers(1), {.rate = 0.1}), Rng(1));
  TwoLayers net(2);
  optim::Adam adam(net);
  Rng rng(2);
  auto resumed = std::tie(net, adam, rng);
  std::apply(step, first);
  save(path, first);
  load(path, resumed);
  for (int i = 0; i < 2; ++i) {
    std::apply(step, first);
    std::apply(step, resumed);
  }
  EXPECT_EQ(bits_of(resumed), bits_of(first));
}

TEST_F(Safetensors, PlainNumbersStayWeakAndOtherScalarsDoNot) {
  save(path, Tensors{{"rate", 0.1},
                     {"count", 3},
                     {"large", 1LL << 40},
                     {"double", full({}, 0.1, float64)},
                     {"long", full({}, 3, int64)}});
  const Tensors loaded = load(path);
  EXPECT_EQ(loaded.at("rate").item<double>(), 0.1);
  EXPECT_EQ(loaded.at("large").item<std::int64_t>(), 1LL << 40);
  EXPECT_EQ((loaded.at("rate") * ones({})).dtype(), float32);
  EXPECT_EQ((loaded.at("count") * ones({}, int8)).dtype(), int8);
  EXPECT_EQ((loaded.at("double") * ones({})).dtype(), float64);
  EXPECT_EQ((loaded.at("long") * ones({}, int8)).dtype(), int64);
}

TEST_F(Safetensors, APlainNumberTakesAScalarOfAnyDType) {
  save(path, full({}, 0.5, float32));
  Tensor rate = 0.1;
  load(path, rate);
  EXPECT_EQ(rate.dtype(), float32);
  EXPECT_EQ(rate.item<float>(), 0.5F);
}

TEST_F(Safetensors, AMismatchLeavesTheTreeUnchanged) {
  Tensors target{{"a", zeros({2})}, {"b", zeros({2})}};
  const auto expect_mismatch = [&](const Tensors& saved, const std::string& cause) {
    save(path, saved);
    EXPECT_THAT([&] { load(path, target); }, refuses(path, cause));
    EXPECT_THAT(target["a"].to_vector<float>(), ElementsAre(0, 0));
  };
  const Tensor pair = ones({2});
  expect_mismatch({{"a", pair}}, "no tensor is named 'b'; the file has 'a'");
  expect_mismatch({{"a", pair}, {"b", ones({3})}}, "'b' is float32[3] in the file, but float32[2]");
  expect_mismatch({{"a", pair}, {"b", ones({2}, int8)}}, "'b' is int8[2] in the file");
  expect_mismatch({{"a", pair}, {"b", pair}, {"c", pair}}, "no place for tensor 'c'");
}

TEST_F(Safetensors, ExtraTensorsOfAnyDTypeCanBeIgnored) {
  scratch.write("file", safetensors(R"({"a":{"dtype":"U8","shape":[],"data_offsets":[0,1]},)"
                                    R"("b":{"dtype":"F8_E5M2","shape":[],"data_offsets":[1,2]}})",
                                    "\x05\x06"));
  Tensors target{{"a", zeros({}, uint8)}};
  load(path, target, {.ignore_extra = true});
  EXPECT_EQ(target["a"].item<int>(), 5);
  EXPECT_THAT([&] { load(path); }, refuses(path, "'b' has dtype 'F8_E5M2'"));
}

TEST_F(Safetensors, TreesThatCannotBeStoredAreRefused) {
  std::map<std::string, Tensors> clash{{"a", {{"b.c", 1}}}, {"a.b", {{"c", 2}}}};
  EXPECT_THAT([&] { save(path, clash); }, refuses(path, "have the path 'a.b.c'"));
  EXPECT_THAT([&] { save(path, nn::Linear()); }, refuses(path, "'weight' has no value"));
  EXPECT_THAT([&] { save(path, Tensors{{"__metadata__", 1}}); }, refuses(path, "reserves"));
  EXPECT_THAT([&] { save(path, Tensors{{"\xff", 1}}); }, refuses(path, "not UTF-8"));
  EXPECT_TRUE(fs::is_empty(scratch.folder()));
  save(path, Tensors{{"a.b.c", 1}});
  EXPECT_THAT([&] { load(path, clash); }, refuses(path, "have the path 'a.b.c'"));
}

TEST_F(Safetensors, ScalarsAndEmptyTensorsLoadFromAnOddOffset) {
  scratch.write("file", safetensors(R"({"__metadata__":{"format":"pt"},)"
                                    R"("byte":{"dtype":"U8","shape":[1],"data_offsets":[0,1]},)"
                                    R"("none":{"dtype":"F32","shape":[0,3],"data_offsets":[1,1]},)"
                                    R"("one":{"dtype":"F32","shape":[],"data_offsets":[1,5]}})",
                                    "\x07\0\0\xc0\x3f"s));
  const Tensors loaded = load(path);
  EXPECT_EQ(loaded.at("none").shape(), Shape(0, 3));
  EXPECT_EQ(loaded.at("one").shape(), Shape());
  EXPECT_EQ(loaded.at("one").item<float>(), 1.5F);
}

TEST_F(Safetensors, SizesAreCheckedAgainstTheFile) {
  const auto floats = [](const std::string& shape, const std::string& offsets) {
    return safetensors(
        R"({"x":{"dtype":"F32","shape":)" + shape + R"(,"data_offsets":)" + offsets + "}}", "1234");
  };
  expect_refused(floats("[4]", "[0,4]"), "needs 16 bytes, but its offsets span 4");
  expect_refused(floats("[1000000000000]", "[0,4000000000000]"), "truncated");
  expect_refused(floats("[4611686018427387905]", "[0,4]"), "impossibly large");
  expect_refused(floats("[-1]", "[0,4]"), "no valid shape");
  expect_refused(floats("[1]", "[4,0]"), "no valid data_offsets");
  expect_refused(floats("[1]", "[0,4]") + "5", "no tensor owns bytes 4 to 5");
  expect_refused(safetensors(R"({"a":{"dtype":"U8","shape":[],"data_offsets":[0,1]},)"
                             R"("b":{"dtype":"U8","shape":[],"data_offsets":[0,1]}})",
                             "1"),
                 "overlap");
}

TEST_F(Safetensors, OtherFilesAreRefused) {
  EXPECT_THAT([&] { load(path); }, refuses(path, "No such file"));
  EXPECT_THAT([&] { load(scratch.folder()); }, refuses(scratch.folder(), "is a folder"));
  expect_refused("x,y\n1,2\n3,4\n", "not a safetensors file");
  expect_refused(safetensors("{nonsense", ""), "not a JSON object");
  expect_refused(safetensors(R"({"x":3})", ""), "no dtype");
  expect_refused(safetensors(R"({"x":)" + std::string(1000, '['), ""), "nests");
}

TEST_F(Safetensors, JunkIsRefusedWhereItStarts) {
  // Each header is cut short, which a parser that read on to its end would complain of.
  std::string junk;
  for (int item = 0; item < 2000; ++item) junk += "[],";
  expect_refused(safetensors(R"({"x":[)" + junk, ""), "over 1000 values for tensor 'x'");
  expect_refused(safetensors(R"({"x":{"shape":[)" + junk, ""), "over 1000 values for tensor 'x'");
  expect_refused(safetensors(R"({"__metadata__":{"k":[)" + junk, ""), "'k' is not text");
  expect_refused(safetensors(R"({"a":{},"b":)", ""), "tensor 'a' has no dtype");
}

TEST_F(Safetensors, UnknownFieldsAreSkippedButANameComesOnce) {
  const std::string entry =
      R"("x":{"more":{"shape":[7],"dtype":"F32"},"dtype":"U8","shape":[],"data_offsets":[0,1]})";
  scratch.write("file", safetensors(R"({"__metadata__":null,)" + entry + "}", "\x05"));
  EXPECT_EQ(load(path).at("x").item<int>(), 5);
  expect_refused(safetensors("{" + entry + "," + entry + "}", "\x05"), "two tensors are named 'x'");
}

TEST_F(Safetensors, EveryTruncationIsRefused) {
  save(path, ones({3}));
  const std::string whole = scratch.read("file");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    expect_refused(whole.substr(0, size), size < 8 ? "too short" : "truncated");
  }
}

TEST_F(Safetensors, MetadataComesBackWithoutJiffysOwnKeys) {
  const Metadata metadata = {{"version", "1"}, {"", "\"é\n\0\\"s}};
  save(path, Tensors{{"rate", 0.1}}, {.metadata = metadata});
  EXPECT_EQ(TensorFile(path).metadata(), metadata);
  EXPECT_THAT([&] { save(path, Tensors(), {.metadata = {{"a", "\xff"}}}); },
              refuses(path, "not UTF-8"));
  EXPECT_THAT([&] { save(path, Tensors(), {.metadata = {{"jiffy.weak:x", ""}}}); },
              refuses(path, "reserves"));
  expect_refused(safetensors(R"({"__metadata__":{"version":1}})", ""), "'version' is not text");
}

TEST_F(Safetensors, AnOpenFileOutlivesItsReplacement) {
  save(path, Tensors{{"x", 1}}, {.metadata = {{"step", "1"}}});
  const TensorFile file(path);
  save(path, Tensors{{"x", 2}, {"y", 3}}, {.metadata = {{"step", "2"}}});
  EXPECT_EQ(file.metadata().at("step"), "1");
  EXPECT_EQ(file.read("x").item<int>(), 1);
  EXPECT_FALSE(file.contains("y"));
  EXPECT_THAT([&] { file.shape("y"); }, refuses(path, "no tensor is named 'y'"));
}

TEST_F(Safetensors, ALayerSavedFromPyTorchLoadsByName) {
  const TensorFile file(std::string(JIFFY_FIXTURES) + "/pytorch.safetensors");
  EXPECT_EQ(file.metadata(), (Metadata{{"format", "pt"}}));
  Rng rng(0);
  nn::Linear layer(3, 2, rng);
  file.load(layer, {.prefix = "dense."});
  const Tensor difference = layer(file.read("input")) - file.read("output");
  EXPECT_LT(max(abs(difference)).item<float>(), 1e-6);
  for (const DType dtype : {bool_, int8, int16, int32, int64, uint8, uint16, uint32, uint64,
                            float16, bfloat16, float32, float64}) {
    EXPECT_EQ(file.dtype(to_string(dtype)), dtype);
    EXPECT_THAT(file.read(to_string(dtype)).to_vector<int>(), ElementsAre(1, 0, 1));
  }
}

}  // namespace
}  // namespace jiffy::test
