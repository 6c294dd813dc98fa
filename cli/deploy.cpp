#include "deploy.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "console.hpp"
#include "jiffy/data/export.hpp"
#include "jiffy/data/model_file.hpp"
#include "onnx.hpp"
#include "run_file.hpp"

namespace jiffy::cli {
namespace {

data::TableModel open_model(const std::string& path) {
  const TensorFile file(path);
  data::TableModel model = data::load_model(file);
  if (is_unfinished(file)) warn(path + " is a checkpoint of a run that has not finished");
  return model;
}

void warn_of(const std::string& path, const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) warn(fmt::format("{}: {}", path, warning));
}

void predict_table(const data::TableModel& model, const PredictArguments& arguments) {
  const io::Table table = model.encoder.read_csv(arguments.data, arguments.csv);
  // They tell of lines that were not taken for rows, and so get no prediction.
  for (const std::string& note : table.notes) complain("note: " + arguments.data + ": " + note);
  warn_of(arguments.data, model.encoder.warnings(table));
  model.predict_csv(table, print);
}

void predict_arrays(const data::TableModel& model, const std::string& path) {
  for (const data::Input& input : model.encoder.inputs) {
    if (input.kind == io::ColumnKind::number) continue;
    throw Error(
        fmt::format("{}: an array cannot hold the model's column '{}'; give a CSV or TSV file",
                    path, input.name));
  }
  const Tensor x = data::read_arrays(path);
  const std::vector<data::Input>& inputs = model.encoder.inputs;
  if (x.ndim() == 2 && x.shape(1) == std::ssize(inputs)) {
    io::Table table;
    for (std::int64_t at = 0; const data::Input& input : inputs) {
      table.columns.push_back({.name = input.name, .values = x(slice(), at++), .unit = input.unit});
    }
    warn_of(path, model.encoder.warnings(table));
  }
  model.predict_csv(x, print);
}

}  // namespace

void run_predict(const PredictArguments& arguments) {
  if (is_onnx_path(arguments.model)) {
    predict_onnx(arguments);
    return;
  }
  const data::TableModel model = open_model(arguments.model);
  if (data::is_table_path(arguments.data)) {
    predict_table(model, arguments);
  } else {
    predict_arrays(model, arguments.data);
  }
}

void run_export(const ExportArguments& arguments) {
  std::filesystem::path path = arguments.source;
  const std::string name = arguments.name.value_or(path.stem());
  const CCode code = is_onnx_path(arguments.model)
                         ? export_onnx(arguments, name)
                         : data::export_c(open_model(arguments.model), name);
  code.save(arguments.source);
  print(plot::printable(fmt::format("Wrote {} and {}; the header says how to call the model",
                                    arguments.source, path.replace_extension(".h").string())) +
        "\n");
}

}  // namespace jiffy::cli
