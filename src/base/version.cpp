#include "jiffy/base/version.hpp"

namespace jiffy {

std::string version() { return JIFFY_VERSION; }

}  // namespace jiffy
