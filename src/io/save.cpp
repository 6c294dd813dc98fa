#include "jiffy/io/save.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <filesystem>
#include <string_view>

#include "io/file.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"
#include "io/safetensors.hpp"
#include "io/tensor_reader.hpp"
#include "jiffy/tensor/handle.hpp"

namespace jiffy {
namespace {

using io::quote;
using io::refuse;

enum class TensorFormat : std::uint8_t { npy, npz, safetensors };

TensorFormat format_of(const std::string& path) {
  std::string extension = std::filesystem::path(path).extension();
  for (char& letter : extension) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  if (extension == ".npy") return TensorFormat::npy;
  return extension == ".npz" ? TensorFormat::npz : TensorFormat::safetensors;
}

io::Tensors by_name(const std::string& path, std::span<const detail::NamedTensor> leaves) {
  io::Tensors tensors;
  for (const auto& [name, tensor] : leaves) {
    if (!tensors.emplace(name, tensor).second) {
      refuse(path, "two of the tree's tensors have the path {}; rename a key", quote(name));
    }
  }
  return tensors;
}

std::string first_names(const detail::TensorReader& reader) {
  constexpr std::size_t kMostNames = 6;
  std::string names;
  std::size_t count = 0;
  for (const auto& [name, entry] : reader.entries) {
    if (count == kMostNames)
      return fmt::format("{} and {} more", names, reader.entries.size() - count);
    names += (count++ == 0 ? "" : ", ") + (name.empty() ? "one with no name" : quote(name));
  }
  return count == 0 ? "none" : names;
}

std::string tensor_called(const std::string& name) {
  return name.empty() ? "the tensor" : "tensor " + quote(name);
}

/// The entry of a tensor that can be read.
const io::TensorEntry& entry_of(const detail::TensorReader& reader, const std::string& name) {
  const std::string& path = reader.file.path();
  const auto found = reader.entries.find(name);
  if (found == reader.entries.end()) {
    refuse(path, "no tensor is named {}; the file has {}", quote(name), first_names(reader));
  }
  if (!found->second.dtype) refuse(path, "{} {}", tensor_called(name), found->second.obstacle);
  return found->second;
}

void check_match(const TensorFile& file, const std::string& name, const Tensor& leaf) {
  const DType dtype = file.dtype(name);
  const Shape& shape = file.shape(name);
  if (!leaf.has_value()) return;
  if (shape == leaf.shape() && (dtype == leaf.dtype() || detail::is_plain_number(leaf))) return;
  refuse(file.path(), "{} is {}{} in the file, but {}{} in the tree", tensor_called(name),
         to_string(dtype), to_string(shape), to_string(leaf.dtype()), to_string(leaf.shape()));
}

}  // namespace

void detail::save_leaves(const std::string& path, std::span<const NamedTensor> leaves,
                         const SaveOptions& options) {
  const TensorFormat format = format_of(path);
  if (!options.metadata.empty() && format != TensorFormat::safetensors) {
    refuse(path, "NumPy's formats have no metadata; use a .safetensors file");
  }
  if (options.compress && format != TensorFormat::npz) {
    refuse(path, "only an .npz file can be compressed");
  }
  if (format == TensorFormat::npy && (leaves.size() != 1 || !leaves.front().name.empty())) {
    refuse(path, "an .npy file holds one bare tensor, not a tree; use .npz or .safetensors");
  }
  for (const auto& [name, tensor] : leaves) {
    if (!tensor.has_value()) refuse(path, "{} has no value to save", tensor_called(name));
  }
  const io::Tensors tensors = by_name(path, leaves);
  eval(tensors);
  switch (format) {
    case TensorFormat::npy: io::write_npy(path, leaves.front().tensor); break;
    case TensorFormat::npz: io::write_npz(path, tensors, options.compress); break;
    case TensorFormat::safetensors: io::write_safetensors(path, tensors, options.metadata); break;
  }
}

TensorFile::TensorFile(const std::string& path) {
  switch (format_of(path)) {
    case TensorFormat::npy: reader_ = io::open_npy(path); break;
    case TensorFormat::npz: reader_ = io::open_npz(path); break;
    case TensorFormat::safetensors: reader_ = io::open_safetensors(path); break;
  }
}

const std::string& TensorFile::path() const { return reader_->file.path(); }

const Metadata& TensorFile::metadata() const { return reader_->metadata; }

std::vector<std::string> TensorFile::names() const {
  std::vector<std::string> sorted;
  sorted.reserve(reader_->entries.size());
  for (const auto& [name, entry] : reader_->entries) sorted.push_back(name);
  return sorted;
}

bool TensorFile::contains(const std::string& name) const { return reader_->entries.contains(name); }

DType TensorFile::dtype(const std::string& name) const { return *entry_of(*reader_, name).dtype; }

const Shape& TensorFile::shape(const std::string& name) const {
  return entry_of(*reader_, name).shape;
}

Tensor TensorFile::read(const std::string& name) const {
  entry_of(*reader_, name);
  try {
    return reader_->read(name);
  } catch (const Error& error) {
    // The file's own faults name it already; lack of memory does not.
    if (std::string_view(error.what()).starts_with(path() + ": ")) throw;
    throw Error(path() + ": " + tensor_called(name) + ": " + error.what(), error.kind());
  }
}

std::map<std::string, Tensor> TensorFile::read_all() const {
  io::Tensors tensors;
  for (const auto& [name, entry] : reader_->entries) tensors.emplace(name, read(name));
  return tensors;
}

std::vector<Tensor> TensorFile::read_like(std::span<const detail::NamedTensor> leaves,
                                          const LoadOptions& options) const {
  const std::string& prefix = options.prefix;
  const io::Tensors wanted = by_name(path(), leaves);
  for (const auto& [name, leaf] : leaves) check_match(*this, prefix + name, leaf);
  for (const auto& [name, entry] : reader_->entries) {
    if (options.ignore_extra || !name.starts_with(prefix)) continue;
    if (wanted.contains(name.substr(prefix.size()))) continue;
    refuse(path(), "the tree has no place for {}; to skip it, pass {{.ignore_extra = true}}",
           tensor_called(name));
  }
  std::vector<Tensor> values;
  values.reserve(leaves.size());
  for (const auto& [name, leaf] : leaves) {
    const Tensor value = read(prefix + name);
    // A rate that came back as a strong float64 would widen every tensor that it touches.
    const bool weak =
        !reader_->marks_plain_numbers() && leaf.has_value() && detail::is_plain_number(leaf);
    values.push_back(weak ? io::as_plain_number(value) : value);
  }
  return values;
}

std::map<std::string, Tensor> load(const std::string& path) { return TensorFile(path).read_all(); }

}  // namespace jiffy
