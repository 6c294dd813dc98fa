#include "jiffy/ops/random.hpp"
