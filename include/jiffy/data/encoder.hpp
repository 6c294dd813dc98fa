#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jiffy/io/csv.hpp"
#include "jiffy/tensor/tensor.hpp"

// A table becomes a network's input in two steps. Its *values* are a matrix with a column for each
// input: a number as it is, a date as days since 1970-01-01, a category as its position, and NaN
// for whatever is missing. Its *features* are computed from those, and centred and scaled.

namespace jiffy::data {

/// A column that a model reads.
struct Input {
  std::string name = {};
  io::ColumnKind kind = io::ColumnKind::number;
  /// Of text: each has a feature that is 1 or 0. Any other text counts as missing.
  std::vector<std::string> categories = {};
  /// Of a date: the lengths in days of its cycles, each of which has a sine and a cosine.
  std::vector<double> periods = {};
  /// Whether a further feature is 1 where the value is missing.
  bool marks_missing = false;
  /// Of a number: what stood beside it in training, such as "%" or "kg".
  std::string unit = {};
};

struct Encoder {
  /// Empty if the examples are arrays, whose elements have no names.
  std::vector<Input> inputs = {};
  /// The shape of one example's values.
  Shape shape = {};
  /// float64, for each feature. A missing feature is given the mean.
  Tensor mean = {};
  Tensor scale = {};
  /// How the training table was written, which settles what a later one leaves open.
  io::Conventions conventions = {};
  /// Whether categories that differ in letter case are different.
  bool match_case = false;

  /// The number of features, by `inputs` and `shape`.
  std::int64_t width() const;

  /// Reads the inputs' columns from a file, as the kinds that they had in training.
  io::Table read_csv(const std::string& path, io::CsvOptions options = {}) const;

  /// float64 [rows, inputs]. Columns are found by name, and others are ignored. One of another kind
  /// or unit than in training is an error.
  Tensor values(const io::Table& table) const;

  /// A sentence for each input that has categories unknown to it or values far from those in
  /// training, or that has gained or lost a unit.
  std::vector<std::string> warnings(const io::Table& table) const;

  /// [rows, width], from values of any dtype. It can be traced.
  Tensor features(const Tensor& values, DType dtype = float32) const;

  /// The same, computed now and a few rows at a time, which takes far less memory for many rows.
  Tensor encode(const Tensor& values, DType dtype = float32) const;
};

/// What became of a column, in words for the user.
struct ColumnNote {
  std::string name = {};
  /// "number", "category", "date", "target" or "dropped".
  std::string use = {};
  std::string detail = {};
};

struct EncoderOptions {
  /// Columns to use even if they look like identifiers or free text.
  std::vector<std::string> keep = {};
  bool match_case = false;
};

struct FittedEncoder {
  Encoder encoder = {};
  /// One for each of the table's columns.
  std::vector<ColumnNote> columns = {};
};

/// Learns how to encode each column from these rows, so give it the training rows alone. It leaves
/// out constant columns, identifiers and free text, and throws if none remains.
FittedEncoder fit_encoder(const io::Table& table, const EncoderOptions& options = {});

/// For an array with one example at each position of its first axis. Examples of several axes are
/// taken for images, whose elements share one mean and one scale.
Encoder fit_encoder(const Tensor& x);

}  // namespace jiffy::data
