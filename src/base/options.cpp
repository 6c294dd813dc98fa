#include "base/options.hpp"

#include <charconv>
#include <ranges>
#include <string_view>
#include <utility>
#include <vector>

#include "base/fail.hpp"
#include "base/hash.hpp"
#include "base/os.hpp"
#include "base/per_thread.hpp"

namespace jiffy {
namespace {

/// The innermost last.
std::vector<const Options*>& open_scopes() { return per_thread<std::vector<const Options*>>(); }

constinit thread_local std::uint64_t open_scopes_hash = 0;

void fill(Options& options, const Options& defaults) {
  if (options.backend.empty()) options.backend = defaults.backend;
  if (options.threads == 0) options.threads = defaults.threads;
  if (options.isa.empty()) options.isa = defaults.isa;
  if (!options.optimize) options.optimize = defaults.optimize;
  if (!options.inline_cutoff) options.inline_cutoff = defaults.inline_cutoff;
  if (!options.check_nan) options.check_nan = defaults.check_nan;
  if (!options.cache) options.cache = defaults.cache;
}

Options with_scopes(Options options) {
  const std::vector<const Options*>& scopes = open_scopes();
  for (const Options* scope : std::views::reverse(scopes)) fill(options, *scope);
  return options;
}

void rehash_scopes() { open_scopes_hash = open_scopes().empty() ? 0 : hash_of(with_scopes({})); }

int parse_count(std::string_view name, std::string_view value) {
  int count = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), count);
  if (error != std::errc() || end != value.data() + value.size() || count < 0) {
    fail("{} must be a whole number, 0 or more, not '{}'", name, value);
  }
  return count;
}

bool parse_switch(std::string_view name, std::string_view value) {
  if (value != "0" && value != "1") fail("{} must be 0 or 1, not '{}'", name, value);
  return value == "1";
}

/// Every read outside `jit` comes here, so it makes one pass rather than a `getenv` for each field.
template <class Visit>
void each_own_variable(const Visit& visit) {
  char** entry = os::environment();
  if (entry == nullptr) return;
  for (; *entry != nullptr; ++entry) {
    if (**entry == 'J' && (*entry)[1] == 'I') [[unlikely]]
      visit(std::string_view(*entry));
  }
}

Options from_environment() {
  Options options;
  each_own_variable([&](std::string_view line) {
    const std::string_view name = line.substr(0, line.find('='));
    if (name.size() + 1 >= line.size()) return;
    const std::string_view value = line.substr(name.size() + 1);
    if (name == "JIFFY_BACKEND") options.backend = value;
    if (name == "JIFFY_THREADS") options.threads = parse_count(name, value);
    if (name == "JIFFY_ISA") options.isa = value;
    if (name == "JIFFY_OPTIMIZE") options.optimize = parse_switch(name, value);
    if (name == "JIFFY_INLINE_CUTOFF") options.inline_cutoff = parse_count(name, value);
    if (name == "JIFFY_CHECK_NAN") options.check_nan = parse_switch(name, value);
    if (name == "JIFFY_CACHE") options.cache = parse_switch(name, value);
  });
  return options;
}

void check_ranges(const Options& options) {
  if (options.threads < 0) fail("threads must be 0 or more, not {}", options.threads);
  if (options.inline_cutoff.value_or(0) < 0) {
    fail("inline_cutoff must be 0 or more, not {}", *options.inline_cutoff);
  }
}

}  // namespace

ScopedOptions::ScopedOptions(const Options& options) : options_(options) {
  check_ranges(options_);
  open_scopes().push_back(&options_);
  rehash_scopes();
}

ScopedOptions::~ScopedOptions() {
  std::erase(open_scopes(), &options_);
  rehash_scopes();
}

Options with_defaults(Options options) {
  check_ranges(options);
  options = with_scopes(std::move(options));
  fill(options, from_environment());
  return options;
}

const Options& default_options() {
  struct Known {
    std::uint64_t source = 0;
    Options options;
  };
  std::uint64_t source = open_scopes_hash;
  each_own_variable([&](std::string_view line) { source = mix_all(mix(source, 0), line); });
  auto& known = per_thread<Known>();
  if (known.source != source) known = {source, with_defaults({})};
  return known.options;
}

std::uint64_t hash_of(const Options& options) {
  std::uint64_t hash = mix_all(mix(mix_all(0, options.backend), options.threads), options.isa);
  for (const std::optional<bool> flag : {options.optimize, options.check_nan, options.cache}) {
    hash = mix(hash, flag ? (*flag ? 2 : 1) : 0);
  }
  return mix(hash, options.inline_cutoff.value_or(-1));
}

std::uint64_t scope_hash() { return open_scopes_hash; }

}  // namespace jiffy
