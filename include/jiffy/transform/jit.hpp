#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/base/options.hpp"
#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/program.hpp"
#include "jiffy/transform/signature.hpp"
#include "jiffy/transform/state.hpp"

namespace jiffy {

namespace detail {

/// The programs compiled for one function.
class JitCache;
std::shared_ptr<JitCache> make_jit_cache(const Options& options);
std::size_t compile_count(const JitCache& cache);

/// Whether this thread is inside a transform, where a jitted function is inlined.
bool in_transform();
void check_not_in_transform(const char* operation);

/// Checks an inlined call's new state, and assigns it.
void replace_state(const std::vector<Tensor*>& state, std::vector<Tensor> values);

/// What tracing a function gives.
struct Traced {
  std::vector<Tensor> state;
  std::vector<Tensor> results;
  /// The returned tree without its tensors, for each call to copy and fill in.
  std::shared_ptr<const void> skeleton;
};

/// It is given a stand-in for each of the arguments' tensors.
using Tracer = std::function<Traced(std::span<const Tensor>)>;

/// The dotted path of each tensor in a tree.
template <class Tree>
std::vector<std::string> paths_of(const Tree& source) {
  std::vector<std::string> paths;
  tree::for_each(source,
                 [&](const std::string& path, const Tensor& /*leaf*/) { paths.push_back(path); });
  return paths;
}

/// One call of a jitted function. It is told the arguments, finds or compiles their program, runs
/// it and hands out the results.
class JitCall {
 public:
  explicit JitCall(JitCache& cache);
  JitCall(const JitCall&) = delete;
  JitCall& operator=(const JitCall&) = delete;
  ~JitCall();

  void add_input(const Tensor& tensor);
  void add_state(Tensor& tensor);
  /// For a language without `const`: state if the trace changes it, and otherwise an input, which
  /// need not have its storage to itself.
  void add_possible_state(Tensor& tensor);
  void add_fixed(const void* bytes, std::size_t size);

  /// Whether the program is already compiled.
  bool find();
  void compile(const Tracer& trace);
  void run();

  /// In place of those three: compiles a program to look at. `trace` fills in `result_paths`.
  Program lower(const Tracer& trace, std::vector<std::string> argument_paths,
                const std::vector<std::string>& result_paths);

  const void* skeleton() const;
  void take_result(Tensor& leaf);

  struct Frame;

 private:
  Frame* frame_;
  /// For a call that finds its thread's frame in use.
  std::unique_ptr<Frame> nested_;
};

template <bool State>
struct ArgumentVisitor : Visitor {
  JitCall* call;

  void leaf(std::conditional_t<State, Tensor, const Tensor>& tensor, bool /*frozen*/) const {
    if constexpr (State) {
      call->add_state(tensor);
    } else {
      call->add_input(tensor);
    }
  }
  void fixed(const void* bytes, std::size_t size) const { call->add_fixed(bytes, size); }
};

template <class Function, class = Signature<Function>>
class Jitted;

template <class Function, class Returned, class... Parameters>
class Jitted<Function, Returned(Parameters...)> {
  static_assert((!std::is_floating_point_v<std::remove_cvref_t<Parameters>> && ...),
                "a floating-point parameter of a jitted function must be a Tensor, to vary at run "
                "time, or a Static<double>, to compile once for each value");
  using Result = std::remove_cvref_t<Returned>;
  using Copies = std::tuple<std::remove_cvref_t<Parameters>...>;

 public:
  Jitted(Function function, const Options& options)
      : function_(std::move(function)), cache_(make_jit_cache(options)) {}

  Result operator()(Argument<Parameters>... arguments) const {
    if (in_transform()) return inlined(arguments...);
    JitCall call(*cache_);
    (add<Parameters>(call, arguments), ...);
    if (!call.find()) {
      call.compile([&](std::span<const Tensor> inputs) { return trace(inputs, arguments...); });
    }
    if constexpr (std::is_void_v<Result>) {
      call.run();
    } else {
      Result result = *static_cast<const Result*>(call.skeleton());
      call.run();
      each_leaf(result, [&](Tensor& leaf, bool /*frozen*/) { call.take_result(leaf); });
      return result;
    }
  }

  /// Compiles the function afresh for these arguments, for its report, listings and profile. It
  /// does not run, and state is left as it is.
  Program lower(const std::remove_cvref_t<Parameters>&... arguments) const {
    Copies copies(arguments...);
    return std::apply([&](auto&... copy) { return lower_copies(copy...); }, copies);
  }

  /// How many times the function has been traced and compiled.
  std::size_t compile_count() const { return detail::compile_count(*cache_); }

 private:
  template <class Parameter>
  static void add(JitCall& call, Argument<Parameter> argument) {
    ArgumentVisitor<is_state<Parameter>> visitor{{}, &call};
    walk(argument, visitor);
  }

  /// The state's tensors after the function has run on copies of its arguments.
  static std::vector<Tensor> next_state(const Copies& copies, Argument<Parameters>... arguments) {
    std::vector<Tensor> state;
    [[maybe_unused]] const auto collect = [&](bool changes, const auto& before, const auto& after) {
      if (!changes) return;
      check_same_structure("jit: the state before and after the call", structure_of(before),
                           structure_of(after));
      each_leaf(after, [&](const Tensor& leaf, bool /*frozen*/) { state.push_back(leaf); });
    };
    std::apply(
        [&](const auto&... after) { (collect(is_state<Parameters>, arguments, after), ...); },
        copies);
    return state;
  }

  Traced trace(std::span<const Tensor> inputs, Argument<Parameters>... arguments) const {
    Copies copies(arguments...);
    set_leaves(copies, inputs);
    Traced traced;
    if constexpr (std::is_void_v<Result>) {
      std::apply(function_, copies);
    } else {
      auto result = std::make_shared<Result>(std::apply(function_, copies));
      traced.results = take_leaves(*result);
      traced.skeleton = std::move(result);
    }
    traced.state = next_state(copies, arguments...);
    return traced;
  }

  Program lower_copies(Argument<Parameters>... arguments) const {
    check_not_in_transform("lower");
    JitCall call(*cache_);
    (add<Parameters>(call, arguments), ...);
    std::vector<std::string> result_paths;
    const auto tracer = [&](std::span<const Tensor> inputs) {
      Traced traced = trace(inputs, arguments...);
      if constexpr (!std::is_void_v<Result>) {
        result_paths = paths_of(*static_cast<const Result*>(traced.skeleton.get()));
      }
      return traced;
    };
    return call.lower(tracer, paths_of(std::tie(arguments...)), result_paths);
  }

  /// It runs on copies here too, so that arguments that overlap mean what they do when compiled.
  Result inlined(Argument<Parameters>... arguments) const {
    Copies copies(arguments...);
    const auto write_back = [&] {
      replace_state(state_leaves(arguments...), next_state(copies, arguments...));
    };
    if constexpr (std::is_void_v<Result>) {
      std::apply(function_, copies);
      write_back();
    } else {
      Result result = std::apply(function_, copies);
      write_back();
      return result;
    }
  }

  mutable Function function_;
  std::shared_ptr<JitCache> cache_;
};

}  // namespace detail

/// A function with the same parameters, compiled once for each combination of shapes, strides,
/// dtypes and static values. Trees taken by non-const reference are state, and are updated in
/// place. Copies of the result share their programs, and may be called from many threads at once.
template <class Function>
auto jit(Function function, const Options& options = {}) {
  return detail::Jitted<Function>(std::move(function), options);
}

}  // namespace jiffy
