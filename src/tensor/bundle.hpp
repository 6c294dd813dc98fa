#pragma once

#include <bit>
#include <concepts>
#include <tuple>
#include <type_traits>

#include "jiffy/tensor/auxiliary.hpp"
#include "tensor/expansion.hpp"
#include "tensor/trace.hpp"

// Outside `jit`, a function of many operations pays to record and to look up each one, on every
// call. Where no transform will look inside it, it can be *bundled*: traced once for its shapes and
// settings, and then recorded as a composite that has no rules.

namespace jiffy::detail {

/// A bundled call's tensors, and its key.
class Bundle {
 public:
  explicit Bundle(const void* function) : key_(function) { add(AuxiliaryScope::applies()); }

  void add(const Tensor& x) {
    tensors_.push_back(&node_of(x));
    key_.add(*tensors_.back());
    has_plain_number_ = has_plain_number_ || tensors_.back()->weak;
  }
  /// It must live as long as the program does.
  void add(const char* name) { key_.add(reinterpret_cast<std::intptr_t>(name)); }
  void add(double number) { key_.add(std::bit_cast<std::int64_t>(number)); }
  template <class Tag>
  void add(const IntegerList<Tag>& list) {
    key_.add(Dims(list));
  }
  template <class T>
    requires std::integral<T> || std::is_enum_v<T>
  void add(T setting) {
    key_.add(static_cast<std::int64_t>(setting));
  }
  template <class Optional>
    requires requires(Optional given) { given.value(); }
  void add(const Optional& given) {
    add(given.has_value());
    if (given.has_value()) add(given.value());
  }

  /// Functions may look at a plain number's value.
  bool has_plain_number() const { return has_plain_number_; }
  /// `function` makes a stand-in for each tensor, in order, and returns its result.
  Tensor record(const std::function<Tensor(Trace&)>& function) const;

  static Tensor stand_in(Trace& trace, const Tensor& x) {
    return trace.input(x.shape(), x.dtype());
  }
  template <class T>
  static const T& stand_in(Trace& /*trace*/, const T& setting) {
    return setting;  // NOLINT(bugprone-return-const-ref-from-parameter): it is no temporary.
  }

 private:
  ExpansionKey key_;
  SmallVector<Node*, 16> tensors_;
  bool has_plain_number_ = false;
};

/// `Function(arguments...)`, which gives one tensor and reads no value. Each argument is a tensor,
/// or a setting that `Bundle::add` takes.
template <auto Function, class... Arguments>
Tensor bundled(const Arguments&... arguments) {
  if (Trace::innermost_id() != 0 || NodeTape::is_open()) return Function(arguments...);
  Bundle bundle(reinterpret_cast<const void*>(Function));
  (bundle.add(arguments), ...);
  if (bundle.has_plain_number()) return Function(arguments...);
  const auto call = [&](Trace& trace) {
    // Braces keep the order.
    return std::apply(Function, std::tuple<decltype(Bundle::stand_in(trace, arguments))...>{
                                    Bundle::stand_in(trace, arguments)...});
  };
  return bundle.record(std::cref(call));
}

}  // namespace jiffy::detail
