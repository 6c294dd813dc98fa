#include "io/safetensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "jiffy/base/allocation.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/tensor/tree.hpp"

namespace jiffy::io {
namespace {

static_assert(std::endian::native == std::endian::little, "elements are copied as they lie");

using Json = nlohmann::json;
using Entries = std::map<std::string, SafetensorsEntry>;

constexpr const char* kMetadata = "__metadata__";
/// Followed by a tensor's name, this is a key in the metadata.
constexpr const char* kWeakPrefix = "jiffy.weak:";
/// The format's own limit.
constexpr std::uint64_t kLongestHeader = 100'000'000;
constexpr int kDeepestHeader = 8;

constexpr std::array<std::pair<DType, std::string_view>, 13> kDTypeNames = {{
    {bool_, "BOOL"},
    {int8, "I8"},
    {int16, "I16"},
    {int32, "I32"},
    {int64, "I64"},
    {uint8, "U8"},
    {uint16, "U16"},
    {uint32, "U32"},
    {uint64, "U64"},
    {float16, "F16"},
    {bfloat16, "BF16"},
    {float32, "F32"},
    {float64, "F64"},
}};

std::optional<DType> dtype_named(std::string_view name) {
  for (const auto& [dtype, known] : kDTypeNames) {
    if (known == name) return dtype;
  }
  return std::nullopt;
}

std::string_view name_of(const std::string& path, DType dtype) {
  for (const auto& [known, name] : kDTypeNames) {
    if (known == dtype) return name;
  }
  refuse(path, "safetensors cannot hold {}", to_string(dtype));
}

/// Nested brackets take the parser many times their size in memory, so they are counted first.
bool nests_too_deeply(std::string_view json) {
  int depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size() && depth <= kDeepestHeader; ++at) {
    const char letter = json[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    if (letter == '[' || letter == '{') ++depth;
    if (letter == ']' || letter == '}') --depth;
  }
  return depth > kDeepestHeader;
}

std::string read_header(const InputFile& file) {
  std::uint64_t length = 0;
  if (file.size() < sizeof length) {
    refuse(file.path(), "too short to be a safetensors file ({} bytes)", file.size());
  }
  file.read_at(0, std::as_writable_bytes(std::span(&length, 1)));
  if (length > kLongestHeader) {
    refuse(file.path(),
           "not a safetensors file: its header would take {} bytes, over the limit of {}", length,
           kLongestHeader);
  }
  if (length > file.size() - sizeof length) {
    refuse(file.path(), "truncated: the header needs {} bytes, but only {} follow", length,
           file.size() - sizeof length);
  }
  std::string header(length, ' ');
  file.read_at(sizeof length, std::as_writable_bytes(std::span(header)));
  return header;
}

/// A field that is a list of integers, each from 0 to the largest int64.
std::optional<std::vector<std::int64_t>> sizes_in(const Json& description, const char* key) {
  const auto field = description.find(key);
  if (field == description.end() || !field->is_array()) return std::nullopt;
  std::vector<std::int64_t> sizes;
  for (const Json& item : *field) {
    if (!item.is_number_unsigned() || !std::in_range<std::int64_t>(item.get<std::uint64_t>())) {
      return std::nullopt;
    }
    sizes.push_back(item.get<std::int64_t>());
  }
  return sizes;
}

/// Nothing if the extents overflow, even where one of them is 0.
std::optional<std::uint64_t> bytes_needed(const Shape& shape, DType dtype) {
  auto bytes = static_cast<std::int64_t>(size_of(dtype));
  for (const std::int64_t extent : shape) {
    if (extent > std::numeric_limits<std::int64_t>::max() / bytes) return std::nullopt;
    bytes *= std::max<std::int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : bytes;
}

SafetensorsEntry parse_entry(const std::string& path, const std::string& name,
                             const Json& description) {
  const auto dtype = description.find("dtype");
  if (dtype == description.end() || !dtype->is_string()) {
    refuse(path, "tensor {} has no dtype", quote(name));
  }
  const auto shape = sizes_in(description, "shape");
  if (!shape) refuse(path, "tensor {} has no valid shape", quote(name));
  const auto offsets = sizes_in(description, "data_offsets");
  if (!offsets || offsets->size() != 2 || offsets->front() > offsets->back()) {
    refuse(path, "tensor {} has no valid data_offsets", quote(name));
  }
  SafetensorsEntry entry{.dtype = dtype->get<std::string>(),
                         .shape = *shape,
                         .begin = static_cast<std::uint64_t>(offsets->front()),
                         .end = static_cast<std::uint64_t>(offsets->back())};
  if (const std::optional<DType> known = dtype_named(entry.dtype)) {
    const std::optional<std::uint64_t> needed = bytes_needed(entry.shape, *known);
    if (!needed) refuse(path, "tensor {} has an impossibly large shape", quote(name));
    if (*needed != entry.end - entry.begin) {
      refuse(path, "tensor {} is {}{}, which needs {} bytes, but its offsets span {}", quote(name),
             to_string(*known), to_string(entry.shape), *needed, entry.end - entry.begin);
    }
  }
  return entry;
}

Entries parse_header(const std::string& path, const std::string& text) {
  if (nests_too_deeply(text)) refuse(path, "the header nests over {} deep", kDeepestHeader);
  const Json header = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!header.is_object()) refuse(path, "not a safetensors file: the header is not a JSON object");
  const auto metadata = header.find(kMetadata);
  Entries entries;
  for (const auto& [name, description] : header.get_ref<const Json::object_t&>()) {
    if (name == kMetadata) continue;
    SafetensorsEntry entry = parse_entry(path, name, description);
    entry.weak = metadata != header.end() && metadata->contains(kWeakPrefix + name);
    entries.emplace(name, std::move(entry));
  }
  return entries;
}

/// The tensors must cover the data exactly. So, together, they are no larger than the file.
void check_coverage(const std::string& path, const Entries& entries, std::uint64_t data_size) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> spans;
  for (const auto& [name, entry] : entries) {
    if (entry.end > data_size) {
      refuse(path, "truncated: tensor {} ends at byte {} of the data, but there are only {}",
             quote(name), entry.end, data_size);
    }
    if (entry.end > entry.begin) spans.emplace_back(entry.begin, entry.end);
  }
  spans.emplace_back(data_size, data_size);
  std::ranges::sort(spans);
  std::uint64_t covered = 0;
  for (const auto& [begin, end] : spans) {
    if (begin < covered) refuse(path, "two tensors overlap at byte {} of the data", begin);
    if (begin > covered) refuse(path, "no tensor owns bytes {} to {} of the data", covered, begin);
    covered = end;
  }
}

using Named = std::pair<std::string, Tensor>;

std::string format_header(const std::string& path, std::span<const Named> tensors) {
  Json header = Json::object();
  std::uint64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    if (name == kMetadata) refuse(path, "safetensors reserves the name {}", quote(name));
    const std::uint64_t end =
        offset + static_cast<std::uint64_t>(tensor.size()) * size_of(tensor.dtype());
    header[name] = {{"dtype", name_of(path, tensor.dtype())},
                    {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {offset, end}}};
    if (is_plain_number(tensor)) header[kMetadata][kWeakPrefix + name] = "true";
    offset = end;
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error&) {
    refuse(path, "a tensor's name is not UTF-8, which safetensors requires");
  }
  text.resize((text.size() + 7) / 8 * 8, ' ');
  if (text.size() > kLongestHeader) refuse(path, "too many tensors for one safetensors header");
  return text;
}

}  // namespace

SafetensorsReader::SafetensorsReader(const std::string& path) : file_(path) {
  const std::string header = read_header(file_);
  data_start_ = sizeof(std::uint64_t) + header.size();
  entries_ = parse_header(path, header);
  check_coverage(path, entries_, file_.size() - data_start_);
}

DType SafetensorsReader::dtype(const std::string& name) const {
  const std::string& stored = entries_.at(name).dtype;
  if (const std::optional<DType> known = dtype_named(stored)) return *known;
  refuse(file_.path(), "tensor {} has dtype {}, which Jiffy lacks; save it as F32", quote(name),
         quote(stored));
}

Tensor SafetensorsReader::read(const std::string& name) const {
  const SafetensorsEntry& entry = entries_.at(name);
  const DType type = dtype(name);
  std::vector<std::byte> bytes = detail::vector_of<std::byte>(entry.end - entry.begin);
  file_.read_at(data_start_ + entry.begin, bytes);
  Tensor tensor;
  try {
    tensor = from_bytes(bytes, entry.shape, type);
  } catch (const Error& error) {
    refuse(file_.path(), "tensor {}: {}", quote(name), error.what());
  }
  if (entry.weak && tensor.ndim() == 0 && type == float64) return tensor.item<double>();
  if (entry.weak && tensor.ndim() == 0 && type == int64) return tensor.item<std::int64_t>();
  return tensor;
}

void write_safetensors(const std::string& path, const std::map<std::string, Tensor>& tensors) {
  eval(tensors);
  // The widest first, after a padded header, aligns every tensor for readers that map the file.
  std::multimap<std::size_t, Named, std::greater<>> by_width;
  for (const auto& named : tensors) by_width.emplace(size_of(named.second.dtype()), named);
  std::vector<Named> ordered;
  ordered.reserve(by_width.size());
  for (auto& [width, named] : by_width) ordered.push_back(std::move(named));

  const std::string header = format_header(path, ordered);
  const std::uint64_t length = header.size();
  ReplacementFile file(path);
  file.write(std::as_bytes(std::span(&length, 1)));
  file.write(std::as_bytes(std::span(header)));
  for (const auto& [name, tensor] : ordered) file.write(tensor.to_bytes());
  file.commit();
}

bool is_plain_number(const Tensor& x) {
  if (x.ndim() != 0) return false;
  // Only a weak number gives way to a narrower dtype. An integer must also fit it, as 0 does.
  if (x.dtype() == float64) return (x + zeros({}, float32)).dtype() == float32;
  return x.dtype() == int64 && (x * 0 + zeros({}, int32)).dtype() == int32;
}

}  // namespace jiffy::io
