#include <zlib.h>

#include <cstddef>
#include <string>
#include <tuple>
#include <vector>

#include "data/features.hpp"
#include "jiffy/data/dataset.hpp"

namespace jiffy::data {

std::uint32_t checksum(const Dataset& dataset) {
  uLong sum = crc32_z(0, nullptr, 0);
  const auto add = [&](const void* bytes, std::size_t size) {
    sum = crc32_z(sum, static_cast<const Bytef*>(bytes), size);
  };
  // With its terminator, so that two texts cannot trade letters.
  const auto add_text = [&](const std::string& text) { add(text.c_str(), text.size() + 1); };

  for (const Input& input : dataset.encoder.inputs) {
    add_text(input.name);
    add_text(to_string(input.kind));
    for (const std::string& category : input.categories) add_text(category);
    if (!input.codes.empty()) add(input.codes.data(), input.codes.size() * sizeof(double));
  }
  add_text(dataset.target.name);
  for (const std::string& name : dataset.target.classes) add_text(name);
  for (const Tensor& array :
       tree::leaves(std::tie(dataset.train, dataset.validation, dataset.test))) {
    add_text(to_string(array.dtype()) + to_string(array.shape()));
    if (array.size() == 0) continue;
    for_each_piece(array.shape(0), array.size() / array.shape(0), [&](const Slice& rows) {
      const std::vector<std::byte> bytes = array(rows).to_bytes();
      add(bytes.data(), bytes.size());
    });
  }
  return static_cast<std::uint32_t>(sum);
}

}  // namespace jiffy::data
