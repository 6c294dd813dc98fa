#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "jiffy/base/dtype.hpp"

// The few calls of Open MPI that we use, found with `dlopen`. Building needs none of its files.

namespace jiffy::train {

/// Open MPI's binary interface, in which a handle is the address of a variable in the library.
/// tests/train compares this with its header.
namespace open_mpi {

using Handle = void*;
using InitThread = int(int* argc, char*** argv, int required, int* provided);
using Finalize = int();
using AskProcess = int(int* answer);
using AskCommunicator = int(Handle communicator, int* answer);
using Allreduce = int(const void* sent, void* received, int count, Handle type, Handle operation,
                      Handle communicator);
using Bcast = int(void* buffer, int count, Handle type, int root, Handle communicator);

inline constexpr int kSuccess = 0;
inline constexpr int kThreadSerialized = 2;
inline constexpr std::uintptr_t kInPlace = 1;

inline constexpr const char* kWorld = "ompi_mpi_comm_world";
inline constexpr const char* kByte = "ompi_mpi_byte";
inline constexpr const char* kInt = "ompi_mpi_int";
inline constexpr const char* kFloat = "ompi_mpi_float";
inline constexpr const char* kDouble = "ompi_mpi_double";
inline constexpr const char* kSum = "ompi_mpi_op_sum";
inline constexpr const char* kMax = "ompi_mpi_op_max";

}  // namespace open_mpi

/// Whether a launcher started this process as one of several. Throws if it is not Open MPI's.
bool is_launched();

class Mpi {
 public:
  /// Loads MPI and starts it, unless the program already has. Throws if it cannot.
  Mpi();

  int rank() const { return rank_; }
  int size() const { return size_; }
  /// Whether it can still be called: the program that started it may also have ended it.
  bool is_running() const;
  /// Ends it, if we started it. Every rank waits here for the others.
  void finalize() const;

  // Each works in place, and every rank must make the same call.
  void sum(std::span<std::byte> values, DType dtype) const;
  void maximum(std::span<int> values) const;
  void broadcast(std::span<std::byte> bytes, int root) const;

 private:
  void reduce(void* values, std::size_t count, open_mpi::Handle type,
              open_mpi::Handle operation) const;

  open_mpi::Allreduce* allreduce_;
  open_mpi::Bcast* bcast_;
  open_mpi::AskProcess* finalized_;
  open_mpi::Finalize* finalize_;
  open_mpi::Handle world_, byte_, int_, float_, double_, sum_, max_;
  bool started_here_ = false;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace jiffy::train
