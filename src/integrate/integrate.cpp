#include "jiffy/integrate/integrate.hpp"
