#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "bytecode/cursor.hpp"
#include "bytecode/module.hpp"

namespace jiffy::pjrt {

/// The attributes and types of a module, by their numbers. Most attributes are source locations, so
/// each is decoded only when it is asked for. Another dialect's than VHLO is empty or unsupported.
class Tables {
 public:
  Tables(Cursor offsets, Cursor data, std::span<const std::string_view> strings,
         std::span<const std::string_view> dialects, Module& module);

  const Attribute* attribute(std::uint64_t index);
  const Type* type(std::uint64_t index);

 private:
  template <class T>
  struct Entry {
    /// Empty unless it is in VHLO's encoding.
    std::string_view bytes;
    const T* decoded = nullptr;
  };

  Attribute read_attribute(Cursor cursor);
  Type read_type(Cursor cursor);
  Type read_tensor_type(Cursor cursor);

  std::span<const std::string_view> strings_;
  Module& module_;
  std::vector<Entry<Attribute>> attributes_;
  std::vector<Entry<Type>> types_;
  /// Of the entries being decoded. Its limit is what stops a cycle.
  int depth_ = 0;
};

}  // namespace jiffy::pjrt
