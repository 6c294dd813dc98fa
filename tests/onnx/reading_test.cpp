#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "io/scratch.hpp"
#include "jiffy/jiffy.hpp"
#include "onnx/writer.hpp"
#include "support/expect.hpp"

namespace jiffy::test::proto {
namespace {

/// A model that gives the tensor "w".
Fields giving(const Fields& w) { return model(field(5, w) + outputs("w")); }

Fields external(const std::string& location, const Fields& more = {}) {
  return giving(heading("w", float32, {2}) + number(14, 1) +
                field(13, field(1, "location") + field(2, location)) + more);
}

Fields function(const std::string& name, const std::vector<Fields>& nodes,
                const Fields& more = {}) {
  Fields out = field(1, name) + field(10, "own") + words(4, "x") + words(5, "y") + more;
  for (const Fields& each : nodes) out += field(7, each);
  return field(25, out);
}

TEST(OnnxReading, ElementsMayBeListedOneByOneOrPacked) {
  EXPECT_HOLDS(loaded(giving(heading("w", int8, {2}) + number(5, -3) + number(5, 4)))(), {-3, 4});
  EXPECT_HOLDS(loaded(giving(heading("w", int64, {2}) + field(7, "\x05\xAC\x02")))(), {5, 300});
  EXPECT_HOLDS(loaded(giving(heading("w", float16, {}) + number(5, 0xC000)))(), {-2});
  EXPECT_HOLDS(loaded(giving(heading("w", float32, {1}) + field(4, {"\0\0\xC0\x3F", 4})))(), {1.5});
  EXPECT_HOLDS(loaded(giving(heading("w", bool_, {2}) + number(5, 1) + number(5, 0)))(), {1, 0});
}

TEST(OnnxReading, EveryTruncationIsAnError) {
  const Fields file =
      model(input("x") + initializer("w", ones({3})) + node("Mul", "x w", "y") + outputs("y"));
  EXPECT_HOLDS(loaded(file)(2), {2, 2, 2});
  for (std::size_t size = 0; size < file.size(); ++size)
    EXPECT_ERROR(loaded(file.substr(0, size)), "onnx::load: it is cut short");
}

TEST(OnnxReading, AnInconsistentFileIsAnError) {
  EXPECT_ERROR(loaded(giving(heading("w", float32, {1000000, 1000000}) + field(9, "abcd"))),
               "tensor 'w': float32[1000000, 1000000] needs 4000000000000 bytes, but it has 4");
  EXPECT_ERROR(loaded(giving(heading("w", float32, {-1}))), "its shape cannot be [-1]");
  EXPECT_ERROR(loaded(giving(heading("w", float32, {1}) + number(7, 1))), "holds integers");
  EXPECT_ERROR(loaded(giving(field(8, "w") + number(2, 8))), "no tensors of strings");
  const auto with = [](const Fields& nodes) { return model(input("x") + nodes + outputs("y")); };
  EXPECT_ERROR(loaded(with(node("Relu", "y", "y"))),
               "'y' is used, but nothing before that defines it");
  EXPECT_ERROR(loaded(with(node("Relu", "x", "y") + node("Abs", "x", "y"))),
               "'y' is defined twice");
  EXPECT_ERROR(loaded(with(node("Add", "x", "y"))), "Add 'y': input 1 is missing");
  EXPECT_ERROR(loaded(with(node("Relu", "x x", "y"))), "it takes up to 1 inputs, not 2");
  EXPECT_ERROR(loaded(with(node("Cast", "x", "y", {{"to", 17}}))), "no floats of 8 bits");
  EXPECT_ERROR(loaded(with(node("Relu", "x", "y")) + with({})), "two graphs");
  EXPECT_ERROR(loaded(model(input("x") + node("Relu", "x", "y") + outputs("y"), 1000)),
               "its opset is 1000");
  EXPECT_ERROR(loaded("<!DOCTYPE html>"), "is not an ONNX model");
}

TEST(OnnxReading, AllThatIsLackingIsNamed) {
  const Fields branch = node("ImageDecoder", "a", "c") + outputs("c");
  EXPECT_ERROR(loaded(model(input("x") + node("com.example:Fused", "x", "a") +
                            node("Relu", "a", "b", {{"leak", 0.5}}) +
                            node("If", "b", "y", {body("then_branch", branch)}) + outputs("y"))),
               "it needs what Jiffy lacks: ImageDecoder, Relu with 'leak', com.example.Fused");
}

TEST(OnnxReading, AFunctionTakesItsCallersAttributesOrItsOwnDefaults) {
  const Fields leaky =
      function("Leaky", {bare_node("LeakyRelu", "x", "y", {{"alpha", 1, field(21, "slope")}})},
               field(11, Attribute("slope", 0.5).fields));
  const Fields graph = input("x") + node("own:Leaky", "x", "a") +
                       node("own:Leaky", "a", "y", {{"slope", 0.25}}) + outputs("y");
  EXPECT_HOLDS(loaded(model(graph) + leaky)(asarray({-8.0F, 3.0F})), {-1, 3});
}

TEST(OnnxReading, FunctionsCannotRecurseOrExpandWithoutEnd) {
  const Fields calling = model(input("x") + node("own:f0", "x", "y") + outputs("y"));
  EXPECT_ERROR(loaded(calling + function("f0", {bare_node("own:f0", "x", "y")})),
               "does one call itself?");
  Fields doubling =
      function("f40", {bare_node("Neg", "x", "y")}, field(8, std::string(1 << 16, ' ')));
  for (int level = 0; level < 40; ++level) {
    const std::string next = "own:f" + std::to_string(level + 1);
    doubling += function("f" + std::to_string(level),
                         {bare_node(next, "x", "a"), bare_node(next, "a", "y")});
  }
  EXPECT_ERROR(loaded(calling + doubling), "its functions expand to over");
}

TEST(OnnxReading, ExternalDataComesOnlyFromWithinTheModelsFolder) {
  const Scratch scratch;
  std::filesystem::create_directories(scratch.path("model/data"));
  const std::string numbers("....\0\0\xC0\x3F\0\0\0\x40", 12);
  scratch.write("model/data/w.bin", numbers);
  const std::string outside = scratch.write("outside.bin", numbers);
  std::filesystem::create_symlink(outside, scratch.path("model/link.bin"));
  const auto load = [&](const Fields& file) {
    return onnx::load(scratch.write("model/m.onnx", file));
  };
  const auto at = [](const char* offset) {
    return field(13, field(1, "offset") + field(2, offset));
  };

  EXPECT_HOLDS(load(external("data/w.bin", at("4")))(), {1.5, 2});
  for (const std::string& location :
       {std::string("../outside.bin"), outside, std::string("link.bin")})
    EXPECT_ERROR(load(external(location)), "which is outside the model's folder");
  EXPECT_ERROR(load(external("data/w.bin", at("8"))), "its 8 bytes at 8 run past the end");
  EXPECT_ERROR(load(external("data/w.bin", at("-4"))), "its offset cannot be '-4'");
  EXPECT_ERROR(load(external("data")), "should be in the file 'data'");
  EXPECT_ERROR(loaded(external("data/w.bin")), "load the model from its path");
}

TEST(OnnxReading, TensorsCannotRepeatTheirBytesWithoutEnd) {
  Fields graph = initializer("w", zeros({1 << 18})) + outputs("w");
  for (int copy = 0; copy < 10'000; ++copy) graph += node("Identity", "w", std::to_string(copy));
  EXPECT_ERROR(loaded(model(graph) + field(2, "pytorch")), "times the bytes that are stored");
}

TEST(OnnxReading, ADownloadCacheMayLinkBothFilesIntoOneOtherFolder) {
  const Scratch scratch;
  std::filesystem::create_directories(scratch.path("blobs"));
  std::filesystem::create_directories(scratch.path("main"));
  std::filesystem::create_symlink(scratch.write("blobs/1", external("w.bin")),
                                  scratch.path("main/m.onnx"));
  std::filesystem::create_symlink(scratch.write("blobs/2", std::string(8, '\0')),
                                  scratch.path("main/w.bin"));
  EXPECT_HOLDS(onnx::load(scratch.path("main/m.onnx"))(), {0, 0});
}

}  // namespace
}  // namespace jiffy::test::proto
