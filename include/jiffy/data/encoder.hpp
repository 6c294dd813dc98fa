#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/io/csv.hpp"
#include "jiffy/tensor/tree.hpp"

// A table becomes a network's input in two steps. Its *values* are a matrix with a column for each
// input: a number as it is, a date as days since 1970-01-01, a category as its position, and NaN
// for whatever is missing. Its *features* are computed from those, and centred and scaled. An
// input with many categories has no features: the network looks up an *embedding* for each.

namespace jiffy::data {

/// The format of new models, and the newest that `load_model` reads.
inline constexpr int kModelFormatVersion = 2;

/// A column that a model reads.
struct Input {
  std::string name = {};
  io::ColumnKind kind = io::ColumnKind::number;
  /// Of text: each has a feature that is 1 or 0, or an embedding. Any other text counts as missing.
  std::vector<std::string> categories = {};
  /// Of a date: the lengths in days of its cycles, each of which has a sine and a cosine.
  std::vector<double> periods = {};
  /// Whether a further feature is 1 where the value is missing.
  bool marks_missing = false;
  /// Of a number: what stood beside it in training, such as "%" or "kg".
  std::string unit = {};
  /// Of a number: the values, in rising order, that are learnt one by one as categories are.
  std::vector<double> codes = {};
  /// If the categories or codes have embeddings, what those are multiplied by.
  std::optional<double> embedding_scale = {};

  /// The number of categories or codes.
  std::int64_t levels() const { return std::ssize(categories) + std::ssize(codes); }
};

/// Each is [rows, inputs that have embeddings].
struct Lookups {
  /// Positions in the network's `embedding`.
  Tensor positions = {};
  /// The input's `embedding_scale`, or 0 where the value is missing or unknown.
  Tensor scales = {};
  JIFFY_FIELDS(positions, scales);
};

/// What a `TableNetwork` takes.
struct NetworkInput {
  Tensor features = {};
  std::optional<Lookups> lookups = {};
  JIFFY_FIELDS(features, lookups);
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
  /// Whether a text in another letter case than any category's is unknown.
  bool match_case = false;
  /// The spellings that were declared to be missing values.
  std::vector<std::string> missing = {};
  /// The format whose rules it follows, and in which its model is saved.
  int format_version = kModelFormatVersion;

  /// The number of features, by `inputs` and `shape`.
  std::int64_t width() const;
  /// The number of embeddings, over all inputs.
  std::int64_t embeddings() const;

  /// Reads the inputs' columns from a file, as the kinds that they had in training.
  io::Table read_csv(const std::string& path, io::CsvOptions options = {}) const;

  /// float64 [rows, inputs]. Columns are found by name, and others are ignored. One of another kind
  /// or unit than in training is an error.
  Tensor values(const io::Table& table) const;

  /// A sentence for each input that has what it never had in training: gaps, other categories or
  /// codes, distant values, or a unit gained or lost.
  std::vector<std::string> warnings(const io::Table& table) const;

  /// From values of any dtype. It can be traced; otherwise it is computed now, as by `encode`.
  NetworkInput network_input(const Tensor& values, DType dtype = float32) const;

  /// The features alone: [rows, width]. It can be traced. It throws if there are embeddings, since
  /// their columns would be lost.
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
  /// What is to be predicted for each row: an integer class, or a floating amount. It tells codes
  /// from counts, and categories that seldom repeat from identifiers.
  Tensor target = {};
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
