#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jiffy/io/csv.hpp"

namespace jiffy::io::csv {

/// Numbers distinct texts in order of first appearance. There are no nodes to allocate or to chase,
/// since a column of identifiers has a text for each row.
class Dictionary {
 public:
  /// The text's number, which is the old `size()` if it is new.
  std::size_t add(std::string_view text);

  std::size_t size() const { return ends_.size(); }
  std::string_view operator[](std::size_t number) const;

 private:
  struct Slot {
    std::uint32_t hash = 0;
    /// Counting from 1, or 0 in a free slot.
    std::uint32_t entry = 0;
  };

  void grow();

  /// The texts, end to end.
  std::string letters_;
  std::vector<std::size_t> ends_;
  /// A hash table with linear probing, at most half full. Its size is a power of two.
  std::vector<Slot> slots_;
};

struct Categories {
  std::vector<std::string> names;
  /// For each spelling, its position in `names`, or -1 if it means that the value is missing.
  std::vector<std::int64_t> positions;
  /// Which spellings were merged, and which were taken for missing.
  std::vector<std::string> notes;
};

/// Whether the cell is missing, unless it is common in a column that has other texts.
bool is_missing_text(std::string_view cell, const CsvOptions& options);

/// Merges spellings under the one that the most rows have: those that `plain_text` makes the same,
/// and the rare ones that `fold_text` does.
Categories merge_spellings(const Dictionary& spellings, const std::vector<std::int64_t>& counts,
                           const CsvOptions& options);

}  // namespace jiffy::io::csv
