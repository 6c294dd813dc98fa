#include "data/description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

namespace jiffy::data {
namespace {

using Json = nlohmann::json;

constexpr int kDeepestDescription = 8;
/// An input, a category or a class has fewer values than half its bytes of tensors. These are
/// spare.
constexpr std::size_t kSpareValues = 100'000;
constexpr std::int64_t kMostLayers = 1000;
constexpr std::size_t kMostExampleAxes = 16;
constexpr std::int64_t kMostExampleElements = std::int64_t{1} << 31;

/// A value in the description. Reading it as what it is not throws an error that says where it is.
class Field {
 public:
  Field(const Json& value, std::string place) : value_(&value), place_(std::move(place)) {}

  void require(bool condition, std::string_view expected) const {
    if (!condition) throw Error(fmt::format("{} should be {}", place_, expected));
  }

  bool has(const char* key) const { return value_->contains(key); }

  Field operator[](const char* key) const {
    require(has(key), fmt::format("an object with the key '{}'", key));
    return {(*value_)[key], fmt::format("{}.{}", place_, key)};
  }

  /// `read` of each element.
  template <class Function>
  auto list(Function read) const {
    require(value_->is_array(), "a list");
    std::vector<decltype(read(*this))> items;
    items.reserve(value_->size());
    for (const Json& item : *value_) {
      items.push_back(read(Field(item, fmt::format("{}[{}]", place_, items.size()))));
    }
    return items;
  }

  std::string text() const {
    require(value_->is_string(), "a string");
    return value_->get<std::string>();
  }

  bool flag() const {
    require(value_->is_boolean(), "true or false");
    return value_->get<bool>();
  }

  double number() const {
    require(value_->is_number() && std::isfinite(value_->get<double>()), "a number");
    return value_->get<double>();
  }

  double positive() const {
    require(std::isnormal(number()) && number() > 0, "a positive number");
    return number();
  }

  std::int64_t count(std::int64_t most) const {
    require(value_->is_number_unsigned() && number() >= 1 && number() <= static_cast<double>(most),
            fmt::format("a whole number from 1 to {}", most));
    return value_->get<std::int64_t>();
  }

  /// One of these strings.
  std::string choice(const std::vector<std::string_view>& choices) const {
    require(std::ranges::count(choices, text()) > 0,
            fmt::format("'{}'", fmt::join(choices, "' or '")));
    return text();
  }

  /// At least `fewest` strings, which all differ.
  std::vector<std::string> names(std::size_t fewest) const {
    std::set<std::string> seen;
    std::vector<std::string> all = list([&](const Field& name) {
      name.require(seen.insert(name.text()).second, "unlike the others");
      return name.text();
    });
    require(all.size() >= fewest, fmt::format("a list of at least {}", fewest));
    return all;
  }

 private:
  const Json* value_;
  std::string place_;
};

Json describe_input(const Input& input) {
  Json json = {{"name", input.name},
               {"kind", to_string(input.kind)},
               {"marks_missing", input.marks_missing}};
  if (input.kind == io::ColumnKind::text) json["categories"] = input.categories;
  if (input.kind == io::ColumnKind::date) json["periods"] = input.periods;
  if (!input.unit.empty()) json["unit"] = input.unit;
  if (!input.codes.empty()) json["codes"] = input.codes;
  if (input.embedding_scale) json["embedding_scale"] = *input.embedding_scale;
  return json;
}

Input parse_input(const Field& field, int version) {
  Input input{.name = field["name"].text(), .marks_missing = field["marks_missing"].flag()};
  if (field.has("unit")) input.unit = field["unit"].text();
  const std::string kind = field["kind"].choice({"number", "text", "date"});
  if (kind == "text") {
    input.kind = io::ColumnKind::text;
    input.categories = field["categories"].names(1);
  } else if (kind == "date") {
    input.kind = io::ColumnKind::date;
    input.periods = field["periods"].list([](const Field& period) { return period.positive(); });
  }
  if (version < 2) return input;
  if (field.has("codes")) {
    input.codes = field["codes"].list([](const Field& code) { return code.number(); });
    field["codes"].require(
        kind == "number" &&
            std::ranges::adjacent_find(input.codes, std::greater_equal()) == input.codes.end(),
        "in rising order, and of a number");
  }
  if (field.has("embedding_scale")) {
    field["embedding_scale"].require(input.levels() > 0, "beside categories or codes");
    input.embedding_scale = field["embedding_scale"].positive();
  }
  return input;
}

Json describe_table(const Encoder& encoder) {
  Json json = {{"match_case", encoder.match_case}};
  for (const Input& input : encoder.inputs) json["inputs"].push_back(describe_input(input));
  if (!encoder.missing.empty()) json["missing"] = encoder.missing;
  const io::Conventions& conventions = encoder.conventions;
  if (conventions.delimiter) json["delimiter"] = std::string(1, *conventions.delimiter);
  if (conventions.decimal) json["decimal"] = std::string(1, *conventions.decimal);
  if (conventions.dayfirst) json["dayfirst"] = *conventions.dayfirst;
  return json;
}

Encoder parse_table(const Field& field, int version) {
  Encoder encoder{.match_case = field["match_case"].flag()};
  std::set<std::string> names;
  encoder.inputs = field["inputs"].list([&](const Field& item) {
    item["name"].require(names.insert(item["name"].text()).second, "unlike the others");
    return parse_input(item, version);
  });
  field["inputs"].require(!encoder.inputs.empty(), "a list of at least 1");
  encoder.shape = {encoder.inputs.size()};
  if (version >= 2 && field.has("missing")) {
    encoder.missing = field["missing"].list([](const Field& item) { return item.text(); });
  }
  if (field.has("delimiter")) {
    field["delimiter"].require(field["delimiter"].text().size() == 1, "one character");
    encoder.conventions.delimiter = field["delimiter"].text()[0];
  }
  if (field.has("decimal")) encoder.conventions.decimal = field["decimal"].choice({".", ","})[0];
  if (field.has("dayfirst")) encoder.conventions.dayfirst = field["dayfirst"].flag();
  return encoder;
}

Encoder parse_array(const Field& field) {
  std::int64_t elements = 1;
  const std::vector<std::int64_t> extents = field["shape"].list([&](const Field& item) {
    const std::int64_t extent = item.count(kMostExampleElements / elements);
    elements *= extent;
    return extent;
  });
  field["shape"].require(extents.size() <= kMostExampleAxes,
                         fmt::format("a list of at most {}", kMostExampleAxes));
  return {.shape = extents};
}

Json describe_target(const Target& target) {
  Json json = {{"name", target.name}, {"task", to_string(target.task())}};
  if (target.task() == Task::regression) {
    json["mean"] = target.mean;
    json["deviation"] = target.deviation;
    return json;
  }
  json["classes"] = target.classes;
  if (!target.numbers.empty()) json["numbers"] = target.numbers;
  return json;
}

Target parse_target(const Field& field) {
  Target target{.name = field["name"].text()};
  if (field["task"].choice({"classification", "regression"}) == "regression") {
    target.mean = field["mean"].number();
    target.deviation = field["deviation"].positive();
    return target;
  }
  target.classes = field["classes"].names(2);
  if (field.has("numbers")) {
    target.numbers = field["numbers"].list([](const Field& item) { return item.number(); });
  }
  return target;
}

/// A value takes the parser up to forty times its text in memory, so they are counted first.
void check_size(const std::string& place, std::string_view json, std::size_t most_values) {
  int depth = 0;
  std::size_t values = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char letter = json[at];
    if (letter == '\\') ++at;
    if (letter == '"') in_string = !in_string;
    if (in_string) continue;
    const bool opens = letter == '[' || letter == '{';
    depth += opens ? 1 : letter == ']' || letter == '}' ? -1 : 0;
    if (depth > kDeepestDescription) throw Error(place + " is nested too deeply");
    if ((opens || letter == ',') && ++values > most_values) {
      throw Error(place + " holds far more than its tensors have room for");
    }
  }
}

}  // namespace

std::string describe(const TableModel& model) {
  Json json = {{"target", describe_target(model.target)},
               {"network", {{"layers", model.network.layers.size()}, {"activation", "relu"}}}};
  const Encoder& encoder = model.encoder;
  if (encoder.inputs.empty()) {
    json["array"]["shape"] = std::vector(encoder.shape.begin(), encoder.shape.end());
  } else {
    json["table"] = describe_table(encoder);
  }
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw Error("save_model: the names of columns, categories and classes must be in UTF-8");
  }
}

TableModel parse_description(const std::string& path, const std::string& text, int version,
                             std::size_t tensor_bytes) {
  const std::string place = path + ": the model is damaged: jiffy.model";
  check_size(place, text, kSpareValues + (tensor_bytes / 2));
  const Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  const Field root(json, place);
  root.require(json.is_object(), "a JSON object");
  root.require(root.has("table") != root.has("array"), "an object with either 'table' or 'array'");
  TableModel model{.encoder = root.has("table") ? parse_table(root["table"], version)
                                                : parse_array(root["array"]),
                   .target = parse_target(root["target"])};
  model.encoder.format_version = version;
  root["network"]["activation"].choice({"relu"});
  model.network.layers.resize(root["network"]["layers"].count(kMostLayers));
  return model;
}

}  // namespace jiffy::data
