#include "train/batches.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <utility>

#include "jiffy/ops/creation.hpp"
#include "train/scramble.hpp"

namespace jiffy::train {
namespace {

std::int64_t count_rows(std::span<const Tensor> examples) {
  if (examples.empty()) throw Error("fit: the examples hold no tensor");
  for (const Tensor& leaf : examples) {
    if (leaf.ndim() == 0) {
      throw Error(
          "fit: one of the examples' tensors is a scalar, but each needs a first axis with "
          "one example at each position; let the loss capture a constant");
    }
    if (leaf.shape(0) == examples[0].shape(0)) continue;
    throw Error(
        fmt::format("fit: the examples' shapes {} and {} disagree on the first axis, which "
                    "counts the examples",
                    to_string(examples[0].shape()), to_string(leaf.shape())));
  }
  if (examples[0].shape(0) == 0) {
    throw Error("fit: there are no examples: their shape is " + to_string(examples[0].shape()));
  }
  return examples[0].shape(0);
}

}  // namespace

Batches::Batches(std::vector<Tensor> examples, const FitOptions& options)
    : examples_(std::move(examples)),
      rows_(count_rows(examples_)),
      batch_size_(std::min(options.batch, rows_)),
      used_rows_(options.drop_last ? rows_ - (rows_ % batch_size_) : rows_),
      is_shuffled_(options.shuffle && batch_size_ < rows_),
      seed_(options.seed) {
  eval(examples_);
  batch_.examples = examples_;
}

// Fisher and Yates's shuffle. `Rng::permutation` sorts, which would cost more than a small model's
// epoch. Checkpoints rely on these orders, so they must never change.
void Batches::shuffle_for(std::int64_t epoch) {
  const auto count = static_cast<std::size_t>(rows_);
  if (positions_.empty()) positions_ = detail::vector_of<std::int64_t>(count);
  std::iota(positions_.begin(), positions_.end(), 0);
  const std::uint64_t key = scramble(scramble(seed_) + static_cast<std::uint64_t>(epoch));
  for (std::int64_t left = rows_; left > 1; --left) {
    const std::uint64_t bits = scramble(key + (static_cast<std::uint64_t>(left) * kGoldenGamma));
    const double fraction = static_cast<double>(static_cast<std::int64_t>(bits >> 11)) * 0x1p-53;
    const auto chosen = static_cast<std::int64_t>(fraction * static_cast<double>(left));
    std::iter_swap(positions_.begin() + chosen, positions_.begin() + left - 1);
  }
  order_ = asarray(positions_);
  epoch_ = epoch;
}

const Batch& Batches::at(std::int64_t step) {
  const std::int64_t first = step % per_epoch() * batch_size_;
  batch_.size = std::min(batch_size_, rows_ - first);
  // The first ranks take the remainder, so rank 0 always has a row.
  const Job& job = Job::get();
  const std::int64_t each = batch_.size / job.size();
  const std::int64_t extra = batch_.size % job.size();
  const std::int64_t count = each + (job.rank() < extra ? 1 : 0);
  batch_.begin = count == 0 ? 0 : (each * job.rank()) + std::min<std::int64_t>(job.rank(), extra);
  batch_.end = batch_.begin + count;

  const Slice part = slice(first + batch_.begin, first + std::max<std::int64_t>(batch_.end, 1));
  if (is_shuffled_) {
    if (epoch_ != step / per_epoch()) shuffle_for(step / per_epoch());
    batch_.rows = order_(part);
  } else {
    for (std::size_t at = 0; at < examples_.size(); ++at) batch_.examples[at] = examples_[at](part);
  }
  return batch_;
}

double Batches::mean(std::span<const double> batch_means) const {
  double total = 0;
  std::int64_t left = used_rows_;
  for (const double batch_mean : batch_means) {
    const std::int64_t size = std::min(batch_size_, left);
    total += batch_mean * static_cast<double>(size);
    left -= size;
  }
  return total / static_cast<double>(used_rows_);
}

}  // namespace jiffy::train
