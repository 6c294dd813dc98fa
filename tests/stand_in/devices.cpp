// Devices, contexts and memory, and what tests ask of the stand-in.

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <vector>

#include "stand_in/stand_in.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct CUctx_st {
  int device;
  /// Less than its total, as if other programs held the rest.
  std::size_t free_bytes;
  /// The size of each.
  std::map<CUdeviceptr, std::size_t> allocations = {};
};

namespace stand_in {
namespace {

constexpr std::size_t kMiB = 1 << 20;
constexpr std::array kTotalBytes{4096 * kMiB, 256 * kMiB};
/// At least a page, before and after each allocation.
constexpr std::size_t kGuardBytes = 64 << 10;

struct Calls {
  std::mutex mutex;
  std::map<std::string, int> counts;
  std::string next_to_fail;
};

// These are never destroyed, since calls go on while the process exits.
Calls& calls = *new Calls;
auto& contexts = *new std::array<CUctx_st, 2>{{{0, 4000 * kMiB}, {1, 48 * kMiB}}};
bool is_initialised = false;
thread_local std::array<CUcontext, 8> pushed;
thread_local std::size_t pushed_count = 0;

CUctx_st& context_of(CUdevice device) {
  require(is_initialised, "cuInit comes first");
  return contexts.at(static_cast<std::size_t>(device));
}

std::size_t in_whole_guards(std::size_t bytes) {
  return (bytes + kGuardBytes - 1) / kGuardBytes * kGuardBytes;
}

}  // namespace

void require(bool holds, const std::string& rule) {
  if (holds) return;
  std::fputs(("the stand-in for CUDA found a rule broken: " + rule + "\n").c_str(), stderr);
  std::abort();
}

bool is_to_fail(const char* function) {
  const std::lock_guard lock(calls.mutex);
  if (calls.next_to_fail == function) {
    calls.next_to_fail.clear();
    return true;
  }
  ++calls.counts[function];
  return false;
}

int current_device() {
  require(pushed_count > 0, "a context must be current");
  return pushed.at(pushed_count - 1)->device;
}

void require_device_memory(CUdeviceptr first, std::size_t bytes) {
  const auto& allocations = context_of(current_device()).allocations;
  const auto after = allocations.upper_bound(first);
  require(after != allocations.begin() &&
              first + bytes <= std::prev(after)->first + std::prev(after)->second,
          "device memory must lie within one live allocation of the current GPU");
}

}  // namespace stand_in

using stand_in::context_of;
using stand_in::current_device;
using stand_in::require;

extern "C" int stand_in_count(const char* function) {
  const std::lock_guard lock(stand_in::calls.mutex);
  return stand_in::calls.counts[function];
}

extern "C" void stand_in_fail_next(const char* function) {
  stand_in::calls.next_to_fail = function;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_NO_DEVICE ? "CUDA_ERROR_NO_DEVICE" : "CUDA_ERROR_UNKNOWN";
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult /*error*/, const char** meaning) {
  *meaning = "as the test asked";
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  require(flags == 0, "cuInit takes no flags");
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  stand_in::is_initialised = visible == nullptr || *visible != '\0';
  return stand_in::is_initialised ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(stand_in::contexts.size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = context_of(ordinal).device;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  std::snprintf(name, static_cast<std::size_t>(length), "stand-in %d", context_of(device).device);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice device) {
  STAND_IN_CALL;
  const std::map<int, int> known{{CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 4},
                                 {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 8 + device},
                                 {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0}};
  *value = known.at(which);
  return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice device) {
  *bytes = stand_in::kTotalBytes.at(static_cast<std::size_t>(device));
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = &context_of(device);
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  STAND_IN_CALL;
  stand_in::pushed.at(stand_in::pushed_count++) = context;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  *context = stand_in::pushed.at(--stand_in::pushed_count);
  return CUDA_SUCCESS;
}

// It ends at a page that faults, and its bits start as ones, so a float that is never written is
// NaN.
CUresult cuMemAlloc(CUdeviceptr* pointer, std::size_t bytes) {
  STAND_IN_CALL;
  CUctx_st& context = context_of(current_device());
  require(bytes > 0, "an allocation has some bytes");
  if (bytes > context.free_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  context.free_bytes -= bytes;
  const std::size_t inside = stand_in::in_whole_guards(bytes);
  void* pages = mmap(nullptr, inside + 2 * stand_in::kGuardBytes, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char* start = static_cast<char*>(pages) + stand_in::kGuardBytes;
  require(pages != MAP_FAILED && mprotect(start, inside, PROT_READ | PROT_WRITE) == 0,
          "the host has memory");
  *pointer = std::bit_cast<CUdeviceptr>(std::memset(start + inside - bytes, 0xff, bytes));
  context.allocations[*pointer] = bytes;
  return CUDA_SUCCESS;
}

// Its addresses are never reused, so any later use faults.
CUresult cuMemFree(CUdeviceptr pointer) {
  STAND_IN_CALL;
  CUctx_st& context = context_of(current_device());
  const auto found = context.allocations.extract(pointer);
  require(!found.empty(), "only a live allocation is freed");
  require(stand_in::is_idle(), "memory is freed only once no queued work can use it");
  context.free_bytes += found.mapped();
  const std::size_t inside = stand_in::in_whole_guards(found.mapped());
  void* start = std::bit_cast<void*>(pointer + found.mapped() - inside);
  require(mmap(start, inside, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == start,
          "it is unmapped");
  return CUDA_SUCCESS;
}

// The host's side of a copy is touched only when the stream reaches it, as pinned memory would be.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  STAND_IN_CALL;
  stand_in::require_device_memory(to, bytes);
  return stand_in::submit(stream, [=] { std::memcpy(std::bit_cast<void*>(to), from, bytes); });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  STAND_IN_CALL;
  stand_in::require_device_memory(from, bytes);
  return stand_in::submit(stream, [=] { std::memcpy(to, std::bit_cast<void*>(from), bytes); });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  stand_in::require_device_memory(from, bytes);
  return cuMemcpyHtoDAsync(to, std::bit_cast<void*>(from), bytes, stream);
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
