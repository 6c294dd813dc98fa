#pragma once

#include <cuda.h>

#include <cstddef>
#include <functional>
#include <string>

// One library that stands in for CUDA's driver, NVRTC and cuBLAS, on a machine without a GPU. It is
// built against the toolkit's headers. It runs kernels on the CPU, as late as the calls allow, and
// ends the process at any call that the real ones would not promise to handle.
//
// It has two GPUs, of compute capability 8.0 and 9.0.

namespace stand_in {

/// Ends the process unless the rule holds.
void require(bool holds, const std::string& rule);

/// Counts a call, and returns whether a test has asked for it to fail.
bool is_to_fail(const char* function);

/// The GPU whose context this thread has made current.
int current_device();

/// Requires that these bytes lie within one allocation of the current GPU.
void require_device_memory(CUdeviceptr first, std::size_t bytes);

/// Queues work on a stream, or records it if that is being captured. It fails only in a capture
/// that has been invalidated.
[[nodiscard]] CUresult submit(CUstream stream, std::function<void()> work);
/// Whether no stream of the current GPU has work queued.
bool is_idle();

}  // namespace stand_in

/// Starts a function of the driver.
#define STAND_IN_CALL \
  if (stand_in::is_to_fail(__func__)) return CUDA_ERROR_UNKNOWN
