#include "bytecode/tables.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace jiffy::pjrt {
namespace {

constexpr int kMostNestedEntries = 32;
constexpr std::int64_t kMostElements = std::int64_t{1} << 48;

/// How VHLO marks the attributes that programs need.
enum AttributeCode : std::uint8_t {
  kArrayAttribute = 1,
  kBoolAttribute = 2,
  kComparisonDirection = 3,
  kComparisonType = 4,
  kDictionaryAttribute = 6,
  kFftType = 7,
  kIntegerAttribute = 9,
  kStringAttribute = 14,
  kTensorAttribute = 15,
  kTransposeAttribute = 16,
};

enum TypeCode : std::uint8_t { kComplexType = 1, kTensorType = 20, kTokenType = 22 };

constexpr auto kElementCodes = std::to_array<std::pair<std::uint64_t, DType>>({{0, bool_},
                                                                               {2, bfloat16},
                                                                               {3, float16},
                                                                               {4, float32},
                                                                               {5, float64},
                                                                               {11, int8},
                                                                               {12, int16},
                                                                               {13, int32},
                                                                               {14, int64},
                                                                               {16, uint8},
                                                                               {17, uint16},
                                                                               {18, uint32},
                                                                               {19, uint64}});

constexpr auto kUnsupportedCodes = std::to_array<std::pair<std::uint64_t, std::string_view>>(
    {{6, "float8_e4m3fn"},
     {7, "float8_e5m2"},
     {10, "int4"},
     {15, "uint4"},
     {21, "a tensor with bounded extents"},
     {23, "a tuple"},
     {24, "a quantized type"},
     {25, "a tensor of unknown rank"},
     {27, "float8_e4m3fnuz"},
     {28, "float8_e5m2fnuz"},
     {29, "float8_e4m3b11fnuz"},
     {30, "a quantized type"},
     {31, "int2"},
     {32, "uint2"},
     {35, "float8_e4m3"},
     {36, "float8_e3m4"},
     {37, "float4_e2m1fn"},
     {38, "float6_e2m3fn"},
     {39, "float6_e3m2fn"},
     {40, "float8_e8m0fnu"},
     {41, "a mutable buffer"}});

std::size_t count_of(const Type& type) {
  std::size_t count = 1;
  for (const std::int64_t extent : type.shape) count *= static_cast<std::size_t>(extent);
  return count;
}

/// Whether these can be a tensor's bytes. Bools have a bit each, or a byte.
bool fits(const Type& type, std::size_t bytes) {
  const std::size_t count = count_of(type);
  const std::size_t each = size_of(type.dtype);
  return bytes == each || bytes == count * each ||
         (type.dtype == bool_ && bytes == (count + 7) / 8);
}

}  // namespace

const Attribute* Attribute::find(std::string_view key) const {
  for (std::size_t at = 0; at + 1 < items.size(); at += 2) {
    if (items[at]->text == key) return items[at + 1];
  }
  return nullptr;
}

std::vector<std::byte> Attribute::bytes() const {
  if (type == nullptr || type->kind != Type::Kind::tensor)
    fail_to_read("an attribute is not a tensor");
  const std::span stored = std::as_bytes(std::span(text));
  const std::size_t count = count_of(*type);
  if (count == 0) return {};
  if (type->dtype != bool_) return {stored.begin(), stored.end()};
  const bool is_packed = stored.size() < count && stored.size() == (count + 7) / 8;
  std::vector<std::byte> flags(is_packed ? count : stored.size());
  for (std::size_t at = 0; at < flags.size(); ++at) {
    const std::byte bits = is_packed ? stored[at / 8] >> at % 8 & std::byte{1} : stored[at];
    flags[at] = bits == std::byte{0} ? bits : std::byte{1};
  }
  return flags;
}

std::vector<std::int64_t> Attribute::integers() const {
  constexpr std::size_t kMostIntegers = 1024;
  const std::vector<std::byte> stored = bytes();
  if ((type->dtype != int64 && type->dtype != bool_) || count_of(*type) > kMostIntegers)
    fail_to_read("an attribute is not a short list of integers");
  const std::size_t each = size_of(type->dtype);
  std::vector<std::int64_t> numbers(count_of(*type));
  for (std::size_t at = 0; at < numbers.size(); ++at)
    std::memcpy(&numbers[at], &stored[at * each % stored.size()], each);
  return numbers;
}

Tables::Tables(Cursor offsets, Cursor data, std::span<const std::string_view> strings,
               std::span<const std::string_view> dialects, Module& module)
    : strings_(strings), module_(module) {
  attributes_.resize(offsets.count());
  types_.resize(offsets.count());
  const auto read_groups = [&](auto& entries) {
    for (std::size_t next = 0; next < entries.size();) {
      const bool is_vhlo = dialects[checked_index(offsets.number(), dialects.size())] == "vhlo";
      for (std::size_t left = offsets.count(); left > 0; --left) {
        const auto [size, is_encoded] = offsets.flagged();
        const std::string_view bytes = data.bytes(size);
        entries[checked_index(next++, entries.size())].bytes = is_vhlo && is_encoded ? bytes : "";
      }
    }
  };
  read_groups(attributes_);
  read_groups(types_);
}

const Attribute* Tables::attribute(std::uint64_t index) {
  auto& [bytes, decoded] = attributes_[checked_index(index, attributes_.size())];
  if (decoded != nullptr) return decoded;
  if (++depth_ > kMostNestedEntries) fail_to_read("its attributes are nested too deeply");
  decoded =
      &module_.attributes.emplace_back(bytes.empty() ? Attribute() : read_attribute(Cursor(bytes)));
  --depth_;
  return decoded;
}

const Type* Tables::type(std::uint64_t index) {
  auto& [bytes, decoded] = types_[checked_index(index, types_.size())];
  if (decoded != nullptr) return decoded;
  if (++depth_ > kMostNestedEntries) fail_to_read("its types are nested too deeply");
  decoded = &module_.types.emplace_back(bytes.empty() ? Type() : read_type(Cursor(bytes)));
  --depth_;
  return decoded;
}

Attribute Tables::read_attribute(Cursor cursor) {
  Attribute result;
  switch (const std::uint64_t code = cursor.number()) {
    case kArrayAttribute:
    case kDictionaryAttribute:
      result.items.resize(cursor.count() * (code == kArrayAttribute ? 1 : 2));
      for (const Attribute*& item : result.items) item = attribute(cursor.number());
      break;
    case kBoolAttribute:
    case kComparisonDirection:
    case kComparisonType:
    case kFftType:
    case kTransposeAttribute: result.number = static_cast<std::int64_t>(cursor.number()); break;
    case kIntegerAttribute: {
      const Type& of = *type(cursor.number());
      if (of.kind != Type::Kind::element) break;
      result.number = size_of(of.dtype) == 1 ? cursor.byte() : cursor.signed_number();
      break;
    }
    case kStringAttribute:
      result.text = strings_[checked_index(cursor.number(), strings_.size())];
      break;
    case kTensorAttribute:
      result.type = type(cursor.number());
      result.text = cursor.bytes(cursor.number());
      if (result.type->kind == Type::Kind::tensor && !fits(*result.type, result.text.size()))
        fail_to_read("a constant's bytes do not fit its shape");
      break;
    default: break;
  }
  return result;
}

Type Tables::read_type(Cursor cursor) {
  const std::uint64_t code = cursor.number();
  if (code == kTensorType) return read_tensor_type(cursor);
  if (code == kTokenType) return {Type::Kind::token};
  if (code == kComplexType)
    return {Type::Kind::element, complex_dtype(type(cursor.number())->dtype)};
  for (const auto& [own, dtype] : kElementCodes) {
    if (own == code) return {Type::Kind::element, dtype};
  }
  for (const auto& [own, name] : kUnsupportedCodes) {
    if (own == code) return {.name = name};
  }
  return {};
}

Type Tables::read_tensor_type(Cursor cursor) {
  std::vector<std::int64_t> shape(cursor.count());
  for (std::int64_t& extent : shape) extent = cursor.signed_number();
  const Type& element = *type(cursor.number());
  if (element.kind != Type::Kind::element) return {.name = element.name};
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (extent < 0) return {.name = "a shape that is known only at run time"};
    if (extent > kMostElements / count) return {.name = "a tensor of over 2^48 elements"};
    count *= std::max<std::int64_t>(extent, 1);
  }
  return {Type::Kind::tensor, element.dtype, std::move(shape)};
}

}  // namespace jiffy::pjrt
