#pragma once

#include <string>

namespace jiffy {

/// The library's version, as "major.minor.patch".
std::string version();

}  // namespace jiffy
