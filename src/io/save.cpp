#include "jiffy/io/save.hpp"

#include <fmt/format.h>

#include "io/file.hpp"
#include "io/safetensors.hpp"

namespace jiffy {
namespace {

using io::quote;
using io::refuse;

/// A name that promises NumPy's format must never come to mean another.
void check_extension(const std::string& path) {
  if (path.ends_with(".npy") || path.ends_with(".npz")) {
    refuse(path, "NumPy's formats are not supported; use a .safetensors file");
  }
}

std::map<std::string, Tensor> by_name(const std::string& path,
                                      std::span<const detail::NamedTensor> leaves) {
  std::map<std::string, Tensor> tensors;
  for (const auto& [name, tensor] : leaves) {
    if (!tensors.emplace(name, tensor).second) {
      refuse(path, "two of the tree's tensors have the path {}; rename a key", quote(name));
    }
  }
  return tensors;
}

std::string first_names(const io::SafetensorsReader& file) {
  constexpr std::size_t kMostNames = 6;
  std::string names;
  std::size_t count = 0;
  for (const auto& [name, entry] : file.entries()) {
    if (count == kMostNames)
      return fmt::format("{} and {} more", names, file.entries().size() - count);
    names += (count++ == 0 ? "" : ", ") + quote(name);
  }
  return count == 0 ? "none" : names;
}

void check_match(const std::string& path, const io::SafetensorsReader& file,
                 const std::string& name, const Tensor& leaf) {
  const auto found = file.entries().find(name);
  if (found == file.entries().end()) {
    refuse(path, "no tensor is named {}; the file has {}", quote(name), first_names(file));
  }
  const DType dtype = file.dtype(name);
  const Shape& shape = found->second.shape;
  if (!leaf.has_value()) return;
  if (shape == leaf.shape() && (dtype == leaf.dtype() || io::is_plain_number(leaf))) return;
  refuse(path, "tensor {} is {}{} in the file, but {}{} in the tree", quote(name), to_string(dtype),
         to_string(shape), to_string(leaf.dtype()), to_string(leaf.shape()));
}

}  // namespace

void detail::save_leaves(const std::string& path, std::span<const NamedTensor> leaves) {
  check_extension(path);
  for (const auto& [name, tensor] : leaves) {
    if (!tensor.has_value()) refuse(path, "tensor {} has no value to save", quote(name));
  }
  io::write_safetensors(path, by_name(path, leaves));
}

std::vector<Tensor> detail::load_leaves(const std::string& path,
                                        std::span<const NamedTensor> leaves,
                                        const LoadOptions& options) {
  check_extension(path);
  const std::map<std::string, Tensor> wanted = by_name(path, leaves);
  const io::SafetensorsReader file(path);
  for (const auto& [name, leaf] : leaves) check_match(path, file, name, leaf);
  for (const auto& [name, entry] : file.entries()) {
    if (options.ignore_extra || wanted.contains(name)) continue;
    refuse(path, "the tree has no place for tensor {}; to skip it, pass {{.ignore_extra = true}}",
           quote(name));
  }
  std::vector<Tensor> values;
  values.reserve(leaves.size());
  for (const NamedTensor& leaf : leaves) values.push_back(file.read(leaf.name));
  return values;
}

std::map<std::string, Tensor> load(const std::string& path) {
  check_extension(path);
  const io::SafetensorsReader file(path);
  std::map<std::string, Tensor> tensors;
  for (const auto& [name, entry] : file.entries()) tensors.emplace(name, file.read(name));
  return tensors;
}

}  // namespace jiffy
