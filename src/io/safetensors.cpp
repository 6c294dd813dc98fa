#include "io/safetensors.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "io/little_endian.hpp"
#include "io/replacement.hpp"
#include "io/safetensors_header.hpp"
#include "io/zip.hpp"
#include "jiffy/base/allocation.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/tensor/handle.hpp"

namespace jiffy::io {
namespace {

using Json = nlohmann::json;

/// Followed by a tensor's name, this is a key in the metadata.
constexpr const char* kWeakPrefix = "jiffy.weak:";
/// The format's own limit.
constexpr std::uint64_t kLongestHeader = 100'000'000;

constexpr std::array<std::pair<DType, std::string_view>, 14> kDTypeNames = {{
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
    {complex64, "C64"},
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
  refuse(path, "safetensors cannot hold {}; use an .npz file", to_string(dtype));
}

std::uint64_t read_header_size(const InputFile& file) {
  std::uint64_t length = 0;
  if (file.size() < sizeof length) {
    refuse(file.path(), "too short to be a safetensors file ({} bytes)", file.size());
  }
  file.read_at(0, std::as_writable_bytes(std::span(&length, 1)));
  if (to_little_endian(length, 4) == zip::kLocalHeader && length > file.size()) {
    refuse(file.path(),
           "is a zip archive, not a safetensors file; name it .npz if NumPy saved it, or save it "
           "from PyTorch with safetensors.torch.save_file");
  }
  if (length > kLongestHeader) {
    refuse(file.path(),
           "not a safetensors file: its header would take {} bytes, over the limit of {}", length,
           kLongestHeader);
  }
  if (length > file.size() - sizeof length) {
    refuse(file.path(), "truncated: the header needs {} bytes, but only {} follow", length,
           file.size() - sizeof length);
  }
  return length;
}

/// Offsets in the data that follows the header.
struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

ByteRange parse_range(const std::string& path, const std::string& name,
                      const TensorFields& fields) {
  const auto& offsets = fields.data_offsets;
  if (!offsets || offsets->size() != 2 || offsets->front() > offsets->back()) {
    refuse(path, "tensor {} has no valid data_offsets", quote(name));
  }
  return {.begin = static_cast<std::uint64_t>(offsets->front()),
          .end = static_cast<std::uint64_t>(offsets->back())};
}

TensorEntry parse_entry(const std::string& path, const std::string& name,
                        const TensorFields& fields) {
  if (!fields.dtype) refuse(path, "tensor {} has no dtype", quote(name));
  const auto& shape = fields.shape;
  if (!shape) refuse(path, "tensor {} has no valid shape", quote(name));
  if (shape->size() > kMostAxes) {
    refuse(path, "tensor {} has {} axes, over the limit of {}", quote(name), shape->size(),
           kMostAxes);
  }
  const std::string& stored = *fields.dtype;
  TensorEntry entry{.dtype = dtype_named(stored), .shape = *shape};
  if (!entry.dtype) {
    entry.obstacle = fmt::format("has dtype {}, which Jiffy lacks; save it as F32", quote(stored));
  }
  return entry;
}

void check_extent(const std::string& path, const std::string& name, const TensorEntry& entry,
                  ByteRange range) {
  if (!entry.dtype) return;
  const std::optional<std::uint64_t> needed = bytes_needed(entry.shape, *entry.dtype);
  if (!needed) refuse(path, "tensor {} has an impossibly large shape", quote(name));
  if (*needed != range.end - range.begin) {
    refuse(path, "tensor {} is {}{}, which needs {} bytes, but its offsets span {}", quote(name),
           to_string(*entry.dtype), to_string(entry.shape), *needed, range.end - range.begin);
  }
}

/// The tensors must cover the data exactly. So, together, they are no larger than the file.
void check_coverage(const std::string& path, const std::map<std::string, ByteRange>& ranges,
                    std::uint64_t data_size) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> spans;
  for (const auto& [name, range] : ranges) {
    if (range.end > data_size) {
      refuse(path, "truncated: tensor {} ends at byte {} of the data, but there are only {}",
             quote(name), range.end, data_size);
    }
    if (range.end > range.begin) spans.emplace_back(range.begin, range.end);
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

void check_name_count(const std::string& path, std::size_t count, const char* things) {
  if (count > kMostHeaderNames) refuse(path, "there are over {} {}", kMostHeaderNames, things);
}

class SafetensorsReader : public detail::TensorReader {
 public:
  explicit SafetensorsReader(const std::string& path) : TensorReader(path) {
    const std::uint64_t size = read_header_size(file);
    parse_safetensors_header(file, sizeof size, size,
                             {.on_tensor = std::bind_front(&SafetensorsReader::add_tensor, this),
                              .on_metadata = std::bind_front(&SafetensorsReader::add_key, this)});
    data_start_ = sizeof size + size;
    check_coverage(path, ranges_, file.size() - data_start_);
  }

  Tensor read(const std::string& name) const override {
    const TensorEntry& entry = entries.at(name);
    const Tensor tensor =
        detail::write_bytes(entry.shape, *entry.dtype, [&](std::span<std::byte> bytes) {
          file.read_at(data_start_ + ranges_.at(name).begin, bytes);
        });
    return weak_keys_.contains(kWeakPrefix + name) ? as_plain_number(tensor) : tensor;
  }

  bool marks_plain_numbers() const override { return true; }

 private:
  void add_tensor(const std::string& name, const TensorFields& fields) {
    const std::string& path = file.path();
    if (entries.contains(name)) refuse(path, "two tensors are named {}", quote(name));
    const TensorEntry& entry = entries[name] = parse_entry(path, name, fields);
    check_extent(path, name, entry, ranges_[name] = parse_range(path, name, fields));
    check_name_count(path, entries.size(), "tensors");
  }

  void add_key(const std::string& key, std::string value) {
    if (key.starts_with(kWeakPrefix)) {
      weak_keys_.insert(key);
    } else {
      metadata[key] = std::move(value);
    }
    check_name_count(file.path(), metadata.size() + weak_keys_.size(), "keys of metadata");
  }

  std::uint64_t data_start_ = 0;
  std::map<std::string, ByteRange> ranges_;
  std::set<std::string> weak_keys_;
};

using Named = std::pair<std::string, Tensor>;

std::string format_header(const std::string& path, std::span<const Named> tensors,
                          const Metadata& metadata) {
  Json header = Json::object();
  for (const auto& [key, value] : metadata) {
    if (key.starts_with(kWeakPrefix))
      refuse(path, "Jiffy reserves the metadata key {}", quote(key));
    header[kMetadataKey][key] = value;
  }
  std::uint64_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    if (name == kMetadataKey) refuse(path, "safetensors reserves the name {}", quote(name));
    const std::uint64_t end =
        offset + static_cast<std::uint64_t>(tensor.size()) * size_of(tensor.dtype());
    header[name] = {{"dtype", name_of(path, tensor.dtype())},
                    {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())},
                    {"data_offsets", {offset, end}}};
    if (detail::is_plain_number(tensor)) header[kMetadataKey][kWeakPrefix + name] = "true";
    offset = end;
  }
  check_name_count(path, tensors.size(), "tensors");
  if (header.contains(kMetadataKey)) {
    check_name_count(path, header[kMetadataKey].size(), "keys of metadata");
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error&) {
    refuse(path, "a tensor's name or the metadata is not UTF-8, which safetensors requires");
  }
  text.resize((text.size() + 7) / 8 * 8, ' ');
  if (text.size() > kLongestHeader) {
    refuse(path, "the names and metadata take {} bytes, over the limit of {}", text.size(),
           kLongestHeader);
  }
  return text;
}

}  // namespace

std::unique_ptr<detail::TensorReader> open_safetensors(const std::string& path) {
  return std::make_unique<SafetensorsReader>(path);
}

void write_safetensors(const std::string& path, const Tensors& tensors, const Metadata& metadata) {
  // The widest first, after a padded header, aligns every tensor for readers that map the file.
  std::multimap<std::size_t, Named, std::greater<>> by_width;
  for (const auto& named : tensors) by_width.emplace(size_of(named.second.dtype()), named);
  std::vector<Named> ordered;
  ordered.reserve(by_width.size());
  for (auto& [width, named] : by_width) ordered.push_back(std::move(named));

  const std::string header = format_header(path, ordered, metadata);
  ReplacementFile file(path);
  file.write(to_little_endian(header.size(), sizeof(std::uint64_t)) + header);
  for (const auto& [name, tensor] : ordered) file.write(tensor.to_bytes());
  file.commit();
}

}  // namespace jiffy::io
