#include "backend/source/dialect.hpp"

#include "base/fail.hpp"

namespace jiffy::source {
namespace {

constexpr const char* kCudaPrelude = R"(typedef long long int64_t;
typedef unsigned long long uint64_t;
typedef decltype((char *)0 - (char *)0) ptrdiff_t;
#define INT64_C(digits) digits##LL
#define UINT64_C(digits) digits##ULL
#define JF_KERNEL(threads) extern "C" __global__ void __launch_bounds__(threads)
#define JF_INLINE static __device__ __forceinline__
#define JF_OUTLINE static __device__ __noinline__
#define JF_GLOBAL
#define JF_SHARED __shared__
#define JF_RESTRICT __restrict__
#define JF_UNROLL _Pragma("unroll")
#define JF_GROUP blockIdx.x
#define JF_THREAD threadIdx.x
#define JF_BARRIER __syncthreads()
#define JF_ARRAY(n) , int64_t slot##n, int64_t offset##n
#define JF_POINTER(type, n) ((type *)JF_NUMBER(n))
)";

constexpr const char* kOpenClPrelude = R"(#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef long int64_t;
typedef ulong uint64_t;
#define INT64_C(digits) digits##L
#define UINT64_C(digits) digits##UL
#define JF_KERNEL(threads) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define JF_INLINE static
#define JF_OUTLINE static
#define JF_GLOBAL __global
#define JF_SHARED __local
#define JF_RESTRICT restrict
#define JF_UNROLL
#define JF_GROUP get_group_id(0)
#define JF_THREAD ((uint)get_local_id(0))
#define JF_BARRIER barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define JF_ARRAY(n) , __global char *memory##n, int64_t slot##n, int64_t offset##n
#define JF_POINTER(type, n) ((__global type *)(memory##n + JF_NUMBER(n)))
)";

constexpr const char* kCommonPrelude = R"(typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
#define INT8_MAX 0x7f
#define INT16_MAX 0x7fff
#define INT32_MAX 0x7fffffff
#define INT64_MAX INT64_C(0x7fffffffffffffff)
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX 0xff
#define UINT16_MAX 0xffff
#define UINT32_MAX 0xffffffffu
#define UINT64_MAX UINT64_C(0xffffffffffffffff)
#define JF_TABLE JF_GLOBAL int64_t *table, int64_t stream
#define JF_SLOT(slot) table[stream + (slot)]
#define JF_HALTED JF_SLOT(0)
#define JF_NUMBER(n) (JF_SLOT(slot##n) + offset##n)

)";

}  // namespace

std::string gpu_prelude(Dialect dialect) {
  return std::string(dialect == Dialect::cuda ? kCudaPrelude : kOpenClPrelude) + kCommonPrelude;
}

std::string gpu_kernel_head(const std::string& name, int threads, std::size_t arrays) {
  std::string head = text("JF_KERNEL({}) {}(JF_TABLE", threads, name);
  for (std::size_t at = 0; at < arrays; ++at) head += text(" JF_ARRAY({})", at);
  return head + ")";
}

}  // namespace jiffy::source
