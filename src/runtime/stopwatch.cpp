#include "runtime/stopwatch.hpp"

#include <algorithm>
#include <utility>

namespace jiffy::runtime {
namespace {

constexpr std::size_t kMaxEvents = 100'000;
constexpr std::size_t kNoInstruction = ~std::size_t{0};

}  // namespace

Stopwatch::Stopwatch(const Outline& outline) : profile_(outline.profile) {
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
  profile_.instructions[at].seconds += seconds;
  if (profile_.events.size() < kMaxEvents) {
    profile_.events.push_back({at, Seconds(start_ - origin_).count(), seconds});
  }
}

Profile Stopwatch::finish(std::int64_t samples) && {
  profile_.samples = samples;
  profile_.events.shrink_to_fit();
  for (Instruction& instruction : profile_.instructions) {
    instruction.calls /= static_cast<double>(samples);
    instruction.seconds /= static_cast<double>(samples);
  }
  return std::move(profile_);
}

}  // namespace jiffy::runtime
