#include <limits>
#include <utility>

#include "backend/gpu/commands.hpp"

namespace jiffy::gpu {
namespace {

/// Recording takes time and memory for each launch, so a longer loop replays one turn at a time.
constexpr double kMostRecorded = 2048;
constexpr double kNeedsHost = std::numeric_limits<double>::infinity();

/// How many launches a recording of it would hold.
double launches_in(const Command& command) {
  const auto unrolled = [](std::int64_t count, const Commands& body) {
    double total = 0;
    for (const Command& each : body) total += launches_in(each);
    return static_cast<double>(count) * total;
  };
  if (const auto* work = std::get_if<Work>(&command.action)) {
    return static_cast<double>(work->dispatches.size() + (work->product ? 1 : 0));
  }
  if (const auto* fork = std::get_if<Fork>(&command.action))
    return unrolled(fork->count, fork->body);
  const auto* repeat = std::get_if<Repeat>(&command.action);
  return repeat == nullptr || repeat->may_end_early ? kNeedsHost
                                                    : unrolled(repeat->count, repeat->body);
}

void wrap_in_replays(Commands& commands, std::size_t& count) {
  Commands out;
  Commands run;
  double launches = 0;
  const auto end_run = [&] {
    if (launches > 1) {
      out.push_back({Replay{count++, std::move(run)}});
    } else {
      std::ranges::move(run, std::back_inserter(out));
    }
    run = {};
    launches = 0;
  };
  for (Command& command : commands) {
    const double own = launches_in(command);
    if (launches + own > kMostRecorded) end_run();
    if (own <= kMostRecorded) {
      launches += own;
      run.push_back(std::move(command));
      continue;
    }
    if (auto* repeat = std::get_if<Repeat>(&command.action)) wrap_in_replays(repeat->body, count);
    out.push_back(std::move(command));
  }
  end_run();
  commands = std::move(out);
}

}  // namespace

std::size_t find_replays(Commands& commands) {
  std::size_t count = 0;
  wrap_in_replays(commands, count);
  return count;
}

}  // namespace jiffy::gpu
