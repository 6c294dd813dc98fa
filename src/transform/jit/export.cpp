#include "jiffy/transform/export.hpp"

#include "backend/source/quoting.hpp"
#include "backend/source/standalone.hpp"
#include "base/fail.hpp"
#include "base/options.hpp"
#include "graph/complex.hpp"
#include "runtime/pipeline.hpp"
#include "tensor/promote.hpp"
#include "tensor/trace.hpp"
#include "transform/batching/groups.hpp"

namespace jiffy {
namespace detail {
namespace {

using source::Array;

/// Traces a function. Its first outputs are the state, which has the examples' types.
///
/// A plain number in the state may take a dtype during the call, and `jit` then compiles once more.
/// Exported state has one type for good, so the example takes that dtype, and is traced again.
Recording trace_to_export(const LeafFunction& function, std::span<const ExportedLeaf> leaves,
                          std::vector<Tensor>& examples) {
  for (;;) {
    std::vector<std::pair<std::size_t, Type>> changed;
    {
      const TracedFor traced_for("cc");
      Trace trace(Trace::Kind::jit);
      std::vector<Tensor> inputs;
      inputs.reserve(examples.size());
      for (const Tensor& x : examples) {
        inputs.push_back(trace.input(x.shape(), x.dtype(), node_of(x).weak));
      }
      std::vector<Tensor> outputs = function(inputs);
      for (std::size_t at = 0, next = 0; at < leaves.size(); ++at) {
        if (!leaves[at].is_state) continue;
        Tensor& after = outputs[next++];
        after = conform("export_c: the state", after, inputs[at]);
        if (type_of(after) != type_of(inputs[at])) changed.emplace_back(at, type_of(after));
      }
      if (changed.empty()) return trace.finish(outputs);
    }
    for (const auto& [at, type] : changed) examples[at] = cast("export_c", examples[at], type);
  }
}

void check_name_count(const char* option, const std::vector<std::string>& names, std::size_t count,
                      const char* counted) {
  if (names.empty() || names.size() == count) return;
  fail("export_c: `{}` holds {} names, but the function's {} number {}; give one for each, or none",
       option, names.size(), counted, count);
}

std::string label_of(const ExportedLeaf& leaf, const ExportOptions& options) {
  const std::string argument = options.arguments.empty() ? text("argument{}", leaf.argument)
                                                         : options.arguments[leaf.argument];
  return argument + "." + leaf.path;
}

}  // namespace

CCode export_leaves(const LeafFunction& function, std::span<const ExportedLeaf> inputs,
                    const std::vector<std::string>& result_paths, std::size_t argument_count,
                    const ExportOptions& options) {
  if (Trace::innermost_id() != 0 || NodeTape::is_open()) {
    fail("export_c cannot run inside jit, grad or another transform; call it from outside them");
  }
  check_name_count("arguments", options.arguments, argument_count, "parameters");
  std::vector<Tensor> examples;
  examples.reserve(inputs.size());
  for (const ExportedLeaf& leaf : inputs) examples.push_back(leaf.tensor);
  Recording recording = trace_to_export(function, inputs, examples);
  check_name_count("results", options.results, result_paths.size(), "returned tensors");
  evaluate(recording.captured);

  graph::Computation computation{std::move(recording.graph)};
  std::vector<Array> arrays;
  const auto add_parameter = [&](Array::Role role, std::string label, const Tensor& x) {
    arrays.push_back({role, std::move(label), x.dtype(), x.shape()});
    if (role != Array::Role::input) arrays.back().bytes = x.to_bytes();
    computation.strides.push_back(row_major(x.shape()));
  };
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (inputs[at].is_state) computation.state.push_back(at);
    add_parameter(inputs[at].is_state ? Array::Role::state : Array::Role::input,
                  label_of(inputs[at], options), examples[at]);
  }
  for (const Tensor& x : recording.captured) add_parameter(Array::Role::constant, "", x);
  const graph::Graph& graph = computation.graph;
  for (std::size_t at = 0; at < result_paths.size(); ++at) {
    const graph::NodeId id = graph.outputs[computation.state.size() + at];
    arrays.push_back({Array::Role::result,
                      options.results.empty() ? "result." + result_paths[at] : options.results[at],
                      graph.dtype(id), Shape(graph.shape(id))});
  }

  if (graph::has_complex(graph)) computation = graph::in_real_parts(computation);
  runtime::Journal journal;
  auto [header, code] = source::print_standalone(
      {runtime::plan(computation, source::kPortableTarget, with_defaults({}), journal),
       std::move(arrays), options.name, options.description, options.declarations,
       options.definitions});
  return {std::move(header), std::move(code)};
}

}  // namespace detail

std::string c_string(std::string_view text) { return source::string_literal(text); }
std::string c_comment(std::string_view text) { return source::comment(text); }
std::string c_identifier(std::string_view text) { return source::identifier(text); }

}  // namespace jiffy
