#pragma once

#include <string>

// The processes that `mpirun` started together. Without a launcher there is one, and MPI is never
// loaded. Under one, the first of these calls starts MPI, or throws if it cannot.

namespace jiffy::train {

/// This process's number, from 0. Rank 0 alone should print and save.
int rank();

/// The number of ranks.
int world_size();

/// Rank 0's `bytes`, on every rank. Every rank must call it.
std::string broadcast(std::string bytes);

}  // namespace jiffy::train
