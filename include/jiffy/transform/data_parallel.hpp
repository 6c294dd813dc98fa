#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/vmap.hpp"

namespace jiffy {

struct DataParallelOptions {
  /// How many shares to cut the batch into. A batch with fewer rows gives one row to each stream.
  std::int64_t streams = 1;
  /// For each parameter, the batch's axis in all its tensors, or `std::nullopt` to give every
  /// stream the whole argument. If empty, the first parameter and state are whole, and the others
  /// have 0.
  std::vector<std::optional<std::int64_t>> in_axes = {};
};

namespace detail {

/// `data_parallel` over flat lists. `body` returns the state's leaves first.
std::vector<Tensor> data_parallel_leaves(const LeafFunction& body, std::span<const Tensor> inputs,
                                         const std::vector<MappedArgument>& arguments,
                                         const DataParallelOptions& options);

template <class Function, class = Signature<Function>>
class DataParallel;

template <class Function, class Returned, class... Parameters>
class DataParallel<Function, Returned(Parameters...)> : public Wrapper<Function> {
 public:
  DataParallel(Function function, DataParallelOptions options)
      : Wrapper<Function>(std::move(function)), options_(std::move(options)) {}

  std::remove_cvref_t<Returned> operator()(Argument<Parameters>... arguments) const {
    const auto transform = [&](const LeafFunction& body, std::span<const Tensor> inputs) {
      return data_parallel_leaves(
          body, inputs, {{tree::leaves(arguments).size(), is_state<Parameters>}...}, options_);
    };
    return LeafCall<Returned(Parameters...)>::run("data_parallel", this->wrapped(), transform,
                                                  arguments...);
  }

  template <class Self, class V>
    requires IsModel<Function>
  static void jiffy_walk(Self& self, V& visitor, bool frozen) {
    const DataParallelOptions& options = self.options_;
    const auto settings = std::tie(options.streams, options.in_axes);
    walk(settings, visitor);
    Wrapper<Function>::jiffy_walk(self, visitor, frozen);
  }

 private:
  DataParallelOptions options_;
};

}  // namespace detail

/// A function with the same parameters, which cuts a batch into shares that differ by at most one
/// row, calls `function` on each, and returns the mean of the results weighted by share. So if
/// `function` returns means over its rows, such as a mean loss and its gradient, the result is the
/// whole batch's up to rounding. Floating-point state is averaged too, and other state is the first
/// stream's. Every stream starts from the same state, but draws its own numbers from any `Rng`
/// among the arguments.
///
/// Streams with enough work run on a pool of threads. Tiny ones run side by side in one thread's
/// vectors. The shapes alone decide, so the number of threads never changes a result.
template <class Function>
auto data_parallel(Function function, DataParallelOptions options) {
  return detail::DataParallel<Function>(std::move(function), std::move(options));
}

}  // namespace jiffy
