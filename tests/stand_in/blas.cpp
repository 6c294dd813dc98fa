// cuBLAS, as its manual defines it: matrices are stored by columns.

#include <cublas_v2.h>

#include <bit>
#include <cstdint>
#include <vector>

#include "stand_in/stand_in.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct cublasContext {
  int device;
  CUstream stream = nullptr;
  bool has_workspace = false;
};

namespace {

/// A batch of matrices, as they are once transposed if asked.
template <class T>
struct Matrices {
  Matrices(T* data, cublasOperation_t form, int rows, int columns, int leading, std::int64_t stride,
           int count)
      : first(data),
        down(form == CUBLAS_OP_N ? 1 : leading),
        across(form == CUBLAS_OP_N ? leading : 1),
        apart(stride) {
    stand_in::require(leading >= (form == CUBLAS_OP_N ? rows : columns),
                      "a leading dimension holds a whole column");
    const auto elements =
        static_cast<std::size_t>(&at(count - 1, rows - 1, columns - 1) - first + 1);
    stand_in::require_device_memory(std::bit_cast<CUdeviceptr>(first), elements * sizeof(T));
  }

  T& at(int which, int row, int column) const {
    return first[which * apart + row * down + column * across];
  }

  T* first;
  std::int64_t down;
  std::int64_t across;
  std::int64_t apart;
};

template <class T>
cublasStatus_t multiply(cublasHandle_t handle, const Matrices<const T>& a,
                        const Matrices<const T>& b, const Matrices<T>& c, int m, int n, int k,
                        int count, T alpha, T beta) {
  stand_in::require(handle->device == stand_in::current_device(), "a handle is of the current GPU");
  stand_in::require(handle->has_workspace,
                    "a handle has a workspace, so that a graph allocates none");
  const CUresult status = stand_in::submit(handle->stream, [=] {
    for (int which = 0; which < count; ++which) {
      for (int column = 0; column < n; ++column) {
        for (int row = 0; row < m; ++row) {
          T total = 0;
          for (int term = 0; term < k; ++term)
            total += a.at(which, row, term) * b.at(which, term, column);
          T& result = c.at(which, row, column);
          result = alpha * total + (beta == 0 ? 0 : beta * result);
        }
      }
    }
  });
  return status == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

}  // namespace

const char* cublasGetStatusString(cublasStatus_t /*status*/) { return "as the test asked"; }

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  *handle = new cublasContext{stand_in::current_device()};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  *handle = {handle->device, stream};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, std::size_t bytes) {
  stand_in::require_device_memory(std::bit_cast<CUdeviceptr>(workspace), bytes);
  stand_in::require(std::bit_cast<CUdeviceptr>(workspace) % 256 == 0, "a workspace is aligned");
  handle->has_workspace = true;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemmStridedBatched(cublasHandle_t handle, cublasOperation_t a_form,
                                         cublasOperation_t b_form, int m, int n, int k,
                                         const float* alpha, const float* a, int a_leading,
                                         long long a_stride, const float* b, int b_leading,
                                         long long b_stride, const float* beta, float* c,
                                         int c_leading, long long c_stride, int count) {
  if (stand_in::is_to_fail(__func__)) return CUBLAS_STATUS_INTERNAL_ERROR;
  return multiply<float>(handle, {a, a_form, m, k, a_leading, a_stride, count},
                         {b, b_form, k, n, b_leading, b_stride, count},
                         {c, CUBLAS_OP_N, m, n, c_leading, c_stride, count}, m, n, k, count, *alpha,
                         *beta);
}

cublasStatus_t cublasDgemmStridedBatched(cublasHandle_t handle, cublasOperation_t a_form,
                                         cublasOperation_t b_form, int m, int n, int k,
                                         const double* alpha, const double* a, int a_leading,
                                         long long a_stride, const double* b, int b_leading,
                                         long long b_stride, const double* beta, double* c,
                                         int c_leading, long long c_stride, int count) {
  if (stand_in::is_to_fail(__func__)) return CUBLAS_STATUS_INTERNAL_ERROR;
  return multiply<double>(handle, {a, a_form, m, k, a_leading, a_stride, count},
                          {b, b_form, k, n, b_leading, b_stride, count},
                          {c, CUBLAS_OP_N, m, n, c_leading, c_stride, count}, m, n, k, count,
                          *alpha, *beta);
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
