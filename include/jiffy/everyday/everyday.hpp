#pragma once

// NumPy's everyday functions, beyond those of the array API standard. All are written in the
// operations of `ops`, so they fuse, and work under every transform and on every back end.

#include "jiffy/everyday/arranging.hpp"
#include "jiffy/everyday/calculus.hpp"
#include "jiffy/everyday/grids.hpp"
#include "jiffy/everyday/histograms.hpp"
#include "jiffy/everyday/math.hpp"
#include "jiffy/everyday/polynomials.hpp"
#include "jiffy/everyday/products.hpp"
#include "jiffy/everyday/selection.hpp"
#include "jiffy/everyday/sets.hpp"
#include "jiffy/everyday/statistics.hpp"
