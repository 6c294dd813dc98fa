#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "jiffy/base/options.hpp"
#include "jiffy/transform/primitives.hpp"

namespace jiffy {

/// A function of a flat list of tensors, compiled at once for one type of each. Unlike `jit`, it
/// needs no values to compile, and never traces again. It may be called from many threads at once.
class FixedProgram {
 public:
  using Function = std::function<std::vector<Tensor>(std::span<const Tensor>)>;

  /// A result that takes the memory of an argument of its type, unless another tensor shares that.
  struct Donation {
    std::size_t argument;
    std::size_t result;
  };

  FixedProgram(const Function& function, std::vector<primitives::ArrayType> arguments,
               std::span<const Donation> donations = {}, const Options& options = {});

  /// The results are ready, and row-major.
  std::vector<Tensor> operator()(std::vector<Tensor> arguments) const;

 private:
  struct Compiled;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace jiffy
