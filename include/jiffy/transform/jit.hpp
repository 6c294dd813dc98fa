#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/base/options.hpp"
#include "jiffy/tensor/reads.hpp"
#include "jiffy/tensor/tree.hpp"
#include "jiffy/transform/leaf_call.hpp"
#include "jiffy/transform/program.hpp"
#include "jiffy/transform/signature.hpp"
#include "jiffy/transform/state.hpp"

namespace jiffy {

namespace detail {

/// The programs compiled for one function.
class JitCache;
std::shared_ptr<JitCache> make_jit_cache(const Options& options);
const Options& options_of(const JitCache& cache);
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
  /// Once any of these is set, the program is out of date.
  std::vector<ChangeFlag> expiry = {};
};

/// It is given a stand-in for each of the arguments' tensors, and then for each variable.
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
  /// An input through which the function would see its own changes to the same handle.
  void add_reference(const Tensor& tensor);
  void add_state(Tensor& tensor);
  /// For a language without `const`: state if the trace changes it, and otherwise an input, which
  /// need not have its storage to itself.
  void add_possible_state(Tensor& tensor);
  /// Inline, since most callers know the size.
  void add_fixed(const void* bytes, std::size_t size) {
    for (std::size_t at = 0; at < size; at += sizeof(std::uint64_t)) {
      std::uint64_t word = 0;
      std::memcpy(&word, static_cast<const std::byte*>(bytes) + at,
                  size - at < sizeof word ? size - at : sizeof word);
      add_word(word);
    }
  }

  /// Whether the program is already compiled. `accepts` may turn one down by its skeleton.
  bool find(const std::function<bool(const void*)>& accepts = {});
  /// `variables` are captured tensors that are to get new values without a compile. The work that
  /// depends on them alone is no part of the program: its results are the program's *constants*.
  void compile(const Tracer& trace, std::span<const Tensor> variables = {});
  /// Gives the possible state that the program changes storage of its own. It must precede `run`.
  void claim_possible_state();
  /// The constants for new values of the variables.
  std::vector<Tensor> constants_for(std::span<const Tensor> variables) const;
  /// With the constants that it was compiled with, unless others are given.
  void run(std::span<const Tensor> constants = {});

  /// In place of all those: compiles a program to look at. `trace` fills in `result_paths`.
  Program lower(const Tracer& trace, std::vector<std::string> argument_paths,
                const std::vector<std::string>& result_paths);

  const void* skeleton() const;
  void take_result(Tensor& leaf);

  struct Frame;

 private:
  void add_word(std::uint64_t word);

  Frame* frame_;
  /// For a call that finds its thread's frame in use.
  std::unique_ptr<Frame> nested_;
};

template <class Parameter>
struct ArgumentVisitor : Visitor {
  JitCall* call;

  void leaf(std::conditional_t<is_state<Parameter>, Tensor, const Tensor>& tensor,
            bool /*frozen*/) const {
    if constexpr (is_state<Parameter>) {
      call->add_state(tensor);
    } else if constexpr (is_const_reference<Parameter>) {
      call->add_reference(tensor);
    } else {
      call->add_input(tensor);
    }
  }
  void fixed(const Setting& setting) const { call->add_fixed(setting.bytes, setting.size); }
};

struct SettingsVisitor : IdleVisitor {
  JitCall* call;

  void fixed(const Setting& setting) const { call->add_fixed(setting.bytes, setting.size); }
};

/// A function and its programs. Copies share both, so that the handles that a program watches are
/// the ones that a call would read.
template <class Function>
class Compiled {
 public:
  Compiled(Function function, const Options& options)
      : function_(std::make_shared<Function>(std::move(function))),
        cache_(make_jit_cache(options)) {}

 protected:
  Function& wrapped() const { return *function_; }
  JitCache& cache() const { return *cache_; }

 private:
  std::shared_ptr<Function> function_;
  std::shared_ptr<JitCache> cache_;
};

/// A jitted layer is that layer as a tree, so a copy has tensors, and programs, of its own.
template <IsModel Function>
class Compiled<Function> : public Wrapper<Function> {
 public:
  Compiled(Function function, const Options& options)
      : Wrapper<Function>(std::move(function)), cache_(make_jit_cache(options)) {}
  Compiled(const Compiled& other) : Compiled(other.wrapped(), options_of(other.cache())) {}
  Compiled& operator=(const Compiled& other) {
    if (this == &other) return *this;
    Wrapper<Function>::operator=(other);
    cache_ = make_jit_cache(options_of(other.cache()));
    return *this;
  }
  ~Compiled() = default;

 protected:
  JitCache& cache() const { return *cache_; }

 private:
  std::shared_ptr<JitCache> cache_;
};

template <class Function, class = Signature<Function>>
class Jitted;

template <class Function, class Returned, class... Parameters>
class Jitted<Function, Returned(Parameters...)> : public Compiled<Function> {
  static_assert(((!std::is_floating_point_v<std::remove_cvref_t<Parameters>> &&
                  !ComplexElement<std::remove_cvref_t<Parameters>>) &&
                 ...),
                "a floating-point parameter of a jitted function must be a Tensor, to vary at run "
                "time, or a Static<double>, to compile once for each value");
  using Result = std::remove_cvref_t<Returned>;
  using Copies = std::tuple<std::remove_cvref_t<Parameters>...>;

 public:
  using Compiled<Function>::Compiled;

  Result operator()(Argument<Parameters>... arguments) const {
    if (in_transform()) return inlined(arguments...);
    JitCall call(this->cache());
    (add<Parameters>(call, arguments), ...);
    if constexpr (IsModel<Function>) {
      SettingsVisitor settings{{}, &call};
      walk(std::as_const(this->wrapped()), settings);
    }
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
  std::size_t compile_count() const { return detail::compile_count(this->cache()); }

 private:
  template <class Parameter>
  static void add(JitCall& call, Argument<Parameter> argument) {
    ArgumentVisitor<Parameter> visitor{{}, &call};
    walk(argument, visitor);
  }

  Traced trace(std::span<const Tensor> inputs, Argument<Parameters>... arguments) const {
    ArgumentCopies<Parameters...> copies("jit", arguments...);
    copies.set_tensors(inputs);
    Traced traced;
    {
      // NOLINTNEXTLINE(misc-const-correctness): reads change it.
      CaptureWatcher watcher;
      auto result = copies.call(this->wrapped());
      traced.results = take_leaves(result);
      traced.skeleton = std::make_shared<const decltype(result)>(std::move(result));
      traced.expiry = watcher.flags();
    }
    traced.state = copies.next_state();
    return traced;
  }

  Program lower_copies(Argument<Parameters>... arguments) const {
    check_not_in_transform("lower");
    JitCall call(this->cache());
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

  /// It runs on copies here too, so that it means what it does when compiled.
  Result inlined(Argument<Parameters>... arguments) const {
    ArgumentCopies<Parameters...> copies("jit", arguments...);
    [[maybe_unused]] auto result = copies.call(this->wrapped());
    replace_state(state_leaves(arguments...), copies.next_state());
    if constexpr (!std::is_void_v<Result>) return result;
  }
};

}  // namespace detail

/// A function with the same parameters, compiled once for each combination of shapes, strides,
/// dtypes and static values. Trees taken by non-const reference are state, and are updated in
/// place. Assigning to a tensor that the function captures makes the next call compile again.
/// Copies of the result share their programs, and may be called from many threads at once.
template <class Function>
auto jit(Function function, const Options& options = {}) {
  return detail::Jitted<Function>(std::move(function), options);
}

}  // namespace jiffy
