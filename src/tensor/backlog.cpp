#include "tensor/backlog.hpp"

#include <algorithm>
#include <new>

#include "base/per_thread.hpp"
#include "jiffy/tensor/tree.hpp"
#include "runtime/blocks.hpp"
#include "runtime/memory.hpp"

namespace jiffy::detail {

/// A place in a ring.
struct BacklogEntry {
  BacklogEntry* previous = nullptr;
  BacklogEntry* next = nullptr;
  Node* node = nullptr;
};

namespace {

/// Pending work holds up to twice this.
constexpr std::int64_t kBacklogBytes = std::int64_t{32} << 20;
/// A smaller input takes about as much as the nodes that hold it.
constexpr std::int64_t kMinListedBytes = std::int64_t{4} << 10;

// Both need `lock_backlogs`.
void leave_ring(BacklogEntry& entry) {
  entry.previous->next = entry.next;
  entry.next->previous = entry.previous;
  entry.previous = entry.next = &entry;
}

void link_before(BacklogEntry& place, BacklogEntry& entry) {
  entry.previous = place.previous;
  entry.next = &place;
  place.previous = place.previous->next = &entry;
}

std::int64_t bytes_of_elements(const Node& node) {
  return element_count(node.shape) * bytes_of(node.dtype);
}

std::int64_t bytes_alive() { return runtime::bytes_in_use() + runtime::borrowed_bytes(); }

/// Another handle, unless another thread has just dropped the last.
Tensor handle_if_alive(Node& node) {
  std::uint32_t count = node.references.load(std::memory_order_relaxed);
  while (count > 0 && !node.references.compare_exchange_weak(count, count + 1)) {
  }
  return TensorAccess::adopt(count > 0 ? &node : nullptr);
}

/// A ring: `ends_`, the older nodes, `divide_`, and the newer ones.
class Backlog {
 public:
  Backlog() : ends_{&divide_, &divide_}, divide_{&ends_, &ends_} {}
  Backlog(const Backlog&) = delete;
  Backlog& operator=(const Backlog&) = delete;
  /// Nodes that outlive the thread stay linked to each other.
  ~Backlog() {
    const auto lock = lock_backlogs();
    leave_ring(ends_);
    leave_ring(divide_);
  }

  void add(Node& node) {
    const std::int64_t alive = bytes_alive();
    least_alive_ = std::min(least_alive_, alive);
    if (alive - least_alive_ >= kBacklogBytes) run_older();
    node.listed = new (runtime::Blocks::of_this_thread().allocate(sizeof(BacklogEntry)))
        BacklogEntry{.node = &node};
    const auto lock = lock_backlogs();
    link_before(ends_, *node.listed);
  }

 private:
  /// The latest first, since running one frees those that led to it.
  void run_older() {
    for (Tensor tensor; take_older(tensor); tensor = Tensor()) {
      if (!tensor.has_value()) continue;
      try {
        evaluate({&tensor, 1});
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it fails again when it is read.
      }
    }
    least_alive_ = bytes_alive();
  }

  /// False once there are none, and the newer ones have become the older. It gives no tensor for a
  /// node that need not run.
  bool take_older(Tensor& tensor) {
    const auto lock = lock_backlogs();
    BacklogEntry& entry = divide_.previous == &ends_ ? divide_ : *divide_.previous;
    leave_ring(entry);
    if (&entry == &divide_) {
      link_before(ends_, divide_);
      return false;
    }
    Node& node = *entry.node;
    // A tape holds its nodes' inputs whether or not they have run.
    if (node.is_taped()) {
      link_before(ends_, entry);
    } else if (!node.is_ready()) {
      tensor = handle_if_alive(node);
    }
    return true;
  }

  BacklogEntry ends_;
  BacklogEntry divide_;
  /// Since older work last ran.
  std::int64_t least_alive_ = bytes_alive();
};

}  // namespace

void add_to_backlog(Node& node) {
  std::int64_t largest = 0;
  for (const Node* input : node.inputs) largest = std::max(largest, bytes_of_elements(*input));
  if (largest >= kMinListedBytes && bytes_of_elements(node) < largest)
    per_thread<Backlog>().add(node);
}

void drop_from_backlog(Node& node) noexcept {
  const auto lock = lock_backlogs();
  leave_ring(*node.listed);
  runtime::Blocks::of_this_thread().free(node.listed, sizeof(BacklogEntry));
}

}  // namespace jiffy::detail
