#pragma once

// Linear algebra on the matrices in the last two axes; the axes before those are a batch. Integers
// give float32, and half types are worked on in float32.

#include "jiffy/linalg/decompositions.hpp"
#include "jiffy/linalg/functions.hpp"
#include "jiffy/linalg/systems.hpp"
