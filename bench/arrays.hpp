#pragma once

#include <jiffy/jiffy.hpp>
#include <map>
#include <string>

namespace bench {

namespace jf = jiffy;

/// A workload's data, named as in its safetensors file: "x", "y" and "params.0" onwards for a
/// training run, and "inputs.0" onwards for anything else.
using Arrays = std::map<std::string, jf::Tensor>;

/// "params.3", say.
std::string numbered(const char* prefix, std::size_t position);

/// Throws if there is no such array.
const jf::Tensor& array_named(const Arrays& arrays, const std::string& name);

/// A row-major copy with storage of its own. It is made without running a program, so that the
/// compiler is still cold when the clock starts.
jf::Tensor dense_copy(const jf::Tensor& tensor);

}  // namespace bench
