#pragma once

namespace bench {

/// The float32 operations a second that this core makes, right now, with nothing but its widest
/// fused multiply-adds. It takes about a millisecond.
double measure_peak();

}  // namespace bench
