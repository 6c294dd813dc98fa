#include "jiffy/special/special.hpp"
