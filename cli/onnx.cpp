#include "onnx.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <vector>

#include "console.hpp"
#include "jiffy/io/csv.hpp"
#include "jiffy/io/save.hpp"
#include "jiffy/io/write_file.hpp"
#include "jiffy/onnx/onnx.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/plot/text.hpp"
#include "jiffy/transform/scan.hpp"

namespace jiffy::cli {
namespace {

using Arrays = std::vector<Tensor>;
using Ports = std::vector<onnx::Port>;

std::vector<std::string> port_names(const Ports& ports) {
  std::vector<std::string> names;
  names.reserve(ports.size());
  for (const onnx::Port& port : ports) names.push_back(port.name);
  return names;
}

std::string port_lines(const char* heading, const Ports& ports) {
  std::string text = fmt::format("{}:\n", heading);
  for (const onnx::Port& port : ports)
    text += plot::printable(fmt::format("  {}: {}", port.name, onnx::type_of(port))) + "\n";
  return text;
}

std::string count_line(const char* heading, const std::map<std::string, Tensor>& tensors) {
  std::int64_t count = 0;
  for (const auto& [name, tensor] : tensors) count += tensor.size();
  return fmt::format("{}: {} number{} in {} tensor{}\n", heading, count, count == 1 ? "" : "s",
                     tensors.size(), tensors.size() == 1 ? "" : "s");
}

/// The inputs, by their names. A model's only input may have any name in a file of one array.
Arrays read_inputs(const std::string& path, const Ports& ports) {
  const TensorFile file(path);
  const std::vector<std::string> names = file.names();
  if (ports.size() == 1 && names.size() == 1) return {file.read(names[0])};
  Arrays inputs;
  inputs.reserve(ports.size());
  for (const onnx::Port& port : ports) {
    if (!file.contains(port.name)) {
      throw Error(
          fmt::format("{}: it has no array named '{}'; the model needs an .npz file with {}", path,
                      port.name, fmt::join(port_names(ports), ", ")));
    }
    inputs.push_back(file.read(port.name));
  }
  return inputs;
}

/// Whether the model was exported for one example, and is given several.
bool needs_a_run_for_each_row(const Ports& ports, const Arrays& inputs) {
  const auto has_rows = [&](const onnx::Port& port, const Tensor& x) {
    return port.shape && std::ssize(*port.shape) == x.ndim() && x.ndim() > 0 &&
           port.shape->front().extent == 1 && x.shape(0) != 1 && x.shape(0) == inputs[0].shape(0);
  };
  return !inputs.empty() && std::ranges::equal(ports, inputs, has_rows);
}

Arrays run_rows(const onnx::Model& model, const Arrays& inputs) {
  if (!needs_a_run_for_each_row(model.description().inputs, inputs)) return model.run(inputs);
  const auto step = [&](const Arrays& none, Arrays row) {
    for (Tensor& x : row) x = expand_dims(x, 0);
    return std::pair(none, model.run(row));
  };
  Arrays outputs = scan(step, Arrays(), inputs).second;
  for (Tensor& y : outputs) {
    if (y.ndim() > 1 && y.shape(1) == 1) y = squeeze(y, 1);
  }
  return outputs;
}

/// A row for each position along the outputs' first axis, or one row if they share none.
io::Table as_table(const Ports& ports, const Arrays& outputs) {
  const bool has_rows = std::ranges::all_of(
      outputs, [&](const Tensor& y) { return y.ndim() > 0 && y.shape(0) == outputs[0].shape(0); });
  io::Table table;
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    const Tensor rows = has_rows ? outputs[at] : expand_dims(outputs[at], 0);
    const Tensor columns = flatten(expand_dims(rows, -1), 1);
    eval(columns);
    for (std::int64_t column = 0; column < columns.shape(1); ++column) {
      const std::string& name = ports[at].name;
      table.columns.push_back(
          {.name = columns.shape(1) == 1 ? name : fmt::format("{}[{}]", name, column),
           .values = columns(slice(), column)});
    }
  }
  return table;
}

/// Zeros of the declared shapes, in which each symbolic extent is 1.
Arrays smallest_inputs(const Ports& ports) {
  Arrays inputs;
  inputs.reserve(ports.size());
  for (const onnx::Port& port : ports) {
    if (!port.shape)
      throw UsageError(
          fmt::format("the input '{}' has no fixed shape; give one with --like", port.name));
    Shape shape;
    for (const onnx::Dimension& axis : *port.shape) shape.push_back(axis.extent.value_or(1));
    if (!std::ranges::all_of(*port.shape,
                             [](const onnx::Dimension& axis) { return axis.extent.has_value(); })) {
      complain(fmt::format(
          "note: the input '{}' is {}, and is exported as {}; --like gives it another shape",
          port.name, onnx::type_of(port), to_string(shape)));
    }
    inputs.push_back(zeros(shape, *port.dtype));
  }
  return inputs;
}

}  // namespace

std::string describe_onnx(const std::string& path) {
  const onnx::Model model = onnx::load(path);
  const onnx::Description& about = model.description();
  std::vector<std::string> operators;
  operators.reserve(about.operators.size());
  for (const auto& [name, count] : about.operators)
    operators.push_back(fmt::format("{} {}", count, name));
  const std::string origin = about.producer.empty() ? "" : ", written by " + about.producer;
  return plot::printable(fmt::format("{}: ONNX, opset {}{}", path, about.opset, origin)) + "\n" +
         port_lines("Inputs", about.inputs) + port_lines("Outputs", about.outputs) +
         count_line("Weights", model.weights) +
         (model.frozen->empty() ? "" : count_line("Frozen", *model.frozen)) +
         fmt::format("Size: {} bytes of tensors\nOperators: {}\n", about.bytes,
                     fmt::join(operators, ", "));
}

void predict_onnx(const PredictArguments& arguments) {
  const onnx::Model model = onnx::load(arguments.model);
  const Ports& ports = model.description().outputs;
  const bool is_bare = arguments.out && arguments.out->ends_with(".npy");
  if (is_bare && ports.size() > 1)
    throw UsageError(
        fmt::format("--out: the model has {} outputs, so name an .npz file", ports.size()));
  if (arguments.out) io::check_writable(*arguments.out);
  const Arrays outputs = run_rows(model, read_inputs(arguments.data, model.description().inputs));
  eval(outputs);
  if (!arguments.out) {
    print(io::to_csv(as_table(ports, outputs)));
  } else if (is_bare) {
    save(*arguments.out, outputs[0]);
  } else {
    std::map<std::string, Tensor> named;
    for (std::size_t at = 0; at < ports.size(); ++at) named.emplace(ports[at].name, outputs[at]);
    save(*arguments.out, named);
  }
}

CCode export_onnx(const ExportArguments& arguments, const std::string& name) {
  const onnx::Model model = onnx::load(arguments.model);
  const onnx::Description& about = model.description();
  const Arrays examples =
      arguments.like ? read_inputs(*arguments.like, about.inputs) : smallest_inputs(about.inputs);
  std::vector<detail::ExportedLeaf> inputs;
  inputs.reserve(examples.size());
  for (std::size_t at = 0; at < examples.size(); ++at)
    inputs.push_back({zeros(examples[at].shape(), *about.inputs[at].dtype), "", at});
  const ExportOptions options{
      .name = name,
      .arguments = port_names(about.inputs),
      .results = port_names(about.outputs),
      .description = "The model in " + std::filesystem::path(arguments.model).filename().string()};
  return detail::export_leaves(
      [&](std::span<const Tensor> given) { return model.run({given.begin(), given.end()}); },
      inputs, std::vector<std::string>(about.outputs.size()), inputs.size(), options);
}

}  // namespace jiffy::cli
