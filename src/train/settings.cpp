#include "train/settings.hpp"

#include <dlfcn.h>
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

/// A tree shows only a field's bytes. Numbers get their usual text, but a function's address or a
/// type's changes from one process to the next.
std::string describe_field(std::span<const std::byte> bytes) {
  if (bytes.size() > sizeof(double)) return fmt::format("{:016x}", checksum(0, bytes));
  const std::uint64_t word = word_at(bytes);
  Dl_info place{};
  if (bytes.size() == sizeof(void*) && dladdr(std::bit_cast<void*>(word), &place) != 0) {
    return "an address";
  }
  const auto number = std::bit_cast<double>(word);
  return std::isnormal(number) ? fmt::format("{:#}", number)
                               : std::to_string(static_cast<std::int64_t>(word));
}

Settings fields_of(const std::string& name, const detail::AnyTree& tree) {
  Settings settings;
  detail::PathVisitor path;
  path.enter(name);
  tree({.on_fixed =
            [&](const void* bytes, std::size_t size) {
              std::string& text = settings[path.path()];
              if (!text.empty()) text += ' ';
              text += describe_field({static_cast<const std::byte*>(bytes), size});
            },
        .path = &path});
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
  Settings all = fields_of("model", learner.model);
  all.merge(fields_of("optimizer", learner.optimizer));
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

void check_settings(const std::string& own, const std::string& stored, bool exact) {
  const Settings theirs = parse_settings(stored);
  for (const auto& [name, value] : parse_settings(own)) {
    const auto found = theirs.find(name);
    if (found == theirs.end() || found->second == value) continue;
    if (!exact && std::ranges::count(kInexactSettings, name) > 0) continue;
    throw Error(fmt::format("`{}` is {} here, but {} there", name, value, found->second));
  }
}

}  // namespace jiffy::train
