#include "schedule/memory/arena.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/dims.hpp"
#include "base/fail.hpp"
#include "schedule/program.hpp"

namespace jiffy::schedule {
namespace {

constexpr std::int64_t kMaxArenaBytes = std::int64_t{1} << 60;

/// A buffer may take a free block up to this many times its size.
constexpr std::int64_t kMaxSlack = 4;

}  // namespace

void Lifetimes::next_step(std::size_t body_length) {
  ++step_;
  while (loops_[current_].last < step_) current_ = loops_[current_].outer;
  if (body_length == 0) return;
  // The loop's step counts as before its body, so its counter is a buffer from outside.
  loops_.push_back({step_ + 1, step_ + body_length, current_});
  current_ = loops_.size() - 1;
}

void Lifetimes::use(std::size_t buffer, std::int64_t bytes) {
  Lifetime& lifetime = buffers_[buffer];
  std::size_t& home = homes_[buffer];
  if (lifetime.first == 0) {
    lifetime = {bytes, step_, step_};
    home = current_;
  }
  // The loops that held the earlier uses, and have ended, need it from their start.
  for (; loops_[home].last < step_; home = loops_[home].outer) {
    lifetime.first = std::min(lifetime.first, loops_[home].first);
  }
  lifetime.last = std::max(lifetime.last, step_);
  // The loops that hold this use, and began after the first, need it until their end.
  for (std::size_t loop = current_; loops_[loop].first > lifetime.first;
       loop = loops_[loop].outer) {
    lifetime.last = std::max(lifetime.last, loops_[loop].last);
  }
}

ArenaPlan plan_arena(std::span<const Lifetime> buffers) {
  // Even times are when a step's buffers are taken, and odd times when they are given back.
  std::vector<std::pair<std::size_t, std::size_t>> events;
  for (std::size_t at = 0; at < buffers.size(); ++at) {
    if (buffers[at].bytes == 0) continue;
    events.emplace_back(2 * buffers[at].first, at);
    events.emplace_back(2 * buffers[at].last + 1, at);
  }
  std::ranges::sort(events);

  ArenaPlan plan{std::vector<std::int64_t>(buffers.size())};
  std::vector<std::int64_t> sizes(buffers.size());
  // By size. Among equals the latest comes first, as it is likeliest to be in the cache.
  std::multimap<std::int64_t, std::int64_t> free;
  for (const auto& [time, at] : events) {
    if (time % 2 == 1) {
      free.emplace_hint(free.lower_bound(sizes[at]), sizes[at], plan.offsets[at]);
      continue;
    }
    sizes[at] = round_up(buffers[at].bytes, kCacheLine);
    const auto fit = free.lower_bound(sizes[at]);
    if (fit != free.end() && fit->first / kMaxSlack <= sizes[at]) {
      std::tie(sizes[at], plan.offsets[at]) = *fit;
      free.erase(fit);
    } else {
      plan.offsets[at] = std::exchange(plan.bytes, plan.bytes + sizes[at]);
      if (plan.bytes > kMaxArenaBytes) fail("out of memory: the program needs over 2^60 bytes");
    }
  }
  return plan;
}

}  // namespace jiffy::schedule
