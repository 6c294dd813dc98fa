#include <gmock/gmock.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <numeric>
#include <string>
#include <vector>

#include "io/python.hpp"
#include "io/scratch.hpp"
#include "jiffy/io/save.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"

namespace jiffy::test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Key;
using Arrays = std::map<std::string, Tensor>;

constexpr const char* kMakeSamples = R"py(
import io, warnings, zipfile
import numpy as np

def npy(array, **options):
    buffer = io.BytesIO()
    np.lib.format.write_array(buffer, array, **options)
    return buffer.getvalue()

def archive(file, members, method=zipfile.ZIP_STORED, comment=b""):
    with zipfile.ZipFile(file, "w", method) as out, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        out.comment = comment
        for name, data in members:
            out.writestr(name, data)

block = np.arange(24).reshape(2, 3, 4)
for name in "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split():
    np.save(name, block.astype(name))
    np.save(name + "-big-fortran", np.asfortranarray(block.astype(np.dtype(name).newbyteorder(">"))))
np.save("scalar", np.float32(1.5))
np.save("empty", np.zeros((0, 3), np.float32))
for major in (2, 3):
    with open(f"version{major}.npy", "wb") as out:
        out.write(npy(block, version=(major, 0)))
np.save("objects", np.array([{}, 1], dtype=object))
np.save("dates", np.ones(2, "datetime64[s]"))
np.save("records", np.zeros(2, [("a]", "f4"), ("b", [("c", "i1")])]))

pair = {"x": np.arange(50_000) ** 2, "é/y": np.float32(2)}
np.savez("stored", **pair)
np.savez_compressed("deflated", **pair)
np.savez_compressed("zeros", x=np.zeros(20_000_000, np.uint8))
np.savez_compressed("small", x=np.arange(3, dtype=np.int8))
np.savez("none")
np.savez("mixed", x=block, names=np.array(["a", "b"]), objects=np.array([None]))
np.savez("quotes", x=block, records=np.zeros(2, [("it's \"x\"", "f4")]))
with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    np.savez("wide", x=block, records=np.zeros(1, [(f"field{at}", "f4") for at in range(4000)]))

class Pipe(io.RawIOBase):
    data = b""
    def write(self, more):
        Pipe.data += bytes(more)
        return len(more)
members = [(name + ".npy", npy(array)) for name, array in pair.items()]
archive(Pipe(), members, zipfile.ZIP_DEFLATED)
with open("piped.npz", "wb") as out:
    out.write(Pipe.data)
clutter = [("notes.txt", b"hello"), ("__MACOSX/._x.npy", b"attributes")]
archive("zipped.npz", members + clutter, comment=b"by hand")
archive("text.npz", clutter)
archive("twice.npz", members[1:] * 2)
archive("bzip2.npz", members[1:], zipfile.ZIP_BZIP2)
zipfile.ZIP64_LIMIT = zipfile.ZIP_FILECOUNT_LIMIT = 0
np.savez("zip64", **pair)
)py";

/// The path of a file that NumPy wrote.
std::string numpy_sample(const std::string& name) {
  static const Scratch scratch;
  [[maybe_unused]] static const std::string printed = run_python(scratch, kMakeSamples);
  return scratch.path(name);
}

std::vector<DType> numpy_dtypes() {
  return {bool_,  int8,   int16,  int32,   int64,   uint8,
          uint16, uint32, uint64, float16, float32, float64};
}

void expect_block(const std::string& name, DType dtype) {
  SCOPED_TRACE(name);
  std::vector<int> expected(24, 1);
  expected[0] = 0;
  if (dtype != bool_) std::iota(expected.begin(), expected.end(), 0);
  Tensor loaded;
  load(numpy_sample(name), loaded);
  EXPECT_EQ(loaded.dtype(), dtype);
  EXPECT_EQ(loaded.shape(), Shape(2, 3, 4));
  EXPECT_EQ(loaded.to_vector<int>(), expected);
}

class NumpyFiles : public ::testing::Test {
 public:
  void expect_refused(const std::string& name, const std::string& contents,
                      const std::string& cause) const {
    const std::string path = scratch.write(name, contents);
    EXPECT_THAT([&] { load(path); }, refuses(path, cause));
  }

  static void expect_sample_refused(const std::string& name, const std::string& cause) {
    EXPECT_THAT([&] { load(numpy_sample(name)); }, refuses(numpy_sample(name), cause));
  }

  std::string sample_bytes(const std::string& name) const {
    std::filesystem::copy_file(numpy_sample(name), scratch.path(name));
    return scratch.read(name);
  }

  static std::string npy(const std::string& header, const std::string& data) {
    return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
  }

  Scratch scratch;
};

TEST_F(NumpyFiles, EveryDTypeIsReadInEitherByteOrderAndEitherLayout) {
  for (const DType dtype : numpy_dtypes()) {
    expect_block(to_string(dtype) + ".npy", dtype);
    expect_block(to_string(dtype) + "-big-fortran.npy", dtype);
  }
}

TEST_F(NumpyFiles, ScalarsEmptyArraysAndLaterVersionsAreRead) {
  const Tensor scalar = load(numpy_sample("scalar.npy")).at("");
  EXPECT_EQ(scalar.shape(), Shape());
  EXPECT_EQ(scalar.item<float>(), 1.5F);
  EXPECT_EQ(load(numpy_sample("empty.npy")).at("").shape(), Shape(0, 3));
  expect_block("version2.npy", int64);
  expect_block("version3.npy", int64);
}

TEST_F(NumpyFiles, HeadersOfOtherWritersAreRead) {
  const std::string header = R"({"shape":(1L,2L),"fortran_order":False,"descr":"=i2"})";
  const Tensor loaded = load(scratch.write("OTHER.NPY", npy(header, "\1\0\xfe\xff"s))).at("");
  EXPECT_EQ(loaded.shape(), Shape(1, 2));
  EXPECT_THAT(loaded.to_vector<int>(), ElementsAre(1, -2));
}

TEST_F(NumpyFiles, ArchivesAreReadHoweverTheyWereZipped) {
  std::vector<std::int64_t> squares(50'000);
  for (std::int64_t at = 0; at < std::ssize(squares); ++at) squares[at] = at * at;
  for (const char* name : {"stored.npz", "deflated.npz", "piped.npz", "zipped.npz", "zip64.npz"}) {
    SCOPED_TRACE(name);
    const Arrays loaded = load(numpy_sample(name));
    ASSERT_THAT(loaded, ElementsAre(Key("x"), Key("é/y")));
    EXPECT_TRUE(loaded.at("x").to_vector<std::int64_t>() == squares);
    EXPECT_EQ(loaded.at("é/y").item<float>(), 2);
  }
  EXPECT_THAT(load(numpy_sample("none.npz")), IsEmpty());
  // Within half a per cent of deflate's greatest ratio.
  EXPECT_EQ(load(numpy_sample("zeros.npz")).at("x").size(), 20'000'000);
}

TEST_F(NumpyFiles, NumPyReadsWhatIsWritten) {
  Arrays arrays{{"é", 0.5}, {"empty", zeros({0, 3})}, {"long", arange(50'000)}};
  for (const DType dtype : numpy_dtypes()) {
    const Tensor view = transpose(asarray(asarray<int>({0, 1, 2, 3, 4, 5}, {2, 3}), dtype));
    arrays[to_string(dtype)] = view;
  }
  for (const auto& [name, tensor] : arrays) save(scratch.path(name + ".npy"), tensor);
  save(scratch.path("stored.npz"), arrays);
  save(scratch.path("deflated.npz"), arrays, {.compress = true});
  save(scratch.path("none.npz"), Arrays());
  EXPECT_EQ(run_python(scratch, R"py(
import os
import numpy as np
stored, deflated = np.load("stored.npz"), np.load("deflated.npz")
others = {"é": np.float64(0.5), "empty": np.zeros((0, 3), "f4"), "long": np.arange(50_000)}
for name in stored.files:
    expected = others[name] if name in others else np.arange(6).reshape(2, 3).T.astype(name)
    for found in stored[name], deflated[name], np.load(name + ".npy"):
        assert found.dtype == expected.dtype and np.array_equal(found, expected), name
    assert (os.path.getsize(name + ".npy") - expected.nbytes) % 64 == 0, name
assert os.path.getsize("deflated.npz") < os.path.getsize("stored.npz") / 2
print(len(stored.files), len(deflated.files), np.load("none.npz").files)
)py"),
            "15 15 []\n");
  EXPECT_EQ(TensorFile(scratch.path("deflated.npz")).read("long")(-1).item<int>(), 49'999);
}

TEST_F(NumpyFiles, APlainNumberInTheTreeStaysWeak) {
  save(scratch.path("a.npz"), Arrays{{"rate", 0.1}, {"wide", full({}, 0.1, float64)}});
  Arrays loaded{{"rate", 1.0}, {"wide", zeros({}, float64)}};
  load(scratch.path("a.npz"), loaded);
  EXPECT_EQ(loaded["rate"].item<double>(), 0.1);
  EXPECT_EQ((loaded["rate"] * ones({})).dtype(), float32);
  EXPECT_EQ((loaded["wide"] * ones({})).dtype(), float64);
}

TEST_F(NumpyFiles, ArraysThatAreNotNumbersAreRefusedOnlyWhenWanted) {
  expect_sample_refused("objects.npy", "pickled Python objects");
  expect_sample_refused("dates.npy", "dtype 'M8[s]'");
  expect_sample_refused("records.npy", "structured dtype");
  expect_sample_refused("mixed.npz", "tensor 'names' holds strings");
  const TensorFile mixed(numpy_sample("mixed.npz"));
  EXPECT_THAT(mixed.names(), ElementsAre("names", "objects", "x"));
  EXPECT_EQ(mixed.read("x").shape(), Shape(2, 3, 4));
  EXPECT_THAT([&] { mixed.read("objects"); }, refuses(mixed.path(), "pickled"));
}

TEST_F(NumpyFiles, AMemberThatNobodyAsksForCannotFailTheOthers) {
  for (const char* name : {"quotes.npz", "wide.npz"}) {
    EXPECT_EQ(TensorFile(numpy_sample(name)).read("x").shape(), Shape(2, 3, 4)) << name;
  }
  expect_sample_refused("quotes.npz", "tensor 'records' has a structured dtype");
  expect_sample_refused("wide.npz", "tensor 'records' cannot be read: the .npy header would take");
}

TEST_F(NumpyFiles, WhatTheFormatsCannotHoldIsRefusedAndNothingIsWritten) {
  const auto expect_unsaved = [&](const std::string& name, const Arrays& arrays,
                                  const SaveOptions& options, const std::string& cause) {
    const std::string path = scratch.path(name);
    EXPECT_THAT([&] { save(path, arrays, options); }, refuses(path, cause));
  };
  expect_unsaved("a.npy", {{"x", 1}}, {}, "one bare tensor");
  expect_unsaved("a.npz", {{"a", 1}, {"b", ones({}, bfloat16)}}, {},
                 "'b.npy': NumPy has no bfloat16");
  expect_unsaved("a.npz", {{"\xff", 1}}, {}, "must be UTF-8");
  expect_unsaved("a.npz", {{"a\0b"s, 1}}, {}, "no NUL");
  expect_unsaved("a.npz", {}, {.metadata = {{"a", "b"}}}, "no metadata");
  expect_unsaved("a.safetensors", {}, {.compress = true}, "only an .npz");
  EXPECT_TRUE(std::filesystem::is_empty(scratch.folder()));
}

TEST_F(NumpyFiles, AHeaderIsCheckedAgainstTheFile) {
  const auto floats = [](const std::string& shape) {
    return npy("{'descr':'<f4','fortran_order':False,'shape':" + shape + "}", "1234");
  };
  expect_refused("a.npy", floats("(1000000000000,)"), "needs 4000000000000 bytes, but only 4");
  expect_refused("a.npy", floats("(4611686018427387905,)"), "impossibly large");
  expect_refused("a.npy", floats("(99999999999999999999,)"), "an extent");
  expect_refused("a.npy", floats("(-1,)"), "an extent");
  expect_refused("a.npy", floats("(0,)"), "4 more bytes");
  expect_refused("a.npy", floats("__import__('os')"), "should have '(' where it has '__import__");
  expect_refused("a.npy", floats("(1,),'shape':(1,)"), "repeated key");
  expect_refused("a.npy", npy("{'descr':'<f4','shape':()}", "1234"), "lacks 'fortran_order'");
  expect_refused("a.npy", "\x93NUMPY\2\0\xff\xff\xff\x7f"s, "over the limit of 65535");
  expect_refused("a.npy", "\x93NUMPY\4\0"s, "version 4.0");
  expect_refused("a.npy", "x,y\n1,2\n", "not an .npy file");
}

TEST_F(NumpyFiles, ArchivesThatCannotBeTrustedAreRefused) {
  expect_sample_refused("text.npz", "no .npy file");
  expect_sample_refused("twice.npz", "two members are named");
  expect_sample_refused("bzip2.npz", "zip method 12");
  const std::string small = sample_bytes("small.npz");
  const std::size_t entry = small.find("PK\1\2");
  const auto changed = [&](std::size_t field, const std::string& bytes) {
    return std::string(small).replace(entry + field, bytes.size(), bytes);
  };
  expect_refused("a.npz", changed(8, "\1"), "encrypted");
  expect_refused("a.npz", changed(16, "crc!"), "fails its CRC");
  expect_refused("a.npz", changed(20, "\0\0\0\x7f"s), "truncated");
  expect_refused("a.npz", changed(24, "\0\0\0\x7f"s), "claims 2130706432 bytes");
  expect_refused("model.pt", small, "is a zip archive");

  save(scratch.path("a.npz"), Arrays{{"a", 1}, {"b", 2}});
  std::string shared = scratch.read("a.npz");
  // The last 8 bytes of the directory give the second member's offset.
  expect_refused("a.npz", shared.replace(shared.find("PK\6\6") - 8, 8, 8, '\0'), "overlaps");
}

TEST_F(NumpyFiles, EveryTruncationIsRefused) {
  for (const char* name : {"scalar.npy", "small.npz"}) {
    const std::string whole = sample_bytes(name);
    for (std::size_t size = 0; size < whole.size(); ++size) {
      expect_refused(name, whole.substr(0, size), "truncated");
    }
  }
}

TEST_F(NumpyFiles, NoFlippedBitInAnArchiveChangesWhatIsRead) {
  save(scratch.path("a.npz"), Arrays{{"x", asarray<std::int8_t>({0, 1, 2})}});
  for (const std::string& whole : {scratch.read("a.npz"), sample_bytes("small.npz")}) {
    for (std::size_t at = 0; at < whole.size(); ++at) {
      std::string flipped = whole;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << (at % 8)));
      const std::string path = scratch.write("a.npz", flipped);
      try {
        EXPECT_THAT(load(path).at("x").to_vector<int>(), ElementsAre(0, 1, 2)) << at;
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), ::testing::StartsWith(path));
      }
    }
  }
}

}  // namespace
}  // namespace jiffy::test
