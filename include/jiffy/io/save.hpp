#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "jiffy/tensor/tree.hpp"

namespace jiffy {

struct LoadOptions {
  /// Skips the file's tensors that the tree has no place for. Otherwise they are an error.
  bool ignore_extra = false;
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

void save_leaves(const std::string& path, std::span<const NamedTensor> leaves);
std::vector<Tensor> load_leaves(const std::string& path, std::span<const NamedTensor> leaves,
                                const LoadOptions& options);

}  // namespace detail

/// Writes a tree's tensors to a safetensors file, under their dotted paths; a bare tensor's is
/// empty. Fields that are not tensors are left out. The file is replaced atomically, so a failure
/// leaves the old one whole.
template <class Tree>
void save(const std::string& path, const Tree& tree) {
  detail::save_leaves(path, detail::named_leaves(tree));
}

/// Replaces each tensor in a tree by the file's of the same name, which must have its shape and
/// dtype. A tensor with no value takes any, and a plain number takes any scalar. After an error the
/// tree is unchanged.
template <class Tree>
void load(const std::string& path, Tree& tree, const LoadOptions& options = {}) {
  detail::set_leaves(tree, detail::load_leaves(path, detail::named_leaves(tree), options));
}

/// Every tensor in a safetensors file, by name.
std::map<std::string, Tensor> load(const std::string& path);

}  // namespace jiffy
