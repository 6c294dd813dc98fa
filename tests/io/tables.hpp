#pragma once

#include <gmock/gmock.h>
#include <zlib.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/scratch.hpp"
#include "jiffy/io/csv.hpp"

namespace jiffy::test {

using CsvOption = io::CsvError::Option;

inline io::Table table_of(std::string_view contents, const io::CsvOptions& options = {}) {
  return io::read_csv(Scratch().write("file", contents), options);
}

/// The numbers, dates or positions of the column named x.
inline std::vector<double> x_of(std::string_view contents, const io::CsvOptions& options = {}) {
  return table_of(contents, options).at("x").values.to_vector<double>();
}

/// Expects an error of one line that gives the path and the cause, and which `option` settles.
inline void expect_csv_refused(std::string_view contents, const std::string& cause,
                               std::optional<CsvOption> option = {},
                               const io::CsvOptions& options = {}) {
  const Scratch scratch;
  const std::string path = scratch.write("file", contents);
  std::optional<CsvOption> named;
  const auto read = [&] {
    try {
      io::read_csv(path, options);
    } catch (const io::CsvError& error) {
      named = error.option();
      throw;
    }
  };
  EXPECT_THAT(read, refuses(path, cause));
  EXPECT_EQ(named, option) << cause;
}

inline std::string repeated(std::string_view text, int times) {
  std::string whole;
  for (int time = 0; time < times; ++time) whole += text;
  return whole;
}

/// A gzip file that holds the contents so many times over.
inline std::string gzipped(const Scratch& scratch, const std::string& contents, int times) {
  gzFile file = gzopen(scratch.path("one").c_str(), "wb");
  gzfwrite(contents.data(), 1, contents.size(), file);
  gzclose(file);
  return repeated(scratch.read("one"), times);
}

}  // namespace jiffy::test
