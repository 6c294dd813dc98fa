#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "jiffy/tensor/tree.hpp"

// A path's extension gives the format: `.npy` holds one bare tensor, `.npz` any tree, and any other
// name means safetensors.

namespace jiffy {

/// Text kept beside the tensors of a safetensors file, as its `__metadata__`.
using Metadata = std::map<std::string, std::string>;

struct SaveOptions {
  /// In UTF-8, for safetensors only.
  Metadata metadata = {};
  /// Deflates an `.npz` file's arrays, as `numpy.savez_compressed` does.
  bool compress = false;
};

struct LoadOptions {
  /// Skips the file's tensors that the tree has no place for. Otherwise they are an error.
  bool ignore_extra = false;
  /// Loads one part of the file, whose names are this and then the tree's paths: "encoder.".
  std::string prefix = {};
};

namespace detail {

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

template <class Tree>
std::vector<NamedTensor> named_leaves(const Tree& source) {
  std::vector<NamedTensor> leaves;
  tree::for_each(
      source, [&](const std::string& name, const Tensor& leaf) { leaves.push_back({name, leaf}); });
  return leaves;
}

void save_leaves(const std::string& path, std::span<const NamedTensor> leaves,
                 const SaveOptions& options);

class TensorReader;

}  // namespace detail

/// A file of tensors, open for reading. All that is read through it comes from the one file, even
/// if `save` replaces that meanwhile.
class TensorFile {
 public:
  /// Reads the header and checks it against the file, but reads no tensor yet.
  explicit TensorFile(const std::string& path);

  const std::string& path() const;
  /// Empty for NumPy's formats.
  const Metadata& metadata() const;
  /// In sorted order. A bare tensor's name is empty.
  std::vector<std::string> names() const;
  bool contains(const std::string& name) const;
  DType dtype(const std::string& name) const;
  const Shape& shape(const std::string& name) const;

  Tensor read(const std::string& name) const;
  std::map<std::string, Tensor> read_all() const;

  /// As `jiffy::load` does.
  template <class Tree>
  void load(Tree& tree, const LoadOptions& options = {}) const {
    detail::set_leaves(tree, read_like(detail::named_leaves(tree), options));
  }

 private:
  std::vector<Tensor> read_like(std::span<const detail::NamedTensor> leaves,
                                const LoadOptions& options) const;

  std::shared_ptr<const detail::TensorReader> reader_;
};

/// Writes a tree's tensors under their dotted paths; a bare tensor's is empty. Fields that are not
/// tensors are left out. The file is replaced atomically, so a failure leaves the old one whole.
template <class Tree>
void save(const std::string& path, const Tree& tree, const SaveOptions& options = {}) {
  detail::save_leaves(path, detail::named_leaves(tree), options);
}

/// Replaces each tensor in a tree by the file's of the same name, which must have its shape and
/// dtype. A tensor with no value takes any, and a plain number takes any scalar. After an error the
/// tree is unchanged.
template <class Tree>
void load(const std::string& path, Tree& tree, const LoadOptions& options = {}) {
  TensorFile(path).load(tree, options);
}

/// Every tensor in a file, by name.
std::map<std::string, Tensor> load(const std::string& path);

}  // namespace jiffy
