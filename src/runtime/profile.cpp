#include "jiffy/runtime/profile.hpp"

#include <algorithm>
#include <functional>
#include <ostream>
#include <span>

#include "base/columns.hpp"
#include "base/fail.hpp"
#include "jiffy/base/quantities.hpp"

namespace jiffy {
namespace {

using Instruction = Profile::Instruction;
using Row = std::vector<std::string>;

constexpr std::size_t kMaxWidth = 32;

double billions_per_second(std::int64_t amount, const Instruction& instruction) {
  if (instruction.seconds <= 0) return 0;
  return static_cast<double>(amount) * instruction.calls / instruction.seconds / 1e9;
}

/// Each word once, with how often it comes: "exp, 2 x add".
std::string tally(std::span<const std::string> words, const char* separator) {
  std::string out;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (std::find(words.begin(), word, *word) != word) continue;
    const auto count = std::count(word, words.end(), *word);
    out += (out.empty() ? "" : separator) + (count > 1 ? text("{} x {}", count, *word) : *word);
  }
  return out;
}

std::string operations_of(const Instruction& instruction) {
  Row words;
  for (const Instruction::Operation& operation : instruction.operations) {
    words.push_back(operation.name);
  }
  for (const Row* labels : {&instruction.stored_labels, &instruction.inlined_labels}) {
    for (const std::string& label : *labels) words.push_back(text("'{}'", label));
  }
  return tally(words, ", ");
}

std::string shapes_of(const Instruction& instruction) {
  Row words;
  for (const Shape& shape : instruction.shapes) words.push_back(to_string(shape));
  return tally(words, " ");
}

std::string buffers_of(const Instruction& instruction) {
  return text("{} -> {}", tally(instruction.reads, " "), tally(instruction.writes, " "));
}

std::string counted(std::size_t count, const char* noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// Bytes beyond ASCII become question marks, since they may not be UTF-8.
std::string json_string(const std::string& words) {
  std::string out = "\"";
  for (const char c : words) {
    if (c == '"' || c == '\\') out += '\\';
    out += c >= ' ' && c <= '~' ? c : '?';
  }
  return out + '"';
}

}  // namespace

double Profile::Instruction::gflops_per_second() const { return billions_per_second(flops, *this); }
double Profile::Instruction::gigabytes_per_second() const {
  return billions_per_second(bytes, *this);
}

double Profile::seconds() const {
  double total = 0;
  for (const Instruction& instruction : instructions) total += instruction.seconds;
  return total;
}

std::vector<Profile::Total> Profile::totals() const {
  std::vector<Total> list;
  for (const Instruction& instruction : instructions) {
    auto total = std::ranges::find_if(list, [&](const Total& other) {
      return other.kind == instruction.kind && other.direction == instruction.direction;
    });
    if (total == list.end()) total = list.insert(total, {instruction.kind, instruction.direction});
    ++total->instructions;
    total->seconds += instruction.seconds;
  }
  std::ranges::sort(list, std::greater(), &Total::seconds);
  return list;
}

std::string to_string(Profile::Direction direction) {
  using Direction = Profile::Direction;
  switch (direction) {
    case Direction::forward: return "forward";
    case Direction::backward: return "backward";
    case Direction::both: return "both";
    case Direction::neither: break;
  }
  return "neither";
}

std::string to_string(const Profile& profile) {
  const double whole = profile.seconds();
  const auto share = [&](double seconds) {
    return text("{:.1f}%", whole > 0 ? 100 * seconds / whole : 0);
  };
  std::vector<Row> rows{
      {"#", "", "time", "calls", "GFLOP/s", "GB/s", "pass", "shapes", "buffers", "operations"}};
  for (const Instruction& each : profile.instructions) {
    const bool is_slow = each.seconds * static_cast<double>(profile.instructions.size()) > whole;
    rows.push_back({text("{}", rows.size() - 1), is_slow ? "*" : "", format_duration(each.seconds),
                    text("{:.10g}", each.calls), text("{:.1f}", each.gflops_per_second()),
                    text("{:.1f}", each.gigabytes_per_second()), to_string(each.direction),
                    shapes_of(each), buffers_of(each), operations_of(each)});
  }
  std::vector<Row> totals{{"time", "share", "instructions", "kind", "pass"}};
  for (const Profile::Total& total : profile.totals()) {
    totals.push_back({format_duration(total.seconds), share(total.seconds),
                      text("{}", total.instructions), total.kind, to_string(total.direction)});
  }
  return text("Profile on {}: {} a run, from {} samples\n{}{} | {} | {}\n\n{}", profile.backend,
              format_duration(whole), profile.samples, in_columns(rows, 6, kMaxWidth),
              counted(profile.instructions.size(), "instruction"),
              counted(profile.buffer_count, "buffer"), format_bytes(profile.buffer_bytes),
              in_columns(totals, 3, kMaxWidth));
}

std::ostream& operator<<(std::ostream& out, const Profile& profile) {
  return out << to_string(profile);
}

std::string to_chrome_trace(const Profile& profile) {
  Row fields;
  for (const Instruction& each : profile.instructions) {
    fields.push_back(text(
        R"("name": {}, "cat": {}, "args": {{"shapes": {}, "buffers": {}, "flops": {}, "bytes": {}}})",
        json_string(text("#{} {}", fields.size(), operations_of(each))),
        json_string(text("{},{}", each.kind, to_string(each.direction))),
        json_string(shapes_of(each)), json_string(buffers_of(each)), each.flops, each.bytes));
  }
  std::string events;
  for (const auto& [instruction, start, seconds] : profile.events) {
    events += text(R"({}{{"ph": "X", "pid": 0, "tid": 0, "ts": {:.3f}, "dur": {:.3f}, {}}})",
                   events.empty() ? "" : ",\n", start * 1e6, seconds * 1e6, fields.at(instruction));
  }
  return text("{{\"displayTimeUnit\": \"ns\", \"traceEvents\": [\n{}\n]}}\n", events);
}

}  // namespace jiffy
