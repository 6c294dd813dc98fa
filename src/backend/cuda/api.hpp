#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/gpu/shared_library.hpp"

// The parts of CUDA that Jiffy calls. They are declared here so that building needs no toolkit, and
// tests/cuda holds each to the toolkit's headers. Each `get` throws if its library is missing.

namespace jiffy::cuda {

using gpu::Entry;
using Handle = void*;
using DevicePointer = std::uint64_t;

/// The oldest release of CUDA that has all of these.
inline constexpr int kOldestRelease = 12;

inline constexpr int kOutOfMemory = 2;
inline constexpr int kMultiprocessorCount = 16;
inline constexpr int kCapabilityMajor = 75;
inline constexpr int kCapabilityMinor = 76;
inline constexpr unsigned kStreamNonBlocking = 1;
inline constexpr unsigned kEventWithoutTiming = 2;
inline constexpr int kCaptureRelaxed = 2;
inline constexpr int kBlasOutOfMemory = 3;
inline constexpr int kAsItIs = 0;
inline constexpr int kTransposed = 1;

struct DriverApi {
  static const DriverApi& get();
  /// The latest major release of CUDA whose code the driver can run.
  int release() const;
  /// The latest of those whose libraries also serve every GPU here.
  int toolkit_release() const;
  /// 80 for 8.0.
  int capability(int of) const;

  gpu::SharedLibrary library;
  Entry<int(int, const char**)> error_name{library, "cuGetErrorName"};
  Entry<int(int, const char**)> error_string{library, "cuGetErrorString"};
  Entry<int(unsigned)> init{library, "cuInit"};
  Entry<int(int*)> version{library, "cuDriverGetVersion"};
  Entry<int(int*)> device_count{library, "cuDeviceGetCount"};
  Entry<int(int*, int)> device{library, "cuDeviceGet"};
  Entry<int(char*, int, int)> device_name{library, "cuDeviceGetName"};
  Entry<int(int*, int, int)> device_attribute{library, "cuDeviceGetAttribute"};
  Entry<int(std::size_t*, int)> device_memory{library, "cuDeviceTotalMem_v2"};
  Entry<int(Handle*, int)> retain_context{library, "cuDevicePrimaryCtxRetain"};
  Entry<int(Handle)> push_context{library, "cuCtxPushCurrent_v2"};
  Entry<int(Handle*)> pop_context{library, "cuCtxPopCurrent_v2"};
  Entry<int(Handle*, const void*)> load_module{library, "cuModuleLoadData"};
  Entry<int(Handle*, Handle, const char*)> module_function{library, "cuModuleGetFunction"};
  Entry<int(Handle)> unload_module{library, "cuModuleUnload"};
  Entry<int(DevicePointer*, std::size_t)> allocate{library, "cuMemAlloc_v2"};
  Entry<int(DevicePointer)> free{library, "cuMemFree_v2"};
  Entry<int(DevicePointer, const void*, std::size_t, Handle)> upload{library,
                                                                     "cuMemcpyHtoDAsync_v2"};
  Entry<int(void*, DevicePointer, std::size_t, Handle)> download{library, "cuMemcpyDtoHAsync_v2"};
  Entry<int(DevicePointer, DevicePointer, std::size_t, Handle)> copy{library,
                                                                     "cuMemcpyDtoDAsync_v2"};
  Entry<int(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Handle,
            void**, void**)>
      launch{library, "cuLaunchKernel"};
  Entry<int(Handle*, unsigned)> create_stream{library, "cuStreamCreate"};
  Entry<int(Handle)> synchronize{library, "cuStreamSynchronize"};
  Entry<int(Handle*, unsigned)> create_event{library, "cuEventCreate"};
  Entry<int(Handle, Handle)> record_event{library, "cuEventRecord"};
  Entry<int(Handle, Handle, unsigned)> wait_for_event{library, "cuStreamWaitEvent"};
  Entry<int(Handle, int)> begin_capture{library, "cuStreamBeginCapture_v2"};
  Entry<int(Handle, Handle*)> end_capture{library, "cuStreamEndCapture"};
  Entry<int(Handle*, Handle, std::uint64_t)> instantiate{library, "cuGraphInstantiateWithFlags"};
  Entry<int(Handle)> destroy_graph{library, "cuGraphDestroy"};
  Entry<int(Handle, Handle)> launch_graph{library, "cuGraphLaunch"};
  Entry<int(Handle)> destroy_instance{library, "cuGraphExecDestroy"};
};

struct NvrtcApi {
  static const NvrtcApi& get();

  gpu::SharedLibrary library;
  Entry<const char*(int)> error_string{library, "nvrtcGetErrorString"};
  Entry<int(int*, int*)> version{library, "nvrtcVersion"};
  Entry<int(int*)> architecture_count{library, "nvrtcGetNumSupportedArchs"};
  Entry<int(int*)> architectures{library, "nvrtcGetSupportedArchs"};
  Entry<int(Handle*, const char*, const char*, int, const char* const*, const char* const*)> create{
      library, "nvrtcCreateProgram"};
  Entry<int(Handle*)> destroy{library, "nvrtcDestroyProgram"};
  Entry<int(Handle, int, const char* const*)> compile{library, "nvrtcCompileProgram"};
  Entry<int(Handle, std::size_t*)> log_size{library, "nvrtcGetProgramLogSize"};
  Entry<int(Handle, char*)> log{library, "nvrtcGetProgramLog"};
  Entry<int(Handle, std::size_t*)> cubin_size{library, "nvrtcGetCUBINSize"};
  Entry<int(Handle, char*)> cubin{library, "nvrtcGetCUBIN"};
  Entry<int(Handle, std::size_t*)> ptx_size{library, "nvrtcGetPTXSize"};
  Entry<int(Handle, char*)> ptx{library, "nvrtcGetPTX"};
};

struct BlasApi {
  static const BlasApi& get();

  template <class T>
  using Multiply = int(Handle, int, int, int, int, int, const T*, const T*, int, std::int64_t,
                       const T*, int, std::int64_t, const T*, T*, int, std::int64_t, int);

  gpu::SharedLibrary library;
  Entry<const char*(int)> error_string{library, "cublasGetStatusString"};
  Entry<int(Handle*)> create{library, "cublasCreate_v2"};
  Entry<int(Handle, Handle)> set_stream{library, "cublasSetStream_v2"};
  Entry<int(Handle, void*, std::size_t)> set_workspace{library, "cublasSetWorkspace_v2"};
  Entry<Multiply<float>> multiply_floats{library, "cublasSgemmStridedBatched"};
  Entry<Multiply<double>> multiply_doubles{library, "cublasDgemmStridedBatched"};
};

}  // namespace jiffy::cuda
