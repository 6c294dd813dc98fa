#pragma once

#include <memory>
#include <string>
#include <vector>

#include "jiffy/tensor/tensor.hpp"
#include "runtime/executable.hpp"
#include "runtime/journal.hpp"

namespace jiffy::detail {

/// What a `Program` holds.
struct Lowered {
  /// With their defaults filled in.
  Options options;
  /// Its outputs are the state that is updated in place, the results, and then `assigned`.
  graph::Computation computation;
  /// A ready tensor for each parameter: the arguments' leaves, and then what the function captured.
  std::vector<Tensor> parameters;
  /// Where each of the arguments' leaves is, from the argument's position: "0.hidden.weight".
  std::vector<std::string> argument_paths;
  /// The same within the result. A bare tensor's is empty.
  std::vector<std::string> result_paths;
  /// The parameters that are plain numbers in the state, and that the last outputs replace.
  std::vector<std::size_t> assigned;

  std::unique_ptr<runtime::Executable> executable;
  runtime::Journal journal{true};
};

}  // namespace jiffy::detail
