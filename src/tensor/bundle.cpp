#include "tensor/bundle.hpp"

namespace jiffy::detail {

Tensor Bundle::record(const std::function<Tensor(Trace&)>& function) const {
  const auto expansion = expansion_for(key_, [&, is_auxiliary = AuxiliaryScope::applies()] {
    const AuxiliaryScope auxiliary(is_auxiliary);
    Trace trace(Trace::Kind::jit);
    const Tensor result = function(trace);
    return Expansion(trace.finish({&result, 1}));
  });
  const Tensor node =
      record_expansion(*expansion, {.name = "bundle", .arguments = tensors_.size()}, tensors_);
  return result_of_expansion(node, *expansion->body, 0);
}

}  // namespace jiffy::detail
