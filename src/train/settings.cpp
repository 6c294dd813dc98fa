#include "train/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <sstream>
#include <string_view>
#include <utility>

#include "jiffy/compile/backends.hpp"
#include "train/job.hpp"
#include "train/scramble.hpp"

namespace jiffy::train {
namespace {

using Settings = std::map<std::string, std::string>;

constexpr auto kInexactSettings = std::to_array<std::string_view>(
    {"streams", "ranks", "backend", "isa", "optimize", "inline_cutoff", "check_nan"});

/// Up to eight bytes, as a number.
std::uint64_t word_at(std::span<const std::byte> bytes) {
  std::uint64_t word = 0;
  if (!bytes.empty()) std::memcpy(&word, bytes.data(), std::min(bytes.size(), sizeof word));
  return word;
}

std::uint64_t checksum(std::uint64_t sum, std::span<const std::byte> bytes) {
  for (std::size_t done = 0; done < bytes.size(); done += sizeof sum) {
    sum = scramble(sum + kGoldenGamma) ^ word_at(bytes.subspan(done));
  }
  return scramble(sum);
}

std::string describe_examples(std::span<const Tensor> examples) {
  constexpr std::int64_t kPieceElements = 1 << 18;
  std::string text;
  std::uint64_t sum = 0;
  for (const Tensor& leaf : examples) {
    text += fmt::format("{}{}, ", to_string(leaf.dtype()), to_string(leaf.shape()));
    const std::int64_t rows = leaf.shape(0);
    const std::int64_t piece = 1 + (kPieceElements / std::max<std::int64_t>(leaf.size() / rows, 1));
    for (std::int64_t first = 0; first < rows && leaf.size() > 0; first += piece) {
      sum = checksum(sum, leaf(slice(first, first + piece)).to_bytes());
    }
  }
  return text + fmt::format("checksum {:016x}", sum);
}

using detail::Setting;

std::span<const std::byte> bytes_of(const Setting& field) {
  return {static_cast<const std::byte*>(field.bytes), field.size};
}

/// The shortest text that tells it from any other, with a point. fmt's own `#` varies by version.
template <class Number>
std::string with_point(Number number) {
  std::string text = fmt::to_string(number);
  if (number == 0 || !std::isfinite(number) || text.find('.') != std::string::npos) return text;
  const std::size_t exponent = text.find('e');
  return exponent == std::string::npos ? text + ".0" : text.insert(exponent, ".");
}

/// On one line, and with no `=`.
std::string quoted_text(std::span<const std::byte> bytes) {
  std::string text = "\"";
  for (const std::byte each : bytes) {
    const auto letter = std::to_integer<unsigned char>(each);
    const bool is_plain = letter >= ' ' && letter <= '~' && letter != '=' && letter != '\\';
    text += fmt::format(fmt::runtime(is_plain ? "{:c}" : "\\x{:02x}"), letter);
  }
  return text + '"';
}

std::string describe_field(const Setting& field) {
  const std::uint64_t word = word_at(bytes_of(field));
  switch (field.kind) {
    case Setting::Kind::unsigned_integer: return std::to_string(word);
    case Setting::Kind::signed_integer: {
      const std::size_t spare = 8 * (sizeof word - field.size);
      return std::to_string(static_cast<std::int64_t>(word << spare) >> spare);
    }
    case Setting::Kind::floating:
      return field.size == sizeof(float)
                 ? with_point(std::bit_cast<float>(static_cast<std::uint32_t>(word)))
                 : with_point(std::bit_cast<double>(word));
    case Setting::Kind::text: return quoted_text(bytes_of(field));
    // It changes from one process to the next.
    case Setting::Kind::address: break;
  }
  return word == 0 ? "0" : "an address";
}

/// How the first checkpoints stored a field: by its bytes, whatever its type.
std::string describe_bytes(const Setting& field) {
  if (field.kind == Setting::Kind::address) return describe_field(field);
  if (field.size > sizeof(double)) return fmt::format("{:016x}", checksum(0, bytes_of(field)));
  const std::uint64_t word = word_at(bytes_of(field));
  const auto number = std::bit_cast<double>(word);
  return std::isnormal(number) ? with_point(number)
                               : std::to_string(static_cast<std::int64_t>(word));
}

Settings fields_of(const detail::Learner& learner, std::string (*describe)(const Setting&)) {
  Settings settings;
  detail::PathVisitor path;
  const auto add = [&](const Setting& field) {
    std::string& text = settings[path.path()];
    if (!text.empty()) text += ' ';
    text += describe(field);
  };
  for (const auto& [name, tree] :
       {std::pair("model", &learner.model), std::pair("optimizer", &learner.optimizer)}) {
    path.enter(std::string(name));
    (*tree)({.on_fixed = add, .path = &path});
    path.leave();
  }
  return settings;
}

template <class T>
std::string describe_optional(const std::optional<T>& value) {
  if (!value) return "unset";
  if constexpr (std::same_as<T, DType>) {
    return to_string(*value);
  } else {
    return fmt::to_string(*value);
  }
}

Settings parse_settings(const std::string& text) {
  Settings settings;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    const std::size_t split = line.rfind('=');
    if (split != std::string::npos) settings[line.substr(0, split)] = line.substr(split + 1);
  }
  return settings;
}

std::string joined_with_fields(Settings settings, const detail::Learner& learner) {
  Settings all = fields_of(learner, describe_field);
  all.merge(settings);
  std::string text;
  for (const auto& [name, value] : all) text += fmt::format("{}={}\n", name, value);
  return text;
}

}  // namespace

std::string describe_settings(const detail::Learner& learner, const Layout& layout,
                              const FitOptions& options) {
  const Precision& precision = options.precision;
  const Options compile = selected_options(options.compile);
  Settings settings{
      {"batch", std::to_string(std::min(options.batch, learner.examples[0].shape(0)))},
      {"shuffle", fmt::to_string(options.shuffle)},
      {"drop_last", fmt::to_string(options.drop_last)},
      {"seed", std::to_string(options.seed)},
      {"schedule", options.schedule ? "set" : "unset"},
      {"clip_norm", describe_optional(options.clip_norm)},
      {"precision.values", describe_optional(precision.values)},
      {"precision.gradients",
       describe_optional(precision.gradients ? precision.gradients : precision.values)},
      {"loss_scale.initial", fmt::to_string(options.loss_scale.initial)},
      {"loss_scale.growth_interval", std::to_string(options.loss_scale.growth_interval)},
      {"validate", options.validate ? "set" : "unset"},
      {"patience", describe_optional(options.patience)},
      {"examples", describe_examples(learner.examples)},
      {"streams", std::to_string(options.streams)},
      {"ranks", std::to_string(Job::get().size())},
      {"backend", selected_backend(compile)},
      {"optimize", describe_optional(compile.optimize)},
      {"inline_cutoff", describe_optional(compile.inline_cutoff)},
      {"check_nan", fmt::to_string(compile.check_nan.value_or(false))}};
  if (settings["backend"] == "native" || settings["backend"] == "cc") {
    // AArch64 has no choice, and its checkpoints say so with an empty name.
    const std::string isa = selected_isa(compile);
    settings["isa"] = isa == "neon" ? "" : isa;
  }
  if (layout.rate && !options.schedule) {
    settings["optimizer.rate"] =
        fmt::to_string(tensors_of(learner.optimizer)[*layout.rate].item<double>());
  }
  return joined_with_fields(std::move(settings), learner);
}

std::string with_current_fields(const std::string& description, const detail::Learner& learner) {
  return joined_with_fields(parse_settings(description), learner);
}

void check_settings(const std::string& own, const std::string& stored,
                    const detail::Learner& learner, bool exact) {
  Settings by_bytes = fields_of(learner, describe_bytes);
  const Settings theirs = parse_settings(stored);
  for (const auto& [name, value] : parse_settings(own)) {
    const auto found = theirs.find(name);
    if (found == theirs.end() || found->second == value) continue;
    if (by_bytes.contains(name) && found->second == by_bytes[name]) continue;
    if (!exact && std::ranges::count(kInexactSettings, name) > 0) continue;
    throw Error(fmt::format("`{}` is {} here, but {} there", name, value, found->second));
  }
}

}  // namespace jiffy::train
