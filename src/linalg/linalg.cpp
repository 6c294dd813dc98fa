#include "jiffy/linalg/linalg.hpp"
