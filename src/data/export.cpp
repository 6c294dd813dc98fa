#include "jiffy/data/export.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "base/utf8.hpp"
#include "data/c_templates.hpp"
#include "data/category_index.hpp"
#include "data/inference.hpp"
#include "jiffy/ops/creation.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"

namespace jiffy::data {
namespace {

std::string in_capitals(std::string identifier) {
  for (char& letter : identifier) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return identifier;
}

/// The elements of an array of strings, one on each line.
std::string c_strings(const std::vector<std::string>& texts) {
  std::string lines;
  for (const std::string& text : texts) lines += fmt::format("  {},\n", c_string(text));
  return lines;
}

/// Calls `function(code, size)` for each character of valid UTF-8.
template <class Function>
void for_each_letter(std::string_view text, Function function) {
  for (Letter letter; (letter = first_letter(text)).size > 0; text.remove_prefix(letter.size)) {
    function(letter.code, letter.size);
  }
}

/// Each character that `key_of` turns into a space or into a part of some key, or that it may move
/// past an accent. Asking it about them all is what keeps the C in step with its rules.
std::string c_folds(const Encoder& encoder, Likeness likeness, const std::string& all_keys) {
  // No later character has a case or a decomposition.
  constexpr char32_t kEnd = 0x30000;
  std::set<char32_t> letters = {' '};
  for_each_letter(all_keys, [&](char32_t code, std::size_t /*size*/) { letters.insert(code); });
  std::string lines;
  for (char32_t code = 1; code < kEnd && !all_keys.empty(); ++code) {
    std::string character;
    append_letter(character, code);
    // Between two others, so that a space is not trimmed away.
    const std::string framed = key_of(encoder, likeness, "[" + character + "]");
    const std::string folded = framed.substr(1, framed.size() - 2);
    if (folded == character && combining_class(code) == 0) continue;
    bool is_wanted = true;
    std::string orders;
    for_each_letter(folded, [&](char32_t part, std::size_t size) {
      is_wanted = is_wanted && letters.contains(part);
      orders.append(size, static_cast<char>(combining_class(part)));
    });
    if (!is_wanted) continue;
    lines += fmt::format("  {{{}, {}, {}, {}}},\n", static_cast<int>(likeness), c_string(character),
                         c_string(folded), c_string(orders));
  }
  return lines;
}

std::string describe_input_in_c(const Input& input) {
  switch (input.kind) {
    case io::ColumnKind::text:
      return fmt::format("'{}': a category: '{}'", input.name, fmt::join(input.categories, "', '"));
    case io::ColumnKind::date: return fmt::format("'{}': a date", input.name);
    case io::ColumnKind::number: break;
  }
  return fmt::format("'{}': a number{}", input.name,
                     input.unit.empty() ? "" : ", in " + input.unit);
}

/// The C that stands around the compiled function.
class Wrapper {
 public:
  Wrapper(const TableModel& model, const std::string& name) : prefix_(c_identifier(name)) {
    const Encoder& encoder = model.encoder;
    const auto has = [&](io::ColumnKind kind) {
      return std::ranges::count(encoder.inputs, kind, &Input::kind) > 0;
    };
    if (encoder.inputs.empty()) {
      add(kArrayInputs, fmt::arg("shape", to_string(encoder.shape)),
          fmt::arg("count", encoder.width()));
    } else {
      add_inputs(encoder.inputs);
    }
    if (has(io::ColumnKind::text)) add_categories(encoder);
    if (has(io::ColumnKind::date)) add(kDateFunction);
    const std::vector<std::string>& classes = model.target.classes;
    if (classes.empty()) {
      add(kRegressor);
    } else {
      add(kClassifier, fmt::arg("count", classes.size()), fmt::arg("names", c_strings(classes)));
    }
  }

  std::string declarations;
  std::string definitions;

 private:
  template <class... Fields>
  void add(const CTemplate& part, const Fields&... fields) {
    const auto filled = [&](std::string_view pattern) {
      // Later versions of fmt miscount named arguments that are not temporaries.
      return fmt::format(fmt::runtime(pattern), fmt::arg("name", prefix_),
                         fmt::arg("NAME", in_capitals(prefix_)), Fields(fields)...);
    };
    declarations += filled(part.declarations);
    definitions += filled(part.definitions);
  }

  void add_inputs(const std::vector<Input>& inputs) {
    std::set<std::string> taken;
    std::vector<std::string> names;
    names.reserve(inputs.size());
    std::string constants;
    for (const Input& input : inputs) {
      const std::string stem =
          in_capitals(fmt::format("{}_INPUT_{}", prefix_, c_identifier(input.name)));
      std::string constant = stem;
      for (int number = 2; !taken.insert(constant).second; ++number) {
        constant = fmt::format("{}_{}", stem, number);
      }
      constants += fmt::format("  {}, {}\n", constant, c_comment(describe_input_in_c(input)));
      names.push_back(input.name);
    }
    add(kTableInputs, fmt::arg("constants", constants), fmt::arg("names", c_strings(names)));
  }

  void add_categories(const Encoder& encoder) {
    // In the order that the C searches by.
    std::map<std::tuple<std::size_t, Likeness, std::string>, std::size_t> positions;
    std::map<Likeness, std::string> all_keys;
    std::size_t longest = 0;
    for (std::size_t at = 0; at < encoder.inputs.size(); ++at) {
      const CategoryIndex index(encoder, encoder.inputs[at].categories);
      for (const Likeness likeness : kLikenesses) {
        for (const auto& [key, position] : index.keys(likeness)) {
          positions[{at, likeness, key}] = position;
          all_keys[likeness] += key;
          longest = std::max(longest, key.size());
        }
      }
    }
    std::string entries;
    for (const auto& [entry, position] : positions) {
      const auto& [input, likeness, key] = entry;
      entries += fmt::format("  {{{}, {}, {}, {}}},\n", input, static_cast<int>(likeness), position,
                             c_string(key));
    }
    const auto folds = [&](Likeness likeness) {
      return c_folds(encoder, likeness, all_keys[likeness]);
    };
    // With room for a full stop, and for the end.
    add(kCategoryFunction, fmt::arg("categories", entries), fmt::arg("room", longest + 2),
        fmt::arg("folds", folds(Likeness::plain) + folds(Likeness::folded)),
        fmt::arg("ignored", encoder.match_case ? "Stray spaces" : "Letter case and stray spaces"));
  }

  std::string prefix_;
};

}  // namespace

CCode export_c(const TableModel& model, const std::string& name) {
  check_model("export_c", model);
  const bool classifies = model.target.task() == Task::classification;
  const auto predict_one = [&](const Tensor& values) {
    const Predictions predictions = decode(model.target, outputs_of(model, expand_dims(values, 0)));
    std::vector<Tensor> results = {predictions.values(0)};
    if (classifies) results.push_back(astype(predictions.probabilities(0), float64));
    return results;
  };
  Wrapper wrapper(model, name);
  ExportOptions options{.name = name,
                        .arguments = {"values"},
                        .results = {"prediction"},
                        .description = fmt::format(
                            "A model that predicts '{}'. Fill an array with one row's values, and\n"
                            "call {}_predict, which is declared at the end.",
                            model.target.name, c_identifier(name)),
                        .declarations = std::move(wrapper.declarations),
                        .definitions = std::move(wrapper.definitions)};
  if (classifies) options.results.emplace_back("probabilities");
  return jiffy::export_c(predict_one, options, zeros(model.encoder.shape, float64));
}

}  // namespace jiffy::data
