#include <gmock/gmock.h>
#include <zlib.h>

#include <filesystem>
#include <initializer_list>
#include <string>

#include "cli/command.hpp"

namespace jiffy::test {
namespace {

/// An IDX file of bytes, with extents below 128.
std::string idx(std::initializer_list<int> shape, const std::string& elements) {
  std::string contents = {0, 0, 8, static_cast<char>(shape.size())};
  for (const int extent : shape) contents += {0, 0, 0, static_cast<char>(extent)};
  return contents + elements;
}

/// Starts with 2 by 2 images whose one bright pixel tells the label, which is 3 or 7.
class IdxFolder : public Command {
 public:
  IdxFolder() {
    write_split("train", 40);
    write_split("t10k", 6);
  }

  void write_split(const std::string& split, int count) const {
    std::string pixels;
    std::string labels;
    for (int at = 0; at < count; ++at) {
      pixels += at % 2 == 0 ? "\xff\x01\x01\x01" : "\x01\x01\x01\xff";
      labels += at % 2 == 0 ? '\x03' : '\x07';
    }
    scratch.write(split + "-images-idx3-ubyte", idx({count, 2, 2}, pixels));
    scratch.write(split + "-labels-idx1-ubyte", idx({count}, labels));
  }

  void write_gzipped_copy(const std::string& name) const {
    const std::string contents = scratch.read(name);
    gzFile file = gzopen(scratch.path(name + ".gz").c_str(), "wb");
    gzfwrite(contents.data(), 1, contents.size(), file);
    gzclose(file);
  }
};

TEST_F(IdxFolder, BringsItsOwnTestSetGzippedOrNot) {
  write_gzipped_copy("train-labels-idx1-ubyte");
  write_gzipped_copy("train-images-idx3-ubyte");
  std::filesystem::remove(scratch.path("train-images-idx3-ubyte"));
  const nlohmann::json report = train(". --layers 8 --out m");
  EXPECT_EQ(report.at("train_rows"), 34);
  EXPECT_EQ(report.at("validation_rows"), 6);
  EXPECT_EQ(report.at("test_rows"), 6);
  EXPECT_EQ(report.at("inputs"), 4);
  EXPECT_EQ(report.at("classes"), 2);
  EXPECT_EQ(report.at("test_accuracy"), 1);
  const std::string predictions = run("predict m .").output;
  EXPECT_THAT(
      predictions,
      ::testing::MatchesRegex("prediction,probability_3,probability_7\n(3,[^\n]*\n7,[^\n]*\n){3}"));
  EXPECT_EQ(run("predict m t10k-images-idx3-ubyte").output, predictions);
}

TEST_F(IdxFolder, AMissingFileIsNamed) {
  std::filesystem::remove(scratch.path("t10k-labels-idx1-ubyte"));
  expect_failure("train .", 1, "no file like t10k-labels-idx1-ubyte");
}

TEST_F(IdxFolder, ATruncatedFileIsNamed) {
  std::filesystem::resize_file(scratch.path("train-images-idx3-ubyte"), 30);
  expect_failure("train .", 1, "train-images-idx3-ubyte: truncated");
}

TEST_F(IdxFolder, TwoSetsInOneFolderAreNotGuessedBetween) {
  write_split("letters-train", 4);
  expect_failure("train .", 1, "keep one set in a folder");
}

TEST_F(IdxFolder, FilesThatDisagreeAreRefused) {
  scratch.write("t10k-images-idx3-ubyte", idx({6, 1, 4}, std::string(24, 'x')));
  expect_failure("train .", 1, "t10k-images-idx3-ubyte: each image is [1, 4]");
  scratch.write("t10k-labels-idx1-ubyte", idx({1}, "x"));
  expect_failure("train .", 1, "t10k-labels-idx1-ubyte: there are 1 labels");
  scratch.write("t10k-labels-idx1-ubyte", idx({1, 1}, "x"));
  expect_failure("train .", 1, "labels must be one list of integers");
}

}  // namespace
}  // namespace jiffy::test
