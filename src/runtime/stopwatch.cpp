#include "runtime/stopwatch.hpp"

#include <algorithm>
#include <utility>

#include "jiffy/base/allocation.hpp"

namespace jiffy::runtime {
namespace {

constexpr std::size_t kMaxEvents = 100'000;
constexpr std::size_t kNoInstruction = ~std::size_t{0};

}  // namespace

Stopwatch::Stopwatch(const Outline& outline, std::int64_t samples)
    : profile_(outline.profile),
      seconds_(
          detail::vector_of<double>(outline.sites.size() * static_cast<std::size_t>(samples))) {
  profile_.samples = samples;
  for (std::size_t at = 0; at < outline.sites.size(); ++at) {
    instructions_.resize(outline.sites[at] + 1, kNoInstruction);
    instructions_.back() = at;
  }
  profile_.events.reserve(kMaxEvents);
  for (int trial = 0; trial < 100; ++trial) {
    start();
    overhead_ = std::min(overhead_, Clock::now() - start_);
  }
  origin_ = Clock::now();
}

void Stopwatch::stop(std::size_t site) {
  using Seconds = std::chrono::duration<double>;
  const double seconds = std::max(Seconds(Clock::now() - start_ - overhead_).count(), 0.0);
  const std::size_t at = site < instructions_.size() ? instructions_[site] : kNoInstruction;
  if (at == kNoInstruction) return;
  ++profile_.instructions[at].calls;
  seconds_[at * static_cast<std::size_t>(profile_.samples) + sample_] += seconds;
  if (profile_.events.size() < kMaxEvents) {
    profile_.events.push_back({at, Seconds(start_ - origin_).count(), seconds});
  }
}

Profile Stopwatch::finish() && {
  const std::int64_t samples = profile_.samples;
  profile_.events.shrink_to_fit();
  for (auto first = seconds_.begin(); Profile::Instruction & instruction : profile_.instructions) {
    instruction.calls /= static_cast<double>(samples);
    // One interruption by the system can outweigh all the other samples in a mean.
    std::nth_element(first, first + samples / 2, first + samples);
    instruction.seconds = first[samples / 2];
    first += samples;
  }
  return std::move(profile_);
}

}  // namespace jiffy::runtime
