#include "jiffy/ops/debug.hpp"

#include <atomic>
#include <iostream>
#include <map>
#include <vector>

#include "base/fail.hpp"
#include "base/per_thread.hpp"
#include "jiffy/ops/elementwise.hpp"
#include "jiffy/ops/manipulation.hpp"
#include "jiffy/ops/print.hpp"
#include "jiffy/ops/reduction.hpp"
#include "tensor/record.hpp"

namespace jiffy {
namespace {

using detail::node_of;
using detail::Value;
using Observed = graph::HostArray;

/// Not a tensor, which a trace would take for captured state when it is replaced.
struct Snapshot {
  Snapshot(const Observed& array, bool holds_pairs)
      : value(Value::allocate(array.shape, array.dtype)), shape(array.shape), dtype(array.dtype) {
    copy_to_row_major(value.data, array.first, shape, array.strides, dtype);
    if (!holds_pairs) return;
    shape.pop_back();
    dtype = complex_dtype(dtype);
    value.strides = row_major(shape);
  }

  Tensor tensor() const { return detail::make_ready(value, shape, dtype); }

  Value value;
  Shape shape;
  DType dtype;
};

using Viewer = void (*)(const std::string& words, std::span<const Snapshot> values);

// A program shows only real arrays, so a complex tensor is shown as its pairs of parts. The
// observation's text then starts with a mark for each array.
constexpr char kRealMark = 'r';
constexpr char kComplexMark = 'c';

template <Viewer View, bool IsMarked>
void take_snapshots(const std::string& words, std::span<const Observed> arrays) {
  std::vector<Snapshot> values;
  values.reserve(arrays.size());
  for (const Observed& array : arrays)
    values.emplace_back(array, IsMarked && words[values.size()] == kComplexMark);
  View(words.substr(IsMarked ? arrays.size() : 0), values);
}

template <Viewer View>
void show(const std::string& words, std::span<const Tensor> values) {
  std::string marks;
  std::vector<Tensor> shown;
  for (const Tensor& x : values) {
    const bool has_parts = is_complex(x.dtype());
    marks += has_parts ? kComplexMark : kRealMark;
    shown.push_back(has_parts ? stack({real(detail::typed(x)), imag(detail::typed(x))}, -1) : x);
  }
  if (marks.find(kComplexMark) == std::string::npos) {
    detail::observe({take_snapshots<View, false>, words}, shown);
  } else {
    detail::observe({take_snapshots<View, true>, marks + words}, shown);
  }
}

std::map<std::string, Snapshot>& kept_values() {
  return per_thread<std::map<std::string, Snapshot>>();
}

void keep_value(const std::string& name, std::span<const Snapshot> values) {
  kept_values().insert_or_assign(name, values[0]);
}

/// The text before each field of a format, and after the last.
std::vector<std::string> between_fields(const std::string& format) {
  std::vector<std::string> pieces(1);
  for (std::size_t at = 0; at < format.size(); ++at) {
    const char c = format[at];
    if (c != '{' && c != '}') {
      pieces.back() += c;
    } else if (format[++at] == c) {
      pieces.back() += c;
    } else if (c == '{' && format[at] == '}') {
      pieces.emplace_back();
    } else {
      fail("debug_print: \"{}\" has a brace that is not in an empty field; double it", format);
    }
  }
  return pieces;
}

constinit std::atomic<void (*)(const std::string&)> line_writer = nullptr;

void print_values(const std::string& format, std::span<const Snapshot> values) {
  const std::vector<std::string> pieces = between_fields(format);
  std::string line = pieces[0];
  for (std::size_t at = 0; at < values.size(); ++at) {
    line += to_string(values[at].tensor()) + pieces[at + 1];
  }
  line += '\n';
  if (const auto write = line_writer.load()) {
    write(line);
  } else {
    std::cout << line << std::flush;
  }
}

}  // namespace

Tensor label(const Tensor& x, const std::string& name, const LabelOptions& options) {
  if (name.empty()) fail("label: the name of a {}{} is empty", x.dtype(), x.shape());
  Tensor named = detail::record({.op = graph::Op::map, .attributes = graph::encode_text(name)},
                                {&x, 1}, x.shape(), x.dtype(), node_of(x).weak);
  if (options.keep) show<keep_value>(name, {&named, 1});
  return named;
}

Tensor check(const Tensor& x, const Tensor& condition, const std::string& message) {
  if (condition.dtype() != bool_) {
    fail(Error::Kind::type, "check: the condition must be bool, not {}; compare it with something",
         condition.dtype());
  }
  if (message.empty()) fail("check: the message is empty");
  std::string pattern;
  for (const char c : message) pattern.append(c == '{' || c == '}' ? 2 : 1, c);
  return detail::after_check(x, detail::convert(~all(condition), int64),
                             {.kind = Error::Kind::value, .message = pattern});
}

Tensor kept(const std::string& name) {
  const auto found = kept_values().find(name);
  if (found != kept_values().end()) return found->second.tensor();
  std::string others;
  for (const auto& entry : kept_values()) others += text(", '{}'", entry.first);
  fail(
      "kept: nothing is kept as '{}'{}; label it with {{.keep = true}}, and run the function first",
      name, others.empty() ? "" : ", only as" + others.substr(1));
}

void detail::redirect_debug_print(void (*write)(const std::string&)) { line_writer = write; }

void clear_kept() { kept_values().clear(); }

void debug_print(const std::string& format, std::span<const Tensor> values) {
  const std::size_t fields = between_fields(format).size() - 1;
  if (fields != values.size()) {
    fail("debug_print: \"{}\" has {} fields, but there are {} values", format, fields,
         values.size());
  }
  show<print_values>(format, values);
}

}  // namespace jiffy
