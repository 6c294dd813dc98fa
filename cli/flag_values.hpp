#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "jiffy/train/precision.hpp"

// Each function reads the text after a flag, or throws a `UsageError` that says what would do.

namespace jiffy::cli {

std::uint64_t parse_whole(std::string_view text, std::uint64_t least, std::uint64_t most);

/// From 1 to `most`.
std::int64_t parse_count(std::string_view text, std::int64_t most = 1'000'000'000);

double parse_rate(std::string_view text);
double parse_seconds(std::string_view text);

/// The parts between commas. A backslash before a comma makes it an ordinary character.
std::vector<std::string> parse_list(std::string_view text);

/// The position of the text among the choices.
std::size_t parse_choice(std::string_view text, const std::vector<std::string>& choices);

/// "float16" for both passes, or "float16,float32" for the values and then the gradients.
train::Precision parse_precision(std::string_view text);

std::string parse_backend(std::string_view text);

/// The text, if it ends in this extension.
std::string parse_path(const std::string& text, std::string_view extension);

}  // namespace jiffy::cli
