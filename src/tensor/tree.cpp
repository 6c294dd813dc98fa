#include "jiffy/tensor/tree.hpp"

#include "base/fail.hpp"
#include "tensor/node.hpp"

namespace jiffy::detail {

void PathVisitor::enter(const FieldName& name) {
  std::string_view rest = name.list;
  for (std::size_t skipped = 0; skipped < name.position; ++skipped) {
    rest.remove_prefix(rest.find(',') + 1);
  }
  rest.remove_prefix(rest.find_first_not_of(' '));
  enter(std::string(rest.substr(0, rest.find_first_of(", "))));
}

void PathVisitor::enter(std::size_t position) { enter(std::to_string(position)); }

void PathVisitor::enter(const std::string& key) {
  lengths_.push_back(path_.size());
  if (lengths_.size() > 1) path_ += '.';
  path_ += key;
}

void PathVisitor::leave() {
  path_.resize(lengths_.back());
  lengths_.pop_back();
}

void set_leaf(Tensor& leaf, const Tensor& value) {
  if (TensorAccess::node(leaf) != TensorAccess::node(value)) leaf = value;
}

void check_same_structure(const char* what, const std::string& first, const std::string& other) {
  if (first == other) return;
  fail(
      "{} differ in a container's size or in a field that is not a tensor; hold whatever varies "
      "in a tensor",
      what);
}

}  // namespace jiffy::detail
