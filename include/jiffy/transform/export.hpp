#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/leaf_call.hpp"

namespace jiffy {

struct ExportOptions {
  /// Starts every name that the header declares, once `c_identifier` has made it fit.
  std::string name = "model";
  /// A name for each of the function's parameters. A tree's tensors add their paths to it.
  std::vector<std::string> arguments = {};
  /// A name for each tensor that the function returns.
  std::vector<std::string> results = {};
  /// Any text, for the comment at the top of the header.
  std::string description = {};
  /// C of your own, to end the header, and to end the source. Names that start with `jf_` or `JF_`
  /// are taken. Put any outside text through `c_string`, `c_comment` or `c_identifier`.
  std::string declarations = {};
  std::string definitions = {};
};

/// One C99 file and its header. The source repeats the header's declarations rather than include
/// them, so the two files may have any names.
struct CCode {
  std::string header;
  std::string source;

  /// Writes the source to `path`, which must end in ".c", and the header beside it, in ".h". Each
  /// is replaced atomically. One that Jiffy did not write is an error, and is left alone.
  void save(const std::string& path) const;
};

/// A C expression for a `const char *` to these bytes, which may initialise a static table.
std::string c_string(std::string_view text);
/// A C comment that shows this text, with any bytes that would be unsafe there written as `\xNN`.
std::string c_comment(std::string_view text);
/// The letters and digits of this text, in words joined by `_`. It starts with a letter. A
/// character beyond ASCII is its code, so "é" is `u00e9`.
std::string c_identifier(std::string_view text);

namespace detail {

/// A tensor of an argument or of the result, and where it lies in that tree.
struct ExportedLeaf {
  Tensor tensor;
  std::string path;
  std::size_t argument = 0;
  bool is_state = false;
};

/// `function` returns the state after the call, and then the results, for which it sets paths.
CCode export_leaves(const LeafFunction& function, std::span<const ExportedLeaf> inputs,
                    const std::vector<std::string>& result_paths, std::size_t argument_count,
                    const ExportOptions& options);

template <class Signature>
struct Exporter;

template <class Returned, class... Parameters>
struct Exporter<Returned(Parameters...)> {
  template <class Function>
  static CCode run(Function& function, const ExportOptions& options,
                   // NOLINTNEXTLINE(performance-unnecessary-value-param): state is changed.
                   std::remove_cvref_t<Parameters>... examples) {
    std::vector<ExportedLeaf> inputs;
    std::size_t argument = 0;
    [[maybe_unused]] const auto add = [&](const auto& example, bool changes) {
      tree::for_each(example, [&](const std::string& path, const Tensor& leaf) {
        inputs.push_back({leaf, path, argument, changes});
      });
      ++argument;
    };
    (add(examples, is_state<Parameters>), ...);

    std::vector<std::string> result_paths;
    const auto noting_paths = [&](Parameters... arguments) {
      if constexpr (std::is_void_v<Returned>) {
        function(std::forward<Parameters>(arguments)...);
      } else {
        auto result = function(std::forward<Parameters>(arguments)...);
        result_paths.clear();
        tree::for_each(result, [&](const std::string& path, const Tensor& /*leaf*/) {
          result_paths.push_back(path);
        });
        return result;
      }
    };
    CCode code;
    const auto transform = [&](const LeafFunction& body, std::vector<Tensor> leaves) {
      code = export_leaves(body, inputs, result_paths, sizeof...(Parameters), options);
      // Nothing was run, and the call's state and results are dropped.
      leaves.resize(leaves.size() + result_paths.size(), 0);
      return leaves;
    };
    LeafCall<Returned(Parameters...)>::run("export_c", noting_paths, transform, examples...);
    return code;
  }
};

}  // namespace detail

/// A function, jitted or not, as C99 that allocates nothing and needs only libm. The arguments are
/// examples, which fix the shapes, dtypes and static values, and are left unchanged. Captured
/// tensors become constants. With the name "model", the header declares:
///
///     typedef struct { ... } model_state;    /* if there is state: an array for each tensor */
///     void model_init(model_state *state);   /* gives it the examples' values */
///     typedef union { ... } model_workspace; /* MODEL_WORKSPACE_BYTES of scratch memory */
///     int model_run(model_state *state, const float *input..., float *result...,
///                   model_workspace *workspace);  /* MODEL_RUN_OK, or MODEL_RUN_BAD_INDEX */
template <class Function, class... Arguments>
CCode export_c(Function function, const ExportOptions& options, const Arguments&... examples) {
  return detail::Exporter<detail::Signature<Function>>::run(function, options, examples...);
}

}  // namespace jiffy
