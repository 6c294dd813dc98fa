#include "backend/source/standalone.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "backend/source/function.hpp"
#include "backend/source/quoting.hpp"
#include "backend/source/scalars.hpp"
#include "backend/source/steps.hpp"
#include "jiffy/base/version.hpp"

namespace jiffy::source {
namespace {

using Role = Array::Role;

constexpr const char* kArithmeticRules = R"(#include <math.h>
#include <stddef.h>
#include <string.h>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "this file relies on IEEE 754 arithmetic: add -fno-fast-math to its flags"
#endif

/* Each operation rounds by itself, and no floating-point exception is looked at. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off", "no-trapping-math")
#endif
)";

constexpr const char* kConventions =
    "Arrays are row-major and may not overlap a result, the state or the workspace. A bool is a\n"
    "byte, 0 or 1, and a float16 or bfloat16 is its 16 bits. A complex number is its real part\n"
    "and then its imaginary part. Nothing is allocated, and nothing is kept between calls, so\n"
    "threads may call at once, each with a state and workspace of its own.";

/// C has no empty arrays.
std::int64_t declared_length(const Array& array) {
  return std::max<std::int64_t>(element_count(array.shape) * (is_complex(array.dtype) ? 2 : 1), 1);
}

auto element_type(const Array& array) { return type_name(real_dtype(array.dtype)); }

std::string describe(const Array& array) { return text("{}{}", array.dtype, array.shape); }

bool is_all_zero(const Array& array) {
  return std::ranges::all_of(array.bytes, [](std::byte byte) { return byte == std::byte{0}; });
}

/// A static union, whose `values` are the array. They are given as integers, because a NaN has no
/// literal, and decimal digits may be read inexactly.
std::string table_of(const std::string& name, const Array& array) {
  const std::size_t size = size_of(real_dtype(array.dtype));
  const DType word = size == 1 ? uint8 : size == 2 ? uint16 : size == 4 ? uint32 : uint64;
  std::string out = text(
      "{0}\nstatic const union {{\n  {1} bits[{3}];\n  {2} values[{3}];\n}} {4} = {{{{",
      comment(describe(array)), type_name(word), element_type(array), declared_length(array), name);
  if (is_all_zero(array)) return out + "0}};\n\n";
  const std::size_t per_line = 96 / (2 * size + 4);
  for (std::size_t at = 0; at < array.bytes.size() / size; ++at) {
    out += text("{}0x{:0{}x},", at % per_line == 0 ? "\n  " : " ",
                load_bits(&array.bytes[at * size], word), 2 * size);
  }
  return out + "\n}};\n\n";
}

class StandalonePrinter {
 public:
  explicit StandalonePrinter(const Standalone& standalone)
      : standalone_(standalone), arrays_(standalone.arrays), prefix_(identifier(standalone.name)) {
    for (const char letter : prefix_) {
      macro_prefix_ += letter >= 'a' ? static_cast<char>(letter - 'a' + 'A') : letter;
    }
    name_arrays();
  }

  Files run() && {
    const std::string run_function = print_run();
    const std::string header = print_header();
    std::string tables;
    for (std::size_t at = 0; at < arrays_.size(); ++at) {
      const Array& array = arrays_[at];
      const bool is_read = array.role == Role::constant && needs_.arguments[slots_[at]];
      if (is_read || (array.role == Role::state && !is_all_zero(array))) {
        tables += table_of(text("jf_table{}", at), array);
      }
    }
    std::string source = text("{}\n{}\n{}\n{}", header, kArithmeticRules, kMacros, tables) +
                         routines_.definitions() + needs_.functions + print_init() + run_function;
    if (!standalone_.definitions.empty()) source += text("\n{}\n", standalone_.definitions);
    return {header, std::move(source)};
  }

 private:
  std::vector<std::size_t> with_role(Role role) const {
    std::vector<std::size_t> places;
    for (std::size_t at = 0; at < arrays_.size(); ++at) {
      if (arrays_[at].role == role) places.push_back(at);
    }
    return places;
  }

  void name_arrays() {
    Names parameters;
    Names fields;
    for (const char* own : {"state", "workspace"}) {
      parameters.add(own);
      parameters.add(text("{}_{}", prefix_, own));
    }
    // Between the parameters' slots and the results' lies an unused one for each piece of state.
    const std::size_t state_count = with_role(Role::state).size();
    has_state_ = state_count > 0;
    pointers_.resize(arrays_.size() + state_count);
    names_.resize(arrays_.size());
    slots_.resize(arrays_.size());
    for (std::size_t at = 0; at < arrays_.size(); ++at) {
      const Role role = arrays_[at].role;
      slots_[at] = role == Role::result ? at + state_count : at;
      names_[at] = role == Role::constant
                       ? text("jf_table{}.values", at)
                       : (role == Role::state ? fields : parameters).add(arrays_[at].label);
      pointers_[slots_[at]] = (role == Role::state ? "state->" : "") + names_[at];
    }
  }

  /// The head of the function that runs the program.
  std::string signature() const {
    std::string list = has_state_ ? text("\n    {}_state *state,", prefix_) : "";
    for (const Role role : {Role::input, Role::result}) {
      for (const std::size_t at : with_role(role)) {
        list += text("\n    {}{} *{}, {}", role == Role::input ? "const " : "",
                     element_type(arrays_[at]), names_[at],
                     comment((role == Role::input ? "in: " : "out: ") + describe(arrays_[at])));
      }
    }
    return text("int {0}_run({1}\n    {0}_workspace *workspace)", prefix_, list);
  }

  std::string print_run() {
    Writer out;
    out.block(signature(), [&] {
      needs_ = print_steps(standalone_.program, pointers_, macro_prefix_ + "_RUN_BAD_INDEX",
                           routines_, out);
      bool uses_state = false;
      for (std::size_t at = 0; at < arrays_.size(); ++at) {
        const Role role = arrays_[at].role;
        const bool is_used = needs_.arguments[slots_[at]];
        uses_state = uses_state || (role == Role::state && is_used);
        if (!is_used && (role == Role::input || role == Role::result)) {
          out.line("(void){};", names_[at]);
        }
      }
      if (has_state_ && !uses_state) out.line("(void)state;");
      if (needs_.workspace_dtypes.empty()) out.line("(void)workspace;");
      out.line("return {}_RUN_OK;", macro_prefix_);
    });
    return out.take();
  }

  std::string print_init() const {
    if (!has_state_) return "";
    Writer out;
    out.block(text("void {0}_init({0}_state *state)", prefix_), [&] {
      out.line("memset(state, 0, sizeof *state);");
      for (const std::size_t at : with_role(Role::state)) {
        if (is_all_zero(arrays_[at])) continue;
        out.line("memcpy(state->{0}, jf_table{1}.values, sizeof state->{0});", names_[at], at);
      }
    });
    return out.take() + "\n";
  }

  void declare_state(Writer& out) const {
    out.line("/* What each call updates in place. */\ntypedef struct {}_state {{", prefix_);
    for (const std::size_t at : with_role(Role::state)) {
      out.line("  {} {}[{}]; {}", element_type(arrays_[at]), names_[at],
               declared_length(arrays_[at]), comment(describe(arrays_[at])));
    }
    out.line("}} {}_state;\n", prefix_);
    out.line("/* Gives the state the values that it had when it was exported. */");
    out.line("void {0}_init({0}_state *state);\n", prefix_);
  }

  void declare_workspace(Writer& out) const {
    const std::int64_t bytes = std::max<std::int64_t>(workspace_bytes(standalone_.program), 8);
    out.line(
        "/* Scratch memory for one call, which need not be cleared. It may be too large for a");
    out.line(" * stack: make it static, or allocate it once. */");
    out.line("#define {}_WORKSPACE_BYTES {}", macro_prefix_, bytes);
    out.line("typedef union {}_workspace {{", prefix_);
    std::set<DType> dtypes = needs_.workspace_dtypes;
    dtypes.insert(uint8);
    for (const DType dtype : dtypes) {
      out.line("  {} as_{}[{}];", type_name(dtype), dtype, bytes / bytes_of(dtype));
    }
    out.line("}} {}_workspace;\n", prefix_);
  }

  std::string print_header() const {
    std::string about = standalone_.description;
    append(about, "\n\n",
           text("Generated by Jiffy {}. It is C99, and needs only libm.", version()));
    Writer out;
    out.line("{}\n", comment(about + "\n\n" + kConventions));
    out.line("#ifndef {0}_JIFFY_H\n#define {0}_JIFFY_H\n\n#include <stdint.h>\n", macro_prefix_);
    out.line("#ifdef __cplusplus\nextern \"C\" {{\n#endif\n");
    out.line("#define {}_RUN_OK 0", macro_prefix_);
    out.line(
        "/* An index was out of range. Any state is unchanged, and the results mean nothing. */");
    out.line("#define {}_RUN_BAD_INDEX 1\n", macro_prefix_);
    if (has_state_) declare_state(out);
    declare_workspace(out);
    out.line("/* Returns {0}_RUN_OK or {0}_RUN_BAD_INDEX. */\n{1};\n", macro_prefix_, signature());
    if (!standalone_.declarations.empty()) out.line("{}\n", standalone_.declarations);
    out.line("#ifdef __cplusplus\n}}\n#endif\n\n#endif");
    return out.take();
  }

  const Standalone& standalone_;
  const std::vector<Array>& arrays_;
  std::string prefix_;
  std::string macro_prefix_;
  bool has_state_ = false;
  /// For each array: its name in C, and its place among the program's arguments.
  std::vector<std::string> names_;
  std::vector<std::size_t> slots_;
  /// For each of those places.
  std::vector<std::string> pointers_;
  Routines routines_;
  StepNeeds needs_;
};

}  // namespace

Files print_standalone(const Standalone& standalone) { return StandalonePrinter(standalone).run(); }

}  // namespace jiffy::source
