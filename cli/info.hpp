#pragma once

#include <string>

namespace jiffy::cli {

/// What `jiffy info` prints.
std::string info();

}  // namespace jiffy::cli
