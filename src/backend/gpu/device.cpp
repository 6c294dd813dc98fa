#include "backend/gpu/device.hpp"

#include <algorithm>
#include <utility>

#include "jiffy/base/quantities.hpp"
#include "runtime/size_class.hpp"

namespace jiffy::gpu {
namespace {

/// A larger upload is waited for, rather than copied aside.
constexpr std::size_t kMostStagedBytes = 64 << 10;
/// Every run uploads something, so this also bounds how far the host can get ahead of the device.
constexpr std::size_t kMostStagedUploads = 256;
constexpr std::size_t kMostRetired = 4;

/// Larger blocks are too few to need coarse sizes, and too large to waste a fifth of.
std::int64_t rounded_size(std::int64_t bytes) {
  constexpr std::size_t kLeastBlock = 256;
  constexpr std::int64_t kLargestStep = 2 << 20;
  const runtime::SizeClass size(static_cast<std::size_t>(bytes), kLeastBlock);
  return std::min(static_cast<std::int64_t>(size.bytes),
                  std::max(round_up(bytes, kLargestStep), kLargestStep));
}

}  // namespace

Block::Block(Device& device, std::int64_t bytes)
    : device_(device), bytes_(bytes), memory_(device.take(bytes)) {}

Block::~Block() { device_.give_back(memory_, bytes_); }

void Block::upload(const std::byte* host) {
  device_.upload(memory_, 0, {host, static_cast<std::size_t>(bytes_)});
  device_.count_copied(bytes_);
}

void Block::download(std::byte* host) const {
  device_.download({host, static_cast<std::size_t>(bytes_)}, memory_, 0);
  device_.count_copied(bytes_);
}

void Block::copy(const Mirror& from, std::int64_t offset) {
  Device::Session(device_)->copy(memory_, static_cast<const Block&>(from).memory_, offset, bytes_);
  device_.count_copied(bytes_);
}

Device::Device(std::string label, std::unique_ptr<Driver> driver)
    : label_(std::move(label)), driver_(std::move(driver)), traits_(driver_->traits()) {}

void Device::check_open() const {
  if (const char* reason = closed_) fail("back end '{}' cannot run here: {}", label_, reason);
}

Device::Session::Session(Device& device) : device_(device) {
  // First, since a forked child may have inherited the mutex from a thread that it does not have.
  device.check_open();
  lock_ = std::unique_lock(device.driver_mutex_);
  if (device.open_sessions_ == 0) device.driver_->enter();
  ++device.open_sessions_;
}

Device::Session::~Session() {
  if (--device_.open_sessions_ > 0) return;
  try {
    device_.driver_->leave();
  } catch (const Error&) {
    device_.close("its driver has failed");
  }
}

void Device::attempt(const std::function<void(const Session&)>& action) noexcept {
  try {
    action(Session(*this));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next use reports it.
  }
}

void Device::retire(std::function<void(Driver&)> release) noexcept {
  if (closed_ != nullptr) return;
  const std::lock_guard lock(pool_mutex_);
  retired_.push_back(std::move(release));
}

void Device::upload(const Memory& to, std::int64_t offset, std::span<const std::byte> from) {
  if (from.empty()) return;
  const Session session(*this);
  const bool is_staged = from.size() <= kMostStagedBytes;
  session->upload(to, offset, is_staged ? staged_.emplace_back(from.begin(), from.end()) : from);
  if (!is_staged || staged_.size() >= kMostStagedUploads) wait();
}

void Device::download(std::span<std::byte> to, const Memory& from, std::int64_t offset) {
  if (to.empty()) return;
  const Session session(*this);
  session->download(to, from, offset);
  wait();
}

void Device::wait() {
  const Session session(*this);
  session->wait();
  staged_.clear();
  std::unique_lock lock(pool_mutex_);
  const auto retired = std::exchange(retired_, {});
  lock.unlock();
  for (const auto& release : retired) attempt([&](const Session& /*same*/) { release(*driver_); });
  is_idle_ = true;
}

Memory Device::take(std::int64_t bytes) {
  check_open();
  const std::int64_t rounded = rounded_size(bytes);
  std::unique_lock lock(pool_mutex_);
  std::vector<Memory>& list = spare_[rounded];
  Memory memory;
  if (list.empty()) {
    lock.unlock();
    memory = allocate(rounded);
    lock.lock();
  } else {
    memory = list.back();
    list.pop_back();
    spare_bytes_ -= rounded;
  }
  peak_bytes_ = std::max(peak_bytes_.load(), bytes_in_use_ += rounded);
  return memory;
}

Memory Device::allocate(std::int64_t bytes) {
  if (bytes > traits_.largest_block_bytes) {
    fail(Error::Kind::memory,
         "out of memory on '{}' ({}): cannot allocate {}, since its driver allows {} at a time; "
         "use a smaller batch",
         label_, traits_.name, format_bytes(bytes), format_bytes(traits_.largest_block_bytes));
  }
  const Session session(*this);
  // Other programs need memory too. And some drivers promise more than there is, to fail later.
  if (spare_bytes_ > traits_.memory_bytes / 4) free_spare_memory();
  for (const bool is_last_try : {false, true}) {
    if (is_last_try) free_spare_memory();
    if (bytes > traits_.memory_bytes - bytes_in_use_ - spare_bytes_) continue;
    if (const std::optional<Memory> memory = session->allocate(bytes)) return *memory;
  }
  fail(
      Error::Kind::memory,
      "out of memory on '{}' ({}): cannot allocate {}, with {} of {} in use; drop some tensors, or "
      "use a smaller batch",
      label_, traits_.name, format_bytes(bytes), format_bytes(bytes_in_use_),
      format_bytes(traits_.memory_bytes));
}

void Device::give_back(const Memory& memory, std::int64_t bytes) noexcept {
  if (closed_ != nullptr) return;
  const std::int64_t rounded = rounded_size(bytes);
  const std::lock_guard lock(pool_mutex_);
  spare_[rounded].push_back(memory);
  spare_bytes_ += rounded;
  bytes_in_use_ -= rounded;
}

void Device::with_room(const std::function<void(const Session&)>& action) {
  const Session session(*this);
  // Programs that are compiled and never run would not otherwise come to a wait.
  std::unique_lock lock(pool_mutex_);
  const bool is_cluttered = retired_.size() >= kMostRetired;
  lock.unlock();
  if (is_cluttered) wait();
  try {
    action(session);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::memory) throw;
    free_spare_memory();
    action(session);
  }
}

void Device::free_spare_memory() {
  const Session session(*this);
  std::unique_lock lock(pool_mutex_);
  const auto lists = std::exchange(spare_, {});
  spare_bytes_ = 0;
  lock.unlock();
  wait();
  for (const auto& [bytes, list] : lists) {
    for (const Memory& memory : list) session->free(memory);
  }
}

}  // namespace jiffy::gpu
