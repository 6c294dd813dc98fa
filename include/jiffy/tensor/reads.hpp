#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <unordered_set>
#include <vector>

#include "jiffy/tensor/tensor.hpp"

// Finding out which handles a traced function reads from the code around it, and when they change.

namespace jiffy::detail {

/// Set for good once something has changed.
using ChangeFlag = std::shared_ptr<std::atomic<bool>>;

/// While it lives, it is told whenever this thread reads a handle that is older than the innermost
/// trace. Observers end in the reverse order of their making.
class ReadObserver {
 public:
  ReadObserver(const ReadObserver&) = delete;
  ReadObserver& operator=(const ReadObserver&) = delete;

 protected:
  explicit ReadObserver(bool sees_every_handle = false);
  ~ReadObserver();

 private:
  friend void note_read(const Tensor& handle) noexcept;

  /// What it reads itself is not observed.
  virtual void on_read(const Tensor& handle) = 0;

  ReadObserver* outer_;
  std::int64_t younger_scope_;
};

/// Collects a flag for each such handle, which is set when the handle is next assigned to, moved
/// from or destroyed. Nothing points to the handle, so it may go first.
// NOLINTNEXTLINE(cppcoreguidelines-virtual-class-destructor): it is final.
class CaptureWatcher final : ReadObserver {
 public:
  CaptureWatcher() = default;

  std::vector<ChangeFlag> flags() const { return {flags_.begin(), flags_.end()}; }

 private:
  void on_read(const Tensor& handle) override;

  std::unordered_set<ChangeFlag> flags_;
};

/// While it lives, this thread's observers are told nothing.
class Unobserved {
 public:
  Unobserved() noexcept;
  Unobserved(const Unobserved&) = delete;
  Unobserved& operator=(const Unobserved&) = delete;
  ~Unobserved();

  ReadObserver* innermost() const { return innermost_; }

 private:
  ReadObserver* innermost_;
};

/// Sets a watched handle's flag, for a change that is made without assigning.
void note_change(Tensor& handle) noexcept;

}  // namespace jiffy::detail
