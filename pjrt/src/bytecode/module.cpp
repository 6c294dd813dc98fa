// The bytes are a header and then sections. The tables of strings, names, attributes and types come
// in sections of their own, and the operations refer to them by number.

#include "bytecode/module.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>

#include "bytecode/cursor.hpp"
#include "bytecode/tables.hpp"

namespace jiffy::pjrt {
namespace {

constexpr std::uint64_t kBytecodeVersion = 6;
constexpr int kMostNestedRegions = 200;

enum SectionId : std::uint8_t {
  kStringSection = 0,
  kDialectSection = 1,
  kEntrySection = 2,
  kOffsetSection = 3,
  kOperationSection = 4,
  kPropertySection = 8,
  kSectionCount = 9,
};

/// The parts that an operation's first byte says that it has.
enum OperationParts : std::uint8_t {
  kHasDictionary = 0x01,
  kHasResults = 0x02,
  kHasOperands = 0x04,
  kHasSuccessors = 0x08,
  kHasRegions = 0x10,
  kHasUseOrders = 0x20,
  kHasProperties = 0x40,
};

class ModuleReader {
 public:
  ModuleReader(std::string_view bytes, Module& module) : bytes_(bytes), module_(module) {}

  void run() && {
    Cursor cursor(bytes_);
    if (!bytes_.starts_with("ML\xefR")) fail_to_read("it lacks the signature");
    cursor.bytes(4);
    if (cursor.number() != kBytecodeVersion) fail_to_read("its version is not 6");
    cursor.bytes(cursor.rest().find('\0'));  // The producer's name.
    cursor.byte();
    std::array<Cursor, kSectionCount> sections;
    while (!cursor.is_empty()) {
      const auto [id, section] = read_section(cursor);
      sections[checked_index(id, sections.size())] = section;
    }
    read_strings(sections[kStringSection]);
    read_names(sections[kDialectSection]);
    read_properties(sections[kPropertySection]);
    tables_.emplace(sections[kOffsetSection], sections[kEntrySection], strings_, dialects_,
                    module_);

    Region file;
    Scope scope{file, nullptr};
    read_block(sections[kOperationSection], scope);
    if (file.operations.size() != 1 || file.operations[0].regions.size() != 1)
      fail_to_read("it is not one module");
    module_.body = std::move(file.operations[0].regions[0]);
  }

 private:
  /// A region that is being read, and the one whose values it can also use.
  struct Scope {
    Region& region;
    const Scope* outer;
    ValueId defined = 0;

    ValueId define(std::size_t count) {
      if (count > region.value_count - defined) fail_to_read("a region has too many values");
      return region.first + std::exchange(defined, defined + static_cast<ValueId>(count));
    }
    bool has(std::uint64_t id) const {
      if (id >= region.first) return id - region.first < defined;
      return outer != nullptr && outer->has(id);
    }
  };

  struct Properties {
    std::string_view bytes;
    const std::vector<const Attribute*>* decoded = nullptr;
  };

  std::pair<std::uint8_t, Cursor> read_section(Cursor& cursor) const {
    constexpr std::uint8_t kIsAligned = 0x80;
    const std::uint8_t id = cursor.byte();
    const std::uint64_t size = cursor.number();
    if ((id & kIsAligned) != 0) {
      const std::uint64_t alignment = cursor.number();
      if (!std::has_single_bit(alignment)) fail_to_read("an alignment is no power of two");
      cursor.bytes(static_cast<std::uint64_t>(bytes_.data() - cursor.rest().data()) % alignment);
    }
    return {id % kIsAligned, Cursor(cursor.bytes(size))};
  }

  /// Their lengths come first, from the last string's back. Each counts a final null.
  void read_strings(Cursor cursor) {
    std::vector<std::uint64_t> lengths(cursor.count());
    for (std::uint64_t& length : lengths) length = cursor.number();
    std::ranges::reverse(lengths);
    strings_.reserve(lengths.size());
    for (const std::uint64_t length : lengths)
      strings_.push_back(cursor.bytes(length).substr(0, length - 1));
  }

  std::string_view string_at(std::uint64_t index) const {
    return strings_[checked_index(index, strings_.size())];
  }

  void read_names(Cursor cursor) {
    dialects_.resize(cursor.count());
    for (std::string_view& dialect : dialects_) {
      const auto [name, has_version] = cursor.flagged();
      dialect = string_at(name);
      if (has_version) read_section(cursor);
    }
    module_.names.reserve(cursor.count());
    while (!cursor.is_empty()) {
      const std::string_view dialect = dialects_[checked_index(cursor.number(), dialects_.size())];
      for (std::size_t left = cursor.count(); left > 0; --left)
        module_.names.push_back({dialect, string_at(cursor.flagged().number)});
    }
  }

  void read_properties(Cursor cursor) {
    if (cursor.is_empty()) return;
    properties_.resize(cursor.count());
    for (Properties& each : properties_) each.bytes = cursor.bytes(cursor.number());
  }

  std::span<const Attribute* const> attributes_at(std::uint64_t index) {
    auto& [bytes, decoded] = properties_[checked_index(index, properties_.size())];
    if (decoded == nullptr) {
      std::vector<const Attribute*>& list = module_.attribute_lists.emplace_back();
      for (Cursor cursor(bytes); !cursor.is_empty();)
        list.push_back(tables_->attribute(cursor.number()));
      decoded = &list;
    }
    return *decoded;
  }

  /// The order of a value's uses matters only to MLIR.
  static void skip_use_orders(Cursor& cursor, std::size_t values) {
    for (std::size_t left = values > 1 ? cursor.count() : 1; left > 0; --left) {
      if (values > 1) cursor.number();
      for (std::uint64_t uses = cursor.flagged().number; uses > 0; --uses) cursor.number();
    }
  }

  void read_block(Cursor& cursor, Scope& scope) {
    Region& region = scope.region;
    const auto [operation_count, has_arguments] = cursor.flagged();
    if (has_arguments) {
      region.arguments.resize(cursor.count());
      for (const Type*& argument : region.arguments) {
        const auto [type, has_location] = cursor.flagged();
        argument = tables_->type(type);
        if (has_location) cursor.number();
      }
      scope.define(region.arguments.size());
      if (cursor.byte() != 0) skip_use_orders(cursor, region.arguments.size());
    }
    for (std::uint64_t left = operation_count; left > 0; --left)
      read_operation(cursor, scope, region.operations.emplace_back());
  }

  void read_operation(Cursor& cursor, Scope& scope, Operation& operation) {
    operation.name = checked_index(cursor.number(), module_.names.size());
    const std::uint8_t parts = cursor.byte();
    cursor.number();  // Its location.
    if ((parts & kHasDictionary) != 0) cursor.number();
    if ((parts & kHasProperties) != 0) {
      const std::uint64_t index = cursor.number();
      if (module_.names[operation.name].dialect == "vhlo")
        operation.attributes = attributes_at(index);
    }
    if ((parts & kHasResults) != 0) operation.results.resize(cursor.count());
    for (const Type*& type : operation.results) type = tables_->type(cursor.number());
    if ((parts & kHasOperands) != 0) operation.operands.resize(cursor.count());
    for (ValueId& operand : operation.operands) {
      const std::uint64_t id = cursor.number();
      if (!scope.has(id)) fail_to_read("a value is used before it is defined");
      operand = static_cast<ValueId>(id);
    }
    if ((parts & kHasSuccessors) != 0) fail_to_read("it branches between blocks");
    if ((parts & kHasUseOrders) != 0) skip_use_orders(cursor, operation.results.size());
    if ((parts & kHasRegions) != 0) read_regions(cursor, scope, operation);
    operation.first_result = scope.define(operation.results.size());
  }

  void read_regions(Cursor& cursor, const Scope& outer, Operation& operation) {
    const auto [count, is_isolated] = cursor.flagged();
    if (++depth_ > kMostNestedRegions) fail_to_read("its regions are nested too deeply");
    Cursor section = is_isolated ? read_section(cursor).second : Cursor();
    Cursor& source = is_isolated ? section : cursor;
    for (std::uint64_t left = count; left > 0; --left) {
      Region& region = operation.regions.emplace_back();
      const std::uint64_t blocks = source.number();
      if (blocks == 0) continue;
      if (blocks > 1) fail_to_read("a region has several blocks");
      const std::uint64_t first = is_isolated ? 0 : outer.region.first + outer.region.value_count;
      const std::size_t values = source.count();
      if (first + values > UINT32_MAX) fail_to_read("a region has too many values");
      region.first = static_cast<ValueId>(first);
      region.value_count = static_cast<ValueId>(values);
      Scope scope{region, is_isolated ? nullptr : &outer};
      read_block(source, scope);
    }
    --depth_;
  }

  std::string_view bytes_;
  Module& module_;
  std::vector<std::string_view> strings_;
  std::vector<std::string_view> dialects_;
  std::vector<Properties> properties_;
  std::optional<Tables> tables_;
  int depth_ = 0;
};

}  // namespace

void read_module(std::string_view bytes, Module& module) { ModuleReader(bytes, module).run(); }

}  // namespace jiffy::pjrt
