#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "jiffy/train/options.hpp"
#include "train/step.hpp"

namespace jiffy::train {

/// Which examples each step learns from. That depends on nothing but the step's number and the
/// options, so a resumed run needs no record of it.
class Batches {
 public:
  /// Throws unless the examples all have the same number of rows, and that is not 0.
  Batches(std::vector<Tensor> examples, const FitOptions& options);

  std::int64_t per_epoch() const { return ((used_rows_ - 1) / batch_size_) + 1; }

  /// This rank's share of a step's batch, until the next call. Nothing is copied: in order it is a
  /// view, and shuffled it is a list of rows for the step's program to read.
  const Batch& at(std::int64_t step);

  /// The mean over an epoch's examples, given the mean over each of its batches.
  double mean(std::span<const double> batch_means) const;

 private:
  void shuffle_for(std::int64_t epoch);

  std::vector<Tensor> examples_;
  std::int64_t rows_;
  std::int64_t batch_size_;
  /// By one epoch.
  std::int64_t used_rows_;
  bool is_shuffled_;
  std::uint64_t seed_;
  /// One epoch's order.
  std::int64_t epoch_ = -1;
  std::vector<std::int64_t> positions_;
  Tensor order_;
  Batch batch_;
};

}  // namespace jiffy::train
