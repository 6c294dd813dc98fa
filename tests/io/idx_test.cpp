#include "jiffy/io/idx.hpp"

#include <gmock/gmock.h>

#include <string>

#include "io/scratch.hpp"
#include "io/tables.hpp"

namespace jiffy::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;

std::string two_by_three() { return "\0\0\x08\x02\0\0\0\x02\0\0\0\x03\x01\x02\x03\x04\x05\xff"s; }

/// What Python's `gzip.compress` makes of `two_by_three()`.
std::string two_by_three_gzipped() {
  return "\x1f\x8b\x08\x00\x00\x00\x00\x00\x02\x03\x63\x60\xe0\x60\x62\x60\x60\x00"
         "\x61\x66\x46\x26\x66\x16\xd6\xff\x00\xf0\xde\x5f\x21\x12\x00\x00\x00"s;
}

void expect_idx_refused(const std::string& contents, const std::string& cause) {
  const Scratch scratch;
  const std::string path = scratch.write("file", contents);
  EXPECT_THAT([&] { io::read_idx(path); }, refuses(path, cause));
}

Tensor idx_of(const std::string& contents) {
  return io::read_idx(Scratch().write("file", contents));
}

TEST(Idx, ReadsBytesGzippedOrNot) {
  for (const std::string& contents : {two_by_three(), two_by_three_gzipped()}) {
    const Tensor x = idx_of(contents);
    EXPECT_EQ(x.dtype(), uint8);
    EXPECT_EQ(x.shape(), Shape(2, 3));
    EXPECT_THAT(x.to_vector<int>(), ElementsAre(1, 2, 3, 4, 5, 255));
  }
}

TEST(Idx, WiderElementsAreBigEndian) {
  EXPECT_EQ(idx_of("\0\0\x09\x01\0\0\0\x01\xfe"s).item<int>(), -2);
  EXPECT_EQ(idx_of("\0\0\x0b\x01\0\0\0\x01\x01\x02"s).item<int>(), 258);
  EXPECT_EQ(idx_of("\0\0\x0c\x01\0\0\0\x01\xff\xff\xff\xfd"s).item<int>(), -3);
  EXPECT_EQ(idx_of("\0\0\x0d\x01\0\0\0\x01\x3f\xc0\0\0"s).item<double>(), 1.5);
  EXPECT_EQ(idx_of("\0\0\x0e\x01\0\0\0\x01\xc0\x04\0\0\0\0\0\0"s).item<double>(), -2.5);
}

TEST(Idx, ReadsAFileOfSeveralMegabytes) {
  const Tensor x = idx_of("\0\0\x08\x01\0\x30\0\0"s + std::string(0x2fffff, '\x01') + '\x02');
  EXPECT_THAT(x(slice(-2, {})).to_vector<int>(), ElementsAre(1, 2));
}

TEST(Idx, EveryTruncationIsRefused) {
  for (const std::string& whole : {two_by_three(), two_by_three_gzipped()}) {
    for (std::size_t size = 0; size < whole.size(); ++size) {
      expect_idx_refused(whole.substr(0, size), "truncated");
    }
  }
}

TEST(Idx, AHugeShapeIsRefusedWithoutAllocatingIt) {
  expect_idx_refused("\0\0\x08\x02\x7f\0\0\0\x7f\0\0\0\x01"s, "only 1 follow the header");
  expect_idx_refused("\0\0\x08\x03"s + std::string(12, '\xff'), "impossibly large");
}

TEST(Idx, GzipThatExpandsTooFarIsRefusedBeforeItsEnd) {
  const Scratch scratch;
  const std::string path =
      scratch.write("file", gzipped(scratch, "\0\0\x08\x01\x7f\0\0\0"s, 1) +
                                gzipped(scratch, std::string(1 << 20, '\0'), 1000));
  EXPECT_THAT([&] { io::read_idx(path); }, refuses(path, "expands more than 200 times"));
}

TEST(Idx, MalformedFilesAreRefused) {
  expect_idx_refused("<html>", "not an IDX file");
  expect_idx_refused("\0\0\x07\x01"s, "0x07 is not one of its type codes");
  expect_idx_refused(two_by_three() + "x", "more data than the header's uint8[2, 3]");
  std::string wrong_checksum = two_by_three_gzipped();
  wrong_checksum[wrong_checksum.size() - 8] ^= 1;
  expect_idx_refused(wrong_checksum, "corrupt");
}

}  // namespace
}  // namespace jiffy::test
