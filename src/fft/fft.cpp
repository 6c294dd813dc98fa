#include "jiffy/fft/fft.hpp"
