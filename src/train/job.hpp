#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "jiffy/tensor/tensor.hpp"
#include "train/mpi.hpp"

// The ranks, as a group that no member can leave waiting. Every exchange starts with a roll call of
// a few integers. A rank that has failed, or is exiting, answers the next roll call with that news
// instead, whatever exchange the others had in mind, and they throw.

namespace jiffy::train {

/// What the other ranks throw when one has failed or exited.
class RankLost : public Error {
 public:
  using Error::Error;
};

class Job {
 public:
  /// This process's job, which has one rank unless a launcher started it.
  static Job& get();

  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  int rank() const { return mpi_ ? mpi_->rank() : 0; }
  int size() const { return mpi_ ? mpi_->size() : 1; }

  /// Whether it is true on any rank.
  bool any(bool flag) { return size() == 1 ? flag : call_roll(flag); }
  /// The sum over the ranks of a float32 or float64 tensor.
  Tensor sum(const Tensor& x);
  /// Rank 0's. Tensors may differ in shape and dtype from rank to rank.
  std::string broadcast(std::string bytes);
  Tensor broadcast(const Tensor& x);

  /// Tells the other ranks why this one will not take part in their next exchange.
  void announce_failure(const std::string& message);

 private:
  struct Roll {
    bool flag = false;
    /// The lowest rank that has done so.
    std::optional<int> failed = {};
    std::optional<int> exited = {};
  };

  Job();
  Roll exchange(const Roll& own);
  bool call_roll(bool flag);

  std::optional<Mpi> mpi_;
  /// Once a rank has exited, there are no more roll calls.
  std::optional<int> exited_;
  /// A forked child is no rank.
  pid_t process_;
};

}  // namespace jiffy::train
