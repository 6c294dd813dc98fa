#include "runtime/buffer.hpp"

#include <algorithm>
#include <mutex>
#include <new>
#include <vector>

#include "runtime/accelerator.hpp"
#include "runtime/blocks.hpp"

namespace jiffy::runtime {
namespace {

constexpr std::size_t kAlignment = 64;

}  // namespace

struct Buffer::ForeignHeader : Header {
  std::shared_ptr<const void> owner;
  std::int64_t bytes;
};

struct Buffer::Mirrors {
  struct Copy {
    Accelerator* accelerator;
    std::unique_ptr<Mirror> mirror;
  };

  void update(std::byte* host) {
    if (is_host_stale.load(std::memory_order_relaxed)) copies.front().mirror->download(host);
    is_host_stale.store(false, std::memory_order_release);
  }

  std::mutex mutex;
  std::vector<Copy> copies;
  std::atomic<bool> is_host_stale = false;
};

Buffer::Buffer(std::int64_t bytes) {
  const auto wanted = static_cast<std::size_t>(bytes);
  std::size_t room = wanted + kAlignment;
  const std::size_t block_bytes = sizeof(Header) + room;
  header_ = new (Blocks::of_this_thread().allocate(block_bytes)) Header{1, block_bytes, nullptr};
  void* data = header_ + 1;
  header_->data = static_cast<std::byte*>(std::align(kAlignment, wanted, data, room));
  count_held(size());
}

Buffer::Buffer(std::shared_ptr<const void> foreign, std::int64_t bytes)
    : header_(new(Blocks::of_this_thread().allocate(sizeof(ForeignHeader)))
                  ForeignHeader{{1, sizeof(ForeignHeader), nullptr}, std::move(foreign), bytes}) {
  count_borrowed(bytes);
  count_held(size());
}

void Buffer::release() noexcept {
  if (is_unique() || count_down(header_->references, 1, std::memory_order_acq_rel) == 1) {
    count_released(size());
    if (header_->data == nullptr) {
      auto* foreign = static_cast<ForeignHeader*>(header_);
      count_borrowed(-foreign->bytes);
      foreign->owner.reset();
    }
    delete header_->mirrors.load(std::memory_order_relaxed);
    Blocks::of_this_thread().free(header_, header_->block_bytes);
  }
}

Buffer::Mirrors& Buffer::mirrors() const {
  Mirrors* known = header_->mirrors.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto made = std::make_unique<Mirrors>();
  return header_->mirrors.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
}

void Buffer::fetch_from_mirror(bool is_for_writing) const {
  Mirrors& all = mirrors();
  if (!is_for_writing && !all.is_host_stale.load(std::memory_order_acquire)) return;
  const std::lock_guard lock(all.mutex);
  all.update(data());
  if (is_for_writing) all.copies.clear();
}

Mirror& Buffer::mirror_on(Accelerator& accelerator, bool is_read) const {
  Mirrors& all = mirrors();
  const std::lock_guard lock(all.mutex);
  const auto known = std::ranges::find(all.copies, &accelerator, &Mirrors::Copy::accelerator);
  if (known != all.copies.end()) return *known->mirror;
  std::unique_ptr<Mirror> made = accelerator.new_mirror(
      static_cast<std::int64_t>(header_->block_bytes - sizeof(Header) - kAlignment));
  if (is_read) {
    all.update(data());
    made->upload(data());
  }
  all.copies.push_back({&accelerator, std::move(made)});
  return *all.copies.back().mirror;
}

void Buffer::mark_written_on(const Accelerator& accelerator) const {
  Mirrors& all = mirrors();
  const std::lock_guard lock(all.mutex);
  std::erase_if(all.copies,
                [&](const Mirrors::Copy& each) { return each.accelerator != &accelerator; });
  all.is_host_stale = true;
}

Buffer Buffer::copy(std::int64_t offset, std::int64_t bytes) const {
  Buffer made(bytes);
  if (Mirrors* all = header_->mirrors.load(std::memory_order_acquire)) {
    const std::lock_guard lock(all->mutex);
    if (all->is_host_stale) {
      const auto& [accelerator, mirror] = all->copies.front();
      made.mirror_on(*accelerator, false).copy(*mirror, offset);
      made.mark_written_on(*accelerator);
      return made;
    }
  }
  std::copy_n(data() + offset, bytes, made.data());
  count_copied(bytes);
  return made;
}

}  // namespace jiffy::runtime
