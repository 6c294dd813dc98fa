#include "jiffy/data/dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <utility>

#include "data/category_index.hpp"
#include "data/column_rules.hpp"
#include "data/doubts.hpp"
#include "data/features.hpp"
#include "data/idx_folder.hpp"
#include "data/labels.hpp"
#include "data/strays.hpp"
#include "jiffy/data/split.hpp"
#include "jiffy/io/idx.hpp"
#include "jiffy/io/save.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/indexing.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/reduction.hpp"

namespace jiffy::data {
namespace {

constexpr std::int64_t kFewestRowsToValidate = 20;
constexpr double kValidationShare = 0.15;
/// More than this would tell the epochs apart little better, and are worth more in training.
constexpr double kMostValidationRows = 2000;

/// Positions among the rows that have a target.
struct Parts {
  Tensor train;
  Tensor validation;
  Tensor test;
};

Parts draw_parts(const Labels& labels, Rng& rng, std::optional<std::int64_t> test_rows) {
  const auto hold_out = [&](const Tensor& rows, double share) {
    const bool classifies = labels.target.task() == Task::classification;
    const Split split = train_test_split(
        rows.size(), rng,
        {.test_size = share, .stratify = classifies ? take(labels.values, rows) : Tensor()});
    return Split{.train = take(rows, split.train), .test = take(rows, split.test)};
  };
  const std::int64_t count = labels.values.size();
  const Split outer = test_rows ? Split{.train = arange(count - *test_rows),
                                        .test = arange(count - *test_rows, count)}
                                : hold_out(arange(count), SplitOptions().test_size);
  if (outer.train.size() < kFewestRowsToValidate) {
    return {.train = outer.train, .validation = zeros({0}, int64), .test = outer.test};
  }
  const double most = kMostValidationRows / static_cast<double>(outer.train.size());
  const Split inner = hold_out(outer.train, std::min(kValidationShare, most));
  return {.train = inner.train, .validation = inner.test, .test = outer.test};
}

/// All of a dataset but its encoder. `inputs_of` gives the values of some rows.
template <class Function>
Dataset assemble(const Labels& labels, const Parts& parts, Function inputs_of) {
  const auto examples_of = [&](const Tensor& rows) {
    Examples examples{.x = inputs_of(rows), .y = take(labels.values, rows)};
    eval(examples);
    return examples;
  };
  Dataset dataset{.target = labels.target,
                  .train = examples_of(parts.train),
                  .validation = examples_of(parts.validation),
                  .test = examples_of(parts.test),
                  .warnings = labels.warnings};
  if (dataset.target.task() == Task::regression) {
    const Encoder measured = fit_encoder(dataset.train.y);
    const auto scale = measured.scale.item<double>();
    dataset.target.mean = measured.mean.item<double>();
    // A target that the training rows leave constant must still have its errors measured.
    dataset.target.deviation = scale > 0 ? 1 / scale : 1;
  }
  return dataset;
}

std::size_t find_column(const std::string& source, const io::Table& table,
                        const std::string& name) {
  if (const std::optional<std::size_t> found = table.find(name)) return *found;
  constexpr std::size_t kMostListed = 100;
  std::string names;
  for (std::size_t at = 0; at < std::min(table.columns.size(), kMostListed); ++at) {
    names += fmt::format("{}'{:.60}'", at == 0 ? "" : ", ", table.columns[at].name);
  }
  throw UnknownColumn(fmt::format("{}: no column is named '{}'; there are {}{}", source, name,
                                  names, table.columns.size() > kMostListed ? ", ..." : ""));
}

/// These rows of the columns, as work that is still pending.
io::Table rows_of(std::vector<io::Column> columns, const Tensor& rows) {
  for (io::Column& column : columns) column.values = take(column.values, rows);
  return {.columns = std::move(columns)};
}

ColumnNote target_note(const Target& target) {
  return {.name = target.name,
          .use = "target",
          .detail = target.task() == Task::regression ? fmt::format("mean {:.6g}, deviation {:.4g}",
                                                                    target.mean, target.deviation)
                                                      : short_list(target.classes)};
}

void warn_of_strays(const std::string& source, const io::Table& table, Dataset& dataset) {
  std::size_t warnings_left = 5;
  for (std::size_t at = 0; at < table.columns.size() && warnings_left > 0; ++at) {
    const io::Column& column = table.columns[at];
    const std::optional<std::size_t> row = find_stray(column);
    if (!row || dataset.columns[at].use == "dropped") continue;
    dataset.warnings.push_back(
        fmt::format("{}: {} lies very far from the other values; if it is wrong, empty the cell",
                    locate(source, table, column, row), column.values(*row).item<double>()));
    --warnings_left;
  }
}

std::size_t find_target(const std::string& source, const io::Table& table,
                        const DatasetOptions& options) {
  if (table.columns.size() < 2) {
    throw Error(fmt::format("{}: there is {} column, but training needs inputs and a target",
                            source, table.columns.empty() ? "no" : "one"));
  }
  return options.target ? find_column(source, table, *options.target) : table.columns.size() - 1;
}

io::Table read_unambiguous_table(const std::string& path, const DatasetOptions& options) {
  io::CsvOptions csv = options.csv;
  if (options.task != Task::regression) csv.labels = options.target.value_or("");
  io::Table table = io::read_csv(path, csv);
  const std::size_t target = find_target(path, table, options);
  check_classes(path, table, table.columns[target], csv);
  std::vector<bool> is_settled(table.columns.size());
  is_settled[target] = true;
  for (const auto& [name, kind] : csv.kinds) is_settled[find_column(path, table, name)] = true;
  for (std::size_t at = 0; at < table.columns.size(); ++at) {
    if (!is_settled[at]) check_kind(path, table, table.columns[at]);
  }
  return table;
}

/// A column's cells as the target's values, or NaN where it has none.
Tensor known_labels(const std::string& path, const io::Column& column, const Encoder& encoder,
                    const Target& target) {
  if (target.task() == Task::regression) return column.values;
  const Tensor positions = target.numbers.empty()
                               ? renumbered(encoder, column, target.classes)
                               : code_positions({.codes = target.numbers}, column.values);
  if (any(isnan(positions) & ~gaps_in(column, target.numbers.empty() ? positions : column.values))
          .item<bool>()) {
    throw Error(fmt::format("{}: '{:.60}' has a class that the model lacks, so this is other data",
                            path, column.name));
  }
  return positions;
}

Dataset from_table(const std::string& source, const io::Table& table, Rng& rng,
                   const DatasetOptions& options) {
  const std::size_t position = find_target(source, table, options);
  EncoderOptions encoding{.match_case = options.csv.match_case};
  for (const auto& [name, kind] : options.csv.kinds) {
    if (find_column(source, table, name) != position) encoding.keep.push_back(name);
  }
  check_magnitudes(source, table);

  io::Column target = table.columns[position];
  const Tensor used = rows_with_values(target);
  target.values = take(target.values, used);
  if (target.written.has_value()) target.written = take(target.written, used);
  const Labels labels = read_labels(target, options.task, [&](std::optional<std::size_t> row) {
    return locate(source, table, target, row ? used(*row).item<std::size_t>() : row);
  });
  const Parts parts = draw_parts(labels, rng, {});

  std::vector<io::Column> inputs = table.columns;
  inputs.erase(inputs.begin() + static_cast<std::ptrdiff_t>(position));
  const auto inputs_at = [&](const Tensor& rows) {
    const Tensor in_table = take(used, rows);
    eval(in_table);
    return rows_of(inputs, in_table);
  };
  encoding.target = take(labels.values, parts.train);
  FittedEncoder fitted;
  try {
    fitted = fit_encoder(inputs_at(parts.train), encoding);
  } catch (const Error& error) {
    throw Error(source + ": " + error.what());
  }
  Dataset dataset = assemble(
      labels, parts, [&](const Tensor& rows) { return fitted.encoder.values(inputs_at(rows)); });
  dataset.encoder = std::move(fitted.encoder);
  dataset.encoder.conventions = table.conventions;
  dataset.encoder.missing = options.csv.missing;
  dataset.rows_without_target = table.columns[position].values.size() - used.size();
  dataset.columns = std::move(fitted.columns);
  dataset.columns.insert(dataset.columns.begin() + static_cast<std::ptrdiff_t>(position),
                         target_note(dataset.target));
  dataset.notes = table.notes;
  warn_of_strays(source, table, dataset);
  return dataset;
}

Dataset from_arrays(const std::string& source, const Examples& examples, Rng& rng,
                    const DatasetOptions& options, std::optional<std::int64_t> test_rows) {
  const auto& [x, y] = examples;
  if (y.ndim() == 0 || y.shape(0) != y.size()) {
    throw Error(fmt::format(
        "{}: y must have one value for each row, not shape {}; for one-hot rows, take their argmax",
        source, to_string(y.shape())));
  }
  if (x.ndim() == 0 || x.shape(0) != y.size()) {
    throw Error(fmt::format("{}: x has shape {} and y {}, but their first axes must agree", source,
                            to_string(x.shape()), to_string(y.shape())));
  }
  if (x.size() == 0) {
    throw Error(
        fmt::format("{}: x has shape {}, which holds nothing", source, to_string(x.shape())));
  }
  check_magnitudes(source + ": x", x);
  check_magnitudes(source + ": y", y);

  io::Column target{.name = options.target.value_or("y"), .values = reshape(y, {-1})};
  const Tensor used = rows_with_values(target);
  target.values = take(target.values, used);
  const Labels labels = read_labels(target, options.task, [&](std::optional<std::size_t> row) {
    return row ? fmt::format("{}: {}[{}]", source, target.name, used(*row).item<std::int64_t>())
               : fmt::format("{}: {}", source, target.name);
  });
  if (test_rows) {
    const std::vector<std::int64_t> rows = used.to_vector<std::int64_t>();
    const std::int64_t asked = *test_rows;
    test_rows =
        std::ranges::count_if(rows, [&](std::int64_t row) { return y.size() - row <= asked; });
    if (*test_rows == 0 || *test_rows == used.size()) {
      throw Error(fmt::format("{}: {} test rows of {} leave one part with no target", source, asked,
                              y.size()));
    }
  }
  const Parts parts = draw_parts(labels, rng, test_rows);
  Dataset dataset = assemble(
      labels, parts, [&](const Tensor& rows) { return take(examples.x, take(used, rows)); });
  dataset.encoder = fit_encoder(dataset.train.x);
  dataset.rows_without_target = y.size() - used.size();
  return dataset;
}

bool is_folder(const std::string& path) {
  // A path that cannot be examined goes to a file's reader, which says why.
  std::error_code unexamined;
  return std::filesystem::is_directory(path, unexamined);
}

Tensor read_array(const TensorFile& file, const std::string& name) {
  if (file.contains(name)) return file.read(name);
  throw Error(
      fmt::format("{}: no array is named '{}', as by numpy.savez(path, x=x, y=y); it has: {}",
                  file.path(), name, short_list(file.names())));
}

/// As "t10k-images-idx3-ubyte.gz" or "images.idx".
bool is_idx_name(const std::string& path) {
  std::filesystem::path name = std::filesystem::path(path).filename();
  if (name.extension() == ".gz") name = name.stem();
  return name.string().ends_with("-ubyte") || name.extension().string().starts_with(".idx");
}

}  // namespace

bool is_table_path(const std::string& path) {
  return !is_folder(path) && !path.ends_with(".npz") && !path.ends_with(".npy") &&
         !is_idx_name(path);
}

Dataset read_dataset(const std::string& path, Rng& rng, const DatasetOptions& options) {
  if (is_table_path(path)) {
    return from_table(path, read_unambiguous_table(path, options), rng, options);
  }
  if (path.ends_with(".npz")) {
    const TensorFile file(path);
    return from_arrays(path, {.x = read_array(file, "x"), .y = read_array(file, "y")}, rng, options,
                       {});
  }
  if (!is_folder(path)) {
    throw Error(path +
                ": one array has no targets; give an .npz file with x and y, or a folder of IDX "
                "files");
  }
  IdxSets sets = read_idx_folder(path);
  const std::int64_t test_rows = sets.test.y.size();
  const Examples all{.x = concat({sets.train.x, sets.test.x}),
                     .y = concat({sets.train.y, sets.test.y})};
  sets = {};
  eval(all);
  return from_arrays(path, all, rng,
                     {.target = "label", .task = options.task.value_or(Task::classification)},
                     test_rows);
}

Dataset reread_dataset(const std::string& path, Rng& rng, const Encoder& encoder,
                       const Target& target, const io::CsvOptions& options) {
  const bool is_text = target.task() == Task::classification && target.numbers.empty();
  io::CsvOptions csv = options;
  csv.usecols.push_back(target.name);
  csv.kinds[target.name] = is_text ? io::ColumnKind::text : io::ColumnKind::number;
  const io::Table table = encoder.read_csv(path, csv);
  const Tensor all = known_labels(path, table.at(target.name), encoder, target);
  const Tensor used = rows_with_values({.values = all});
  const Labels labels{
      .target = target,
      .values = astype(take(all, used), target.task() == Task::regression ? float64 : int64)};
  const Tensor values = encoder.values(table);
  Dataset dataset = assemble(labels, draw_parts(labels, rng, {}),
                             [&](const Tensor& rows) { return take(values, take(used, rows)); });
  dataset.encoder = encoder;
  dataset.target = target;
  dataset.rows_without_target = all.size() - used.size();
  for (const Input& input : encoder.inputs) {
    dataset.columns.push_back({.name = input.name, .use = use_of(input), .detail = "as before"});
  }
  dataset.columns.push_back(target_note(target));
  dataset.notes = table.notes;
  return dataset;
}

Dataset make_dataset(const io::Table& table, Rng& rng, const DatasetOptions& options) {
  return from_table("make_dataset", table, rng, options);
}

Dataset make_dataset(const Examples& examples, Rng& rng, const DatasetOptions& options,
                     std::optional<std::int64_t> test_rows) {
  return from_arrays("make_dataset", examples, rng, options, test_rows);
}

Tensor read_arrays(const std::string& path) {
  Tensor x = path.ends_with(".npz") ? read_array(TensorFile(path), "x")
             : path.ends_with(".npy")
                 ? TensorFile(path).read("")
                 : io::read_idx(is_folder(path) ? find_test_images(path) : path);
  check_magnitudes(path, x);
  return x;
}

}  // namespace jiffy::data
