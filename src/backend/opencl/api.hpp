#pragma once

#include <CL/cl.h>

#include "backend/gpu/shared_library.hpp"

namespace jiffy::opencl {

/// The functions that Jiffy calls, from the system's loader of OpenCL drivers.
struct Api {
  /// Throws if there is no loader.
  static const Api& get();

  gpu::SharedLibrary library;
  gpu::Entry<decltype(clGetPlatformIDs)> get_platform_ids{library, "clGetPlatformIDs"};
  gpu::Entry<decltype(clGetDeviceIDs)> get_device_ids{library, "clGetDeviceIDs"};
  gpu::Entry<decltype(clGetDeviceInfo)> get_device_info{library, "clGetDeviceInfo"};
  gpu::Entry<decltype(clCreateContext)> create_context{library, "clCreateContext"};
  gpu::Entry<decltype(clCreateCommandQueue)> create_command_queue{library, "clCreateCommandQueue"};
  gpu::Entry<decltype(clCreateProgramWithSource)> create_program_with_source{
      library, "clCreateProgramWithSource"};
  gpu::Entry<decltype(clBuildProgram)> build_program{library, "clBuildProgram"};
  gpu::Entry<decltype(clGetProgramBuildInfo)> get_program_build_info{library,
                                                                     "clGetProgramBuildInfo"};
  gpu::Entry<decltype(clReleaseProgram)> release_program{library, "clReleaseProgram"};
  gpu::Entry<decltype(clCreateKernel)> create_kernel{library, "clCreateKernel"};
  gpu::Entry<decltype(clReleaseKernel)> release_kernel{library, "clReleaseKernel"};
  gpu::Entry<decltype(clSetKernelArg)> set_kernel_arg{library, "clSetKernelArg"};
  gpu::Entry<decltype(clEnqueueNDRangeKernel)> enqueue_nd_range_kernel{library,
                                                                       "clEnqueueNDRangeKernel"};
  gpu::Entry<decltype(clCreateBuffer)> create_buffer{library, "clCreateBuffer"};
  gpu::Entry<decltype(clEnqueueMigrateMemObjects)> enqueue_migrate_mem_objects{
      library, "clEnqueueMigrateMemObjects"};
  gpu::Entry<decltype(clReleaseMemObject)> release_mem_object{library, "clReleaseMemObject"};
  gpu::Entry<decltype(clEnqueueWriteBuffer)> enqueue_write_buffer{library, "clEnqueueWriteBuffer"};
  gpu::Entry<decltype(clEnqueueReadBuffer)> enqueue_read_buffer{library, "clEnqueueReadBuffer"};
  gpu::Entry<decltype(clEnqueueCopyBuffer)> enqueue_copy_buffer{library, "clEnqueueCopyBuffer"};
  gpu::Entry<decltype(clFlush)> flush{library, "clFlush"};
  gpu::Entry<decltype(clFinish)> finish{library, "clFinish"};
};

}  // namespace jiffy::opencl
