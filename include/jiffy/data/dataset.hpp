#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jiffy/data/encoder.hpp"
#include "jiffy/data/examples.hpp"
#include "jiffy/data/target.hpp"
#include "jiffy/ops/random.hpp"

namespace jiffy::data {

/// Rows in three parts, and what the training part alone says about encoding them. Each `x` holds
/// the encoder's values, and each `y` the target's.
struct Dataset {
  Encoder encoder = {};
  Target target = {};
  Examples train = {};
  /// For choosing among models. It has no rows if there are under 20 outside the test set.
  Examples validation = {};
  Examples test = {};
  /// The rows that were left out because their target is missing.
  std::int64_t rows_without_target = 0;
  /// For a table, what became of each column.
  std::vector<ColumnNote> columns = {};
  /// What the reader did to the file, and what looks wrong but does not stop a run.
  std::vector<std::string> notes = {};
  std::vector<std::string> warnings = {};
};

struct DatasetOptions {
  /// The table's column to predict. By default, the last.
  std::optional<std::string> target = {};
  /// By default, text or a few whole numbers mean classification.
  std::optional<Task> task = {};
  /// How to read a table. A column in `kinds` is used even if it looks like an identifier.
  io::CsvOptions csv = {};
};

/// What is thrown when an option names a column that the table lacks. It lists the columns.
class UnknownColumn : public Error {
 public:
  using Error::Error;
};

/// Whether `read_dataset` takes this path for a table, rather than for arrays.
bool is_table_path(const std::string& path);

/// Reads a CSV or TSV file, an `.npz` file with `x` and `y`, or a folder of IDX files laid out as
/// MNIST's is. A folder brings its own test set; otherwise `rng` picks a fifth of the rows.
/// Where a table's classes or a column's kind could be read two ways, it throws an `io::CsvError`.
Dataset read_dataset(const std::string& path, Rng& rng, const DatasetOptions& options = {});

/// Reads a table again for the encoder and the target that it once gave, whatever rules they were
/// made by. With the same `rng`, the same table gives the same dataset as it did then.
Dataset reread_dataset(const std::string& path, Rng& rng, const Encoder& encoder,
                       const Target& target, const io::CsvOptions& options = {});

/// As `read_dataset`, for what is in memory. Of the options for reading, it uses only `kinds`,
/// `match_case` and `missing`. The last `test_rows` of the examples are the test set, if that is
/// given.
Dataset make_dataset(const io::Table& table, Rng& rng, const DatasetOptions& options = {});
Dataset make_dataset(const Examples& examples, Rng& rng, const DatasetOptions& options = {},
                     std::optional<std::int64_t> test_rows = {});

/// The arrays to predict from: an `.npz` file's `x`, an `.npy` or IDX file, or the test images in a
/// folder of IDX files.
Tensor read_arrays(const std::string& path);

/// A CRC-32 of every row, name, category and class, which tells one set of data from another.
std::uint32_t checksum(const Dataset& dataset);

}  // namespace jiffy::data
