// Files of tensors, and export to C.

#include "define.hpp"
#include "jiffy/io/save.hpp"
#include "jiffy/transform/export.hpp"
#include "parts.hpp"

namespace jiffy::python {
namespace {

using Names = std::vector<std::string>;
using TensorsByName = std::map<std::string, Tensor>;

/// `paths` is a Python list, which `function` fills with its results' paths.
nb::object export_function(const detail::LeafFunction& function, nb::handle leaves,
                           nb::handle paths, Integer argument_count, const std::string& name,
                           const Names& arguments, const Names& results,
                           const std::string& description) {
  std::vector<detail::ExportedLeaf> inputs;
  for (const nb::handle leaf : items_of(leaves)) {
    inputs.push_back({read<Tensor>(leaf[0]), read<std::string>(leaf[1]),
                      static_cast<std::size_t>(read<Integer>(leaf[2])), read<bool>(leaf[3])});
  }
  Names result_paths;
  const auto noting_paths = [&](std::span<const Tensor> given) {
    Tensors outputs = function(given);
    result_paths = read<Names>(paths);
    return outputs;
  };
  const CCode code = detail::export_leaves(
      noting_paths, inputs, result_paths, static_cast<std::size_t>(argument_count),
      {.name = name, .arguments = arguments, .results = results, .description = description});
  return pack(code.header, code.source);
}

}  // namespace

void bind_files(nb::module_& m) {
  define(
      m, "save",
      +[](const std::string& path, const Names& names, const Tensors& tensors,
          const Metadata& metadata, bool compress) {
        std::vector<detail::NamedTensor> leaves;
        for (const Tensor& x : tensors) leaves.push_back({names.at(leaves.size()), x});
        const Running running;
        detail::save_leaves(path, leaves, {metadata, compress});
      });
  define(
      m, "load", +[](const std::string& path) {
        const Running running;
        return load(path);
      });
  define(
      m, "load_into",
      +[](const std::string& path, TensorsByName tree, bool ignore_extra,
          const std::string& prefix) {
        const Running running;
        load(path, tree, {ignore_extra, prefix});
        return tree;
      });
  define(
      m, "load_metadata",
      +[](const std::string& path) { return Metadata(TensorFile(path).metadata()); });

  define(m, "export_c", export_function);
  define(
      m, "save_c",
      +[](const std::string& header, const std::string& source, const std::string& path) {
        CCode{header, source}.save(path);
      });
}

}  // namespace jiffy::python
