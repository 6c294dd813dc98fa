#pragma once

#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "jiffy/transform/leaf_call.hpp"

namespace jiffy {

namespace detail {

std::vector<Tensor> checkpoint_leaves(const LeafFunction& body, std::span<const Tensor> inputs);

template <class Function, class = Signature<Function>>
class Checkpointed;

template <class Function, class Returned, class... Parameters>
class Checkpointed<Function, Returned(Parameters...)> : public Wrapper<Function> {
 public:
  using Wrapper<Function>::Wrapper;

  std::remove_cvref_t<Returned> operator()(Argument<Parameters>... arguments) const {
    return LeafCall<Returned(Parameters...)>::run("checkpoint", this->wrapped(), checkpoint_leaves,
                                                  arguments...);
  }
};

}  // namespace detail

/// The same function, whose gradient computes the values inside it again, rather than keeping them.
/// That trades time for memory. It is traced, so it cannot read what it computes.
template <class Function>
auto checkpoint(Function function) {
  return detail::Checkpointed<Function>(std::move(function));
}

}  // namespace jiffy
