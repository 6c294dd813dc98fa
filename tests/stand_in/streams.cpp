// Streams, events and graphs. Nothing runs until a stream is waited for. Then the streams take
// turns, the newest first, so work that lacks an ordering gives wrong results.

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <deque>
#include <map>
#include <memory>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "stand_in/stand_in.hpp"

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

namespace stand_in {

/// Work, or the recording of an event, or a wait for one.
struct Operation {
  CUstream stream;
  std::function<void()> work = {};
  CUevent recorded = nullptr;
  CUevent awaited = nullptr;
};

/// It returns false while it must wait.
using Task = std::function<bool()>;

}  // namespace stand_in

struct CUgraph_st {
  std::vector<stand_in::Operation> operations;
  /// The streams with captured work that the first has yet to wait for.
  std::set<CUstream> unjoined = {};
  /// How many more operations it takes before it is invalidated.
  int patience = INT_MAX;
};

struct CUgraphExec_st {
  std::vector<stand_in::Operation> operations;
};

struct CUstream_st {
  int device;
  std::deque<stand_in::Task> queue = {};
  CUgraph capture = nullptr;
};

struct CUevent_st {
  /// Of its latest recording.
  CUstream stream = nullptr;
  std::shared_ptr<bool> has_happened = {};
};

namespace stand_in {
namespace {

auto& streams = *new std::array<std::deque<CUstream_st>, 2>;

std::deque<CUstream_st>& current_streams() {
  return streams.at(static_cast<std::size_t>(current_device()));
}

int next_patience = INT_MAX;
std::atomic<bool> has_synchronized = false;

CUresult capture(const Operation& operation) {
  CUgraph graph = operation.stream->capture;
  if (has_synchronized) graph->patience = 0;
  if (graph->patience == 0) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  --graph->patience;
  if (operation.work) graph->unjoined.insert(operation.stream);
  if (operation.awaited != nullptr && operation.stream == &current_streams().front()) {
    graph->unjoined.erase(operation.awaited->stream);
  }
  graph->operations.push_back(operation);
  return CUDA_SUCCESS;
}

CUresult add(const Operation& operation) {
  auto [stream, work, recorded, awaited] = operation;
  require(stream != nullptr && stream->device == current_device(),
          "a stream is of the current GPU");
  if (recorded != nullptr) recorded->stream = stream;
  if (awaited != nullptr) {
    require(awaited->stream != nullptr, "an event is recorded before it is waited for");
    require(stream->capture == nullptr || awaited->stream->capture != nullptr,
            "a capture waits only for its own work");
    stream->capture = awaited->stream->capture;
  }
  if (stream->capture != nullptr) return capture(operation);
  require(current_streams().front().capture == nullptr,
          "a stream joins a capture before it takes part");
  if (recorded != nullptr) {
    recorded->has_happened = std::make_shared<bool>(false);
    stream->queue.emplace_back([flag = recorded->has_happened] { return *flag = true; });
  } else if (awaited != nullptr) {
    stream->queue.emplace_back([flag = awaited->has_happened] { return *flag; });
  } else {
    stream->queue.emplace_back([task = work] { return task(), true; });
  }
  return CUDA_SUCCESS;
}

}  // namespace

CUresult submit(CUstream stream, std::function<void()> work) {
  return add({stream, std::move(work)});
}

bool is_idle() {
  return std::ranges::all_of(current_streams(),
                             [](const CUstream_st& each) { return each.queue.empty(); });
}

}  // namespace stand_in

/// The next capture is invalidated after so many operations, as when another thread synchronises
/// the context. From then on each of its streams refuses work, until it is ended.
extern "C" void stand_in_invalidate_capture_after(int operations) {
  stand_in::next_patience = operations;
}

// Only other libraries call it, so it does nothing but invalidate a capture.
CUresult cuCtxSynchronize() {
  stand_in::has_synchronized = true;
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  *stream = &stand_in::current_streams().emplace_back(CUstream_st{stand_in::current_device()});
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  STAND_IN_CALL;
  stand_in::require(stream->capture == nullptr, "a stream is not waited for during a capture");
  while (!stream->queue.empty()) {
    bool has_moved = false;
    for (CUstream_st& each : std::views::reverse(stand_in::current_streams())) {
      if (each.queue.empty() || !each.queue.front()()) continue;
      each.queue.pop_front();
      has_moved = true;
    }
    stand_in::require(has_moved, "streams do not wait for each other for ever");
  }
  stand_in::require(stand_in::is_idle(),
                    "every other stream is joined before the first is waited for");
  return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  *event = new CUevent_st;
  return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  STAND_IN_CALL;
  return stand_in::add({.stream = stream, .recorded = event});
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  STAND_IN_CALL;
  return stand_in::add({.stream = stream, .awaited = event});
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode /*mode*/) {
  STAND_IN_CALL;
  stand_in::require(stream->capture == nullptr, "captures do not nest");
  stand_in::has_synchronized = false;
  stream->capture = new CUgraph_st;
  stream->capture->patience = std::exchange(stand_in::next_patience, INT_MAX);
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  std::unique_ptr<CUgraph_st> made(stream->capture);
  stand_in::require(made != nullptr, "a capture begins before it ends");
  for (CUstream_st& each : stand_in::current_streams()) each.capture = nullptr;
  STAND_IN_CALL;
  if (made->patience == 0) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  made->unjoined.erase(stream);
  stand_in::require(made->unjoined.empty(), "every stream is joined before a capture ends");
  *graph = made.release();
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph,
                                     unsigned long long /*flags*/) {
  STAND_IN_CALL;
  *instance = new CUgraphExec_st{graph->operations};
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) {
  delete graph;
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec instance, CUstream stream) {
  STAND_IN_CALL;
  stand_in::require(stream->capture == nullptr, "a graph is not launched during a capture");
  for (const stand_in::Operation& operation : instance->operations) stand_in::add(operation);
  return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec instance) {
  STAND_IN_CALL;
  delete instance;
  return CUDA_SUCCESS;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
