#include "jiffy/base/dtype.hpp"

namespace jiffy {

std::string to_string(DType dtype) { return detail::traits_of(dtype).name; }

}  // namespace jiffy
