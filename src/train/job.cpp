#include "train/job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <utility>
#include <vector>

#include "jiffy/ops/creation.hpp"
#include "jiffy/train/ranks.hpp"

namespace jiffy::train {
namespace {

/// The root's string or vector, whatever its length.
template <class List>
List broadcast_from(const Mpi& mpi, int root, List items) {
  std::uint64_t length = items.size();
  mpi.broadcast(std::as_writable_bytes(std::span(&length, 1)), root);
  items.resize(length);
  mpi.broadcast(std::as_writable_bytes(std::span(items)), root);
  return items;
}

}  // namespace

Job& Job::get() {
  static Job job;
  return job;
}

Job::Job() : process_(getpid()) {
  if (is_launched()) mpi_.emplace();
}

Job::~Job() {
  if (!mpi_ || getpid() != process_) return;
  try {
    if (!mpi_->is_running()) return;
    // The launcher kills every rank once one has exited with an error, buffered output and all.
    std::fflush(nullptr);
    if (!exited_) exchange({.exited = rank()});
    mpi_->finalize();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "jiffy: %s\n", error.what());
  }
}

Job::Roll Job::exchange(const Roll& own) {
  // Counted down from the size, so that the maximum finds the lowest rank, and 0 is none.
  const auto encode = [&](std::optional<int> who) { return who ? size() - *who : 0; };
  const auto decode = [&](int code) {
    return code == 0 ? std::nullopt : std::optional(size() - code);
  };
  std::array<int, 3> codes{own.flag ? 1 : 0, encode(own.failed), encode(own.exited)};
  mpi_->maximum(codes);
  exited_ = decode(codes[2]);
  return {.flag = codes[0] != 0, .failed = decode(codes[1]), .exited = exited_};
}

bool Job::call_roll(bool flag) {
  const Roll roll = exited_ ? Roll{.exited = exited_} : exchange({.flag = flag});
  if (roll.exited) throw RankLost(fmt::format("rank {} has exited, which ends the job", *exited_));
  if (roll.failed) {
    throw RankLost(fmt::format("rank {} failed: {}", *roll.failed,
                               broadcast_from(*mpi_, *roll.failed, std::string())));
  }
  return roll.flag;
}

void Job::announce_failure(const std::string& message) {
  if (size() == 1 || exited_) return;
  const Roll roll = exchange({.failed = rank()});
  if (!roll.exited) broadcast_from(*mpi_, *roll.failed, message);
}

std::string Job::broadcast(std::string bytes) {
  if (size() == 1) return bytes;
  call_roll(false);
  return broadcast_from(*mpi_, 0, std::move(bytes));
}

Tensor Job::broadcast(const Tensor& x) {
  if (size() == 1) return x;
  // Its extents, and then its dtype.
  std::vector<std::int64_t> type;
  std::vector<std::byte> bytes;
  if (rank() == 0) {
    type.assign(x.shape().begin(), x.shape().end());
    type.push_back(static_cast<std::int64_t>(x.dtype()));
    bytes = x.to_bytes();
  }
  call_roll(false);
  type = broadcast_from(*mpi_, 0, std::move(type));
  bytes = broadcast_from(*mpi_, 0, std::move(bytes));
  const auto dtype = static_cast<DType>(type.back());
  type.pop_back();
  return from_bytes(bytes, type, dtype);
}

Tensor Job::sum(const Tensor& x) {
  if (size() == 1) return x;
  std::vector<std::byte> bytes = x.to_bytes();
  call_roll(false);
  mpi_->sum(bytes, x.dtype());
  return from_bytes(bytes, x.shape(), x.dtype());
}

int rank() { return Job::get().rank(); }

int world_size() { return Job::get().size(); }

std::string broadcast(std::string bytes) { return Job::get().broadcast(std::move(bytes)); }

}  // namespace jiffy::train
