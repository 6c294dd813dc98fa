#include "backend/gpu/control.hpp"

#include "backend/source/dialect.hpp"

namespace jiffy::gpu {
namespace {

constexpr const char* kControlKernels = R"(
#define JF_ELEMENT ((int64_t)JF_GROUP * JF_THREADS + JF_THREAD)

JF_INLINE int64_t jf_from_front(int64_t index, int64_t extent, int64_t width, int64_t wraps) {
  const int64_t first = index < 0 && wraps ? index + extent : index;
  return first < 0 || first > extent - width ? -1 : first;
}

JF_INLINE void jf_fail(JF_TABLE, int64_t step, int64_t index) {
  JF_SLOT(JF_FAILED_STEP) = step;
  JF_SLOT(JF_BAD_INDEX) = index;
  JF_HALTED = JF_FAILED;
}

/* Starts a loop's next turn, or halts at its depth if the guard is false. Each of the slices is four
   numbers in the table: a slot to point, and its base's slot, offset and stride. */
JF_KERNEL(1) jf_turn(JF_TABLE JF_ARRAY(0), int64_t guarded_depth, int64_t counter, int64_t step,
    int64_t count, int64_t reverse, int64_t slices, int64_t slices_end) {
  if (JF_HALTED) return;
  if (guarded_depth && !*JF_POINTER(uint8_t, 0)) {
    JF_HALTED = guarded_depth;
    return;
  }
  const int64_t done = JF_SLOT(counter), position = reverse ? count - 1 - done : done;
  JF_SLOT(counter) = done < count - step ? done + step : 0;
  for (int64_t at = slices; at < slices_end; at += 4) {
    JF_SLOT(table[at]) = JF_SLOT(table[at + 1]) + table[at + 2] + position * table[at + 3];
  }
}

JF_KERNEL(1) jf_leave(JF_TABLE, int64_t depth, int64_t counter) {
  if (JF_HALTED == depth) JF_HALTED = 0;
  JF_SLOT(counter) = 0;
}

JF_KERNEL(1) jf_locate(JF_TABLE JF_ARRAY(0), int64_t step, int64_t extent, int64_t width,
    int64_t wraps, int64_t slot, int64_t base, int64_t offset, int64_t stride) {
  if (JF_HALTED) return;
  const int64_t index = *JF_POINTER(int64_t, 0);
  const int64_t position = jf_from_front(index, extent, width, wraps);
  if (position < 0) jf_fail(table, stream, step, index);
  else JF_SLOT(slot) = JF_SLOT(base) + offset + position * stride;
}

/* Counts indices from the front. It is one group, so that the first bad one is the one reported. */
JF_KERNEL(JF_THREADS) jf_check(JF_TABLE JF_ARRAY(0) JF_ARRAY(1), int64_t step, int64_t extent,
    int64_t width, int64_t wraps, int64_t count, int64_t stride) {
  JF_SHARED int64_t first_bad[JF_THREADS];
  const int64_t end = JF_HALTED ? 0 : count;
  int64_t bad = count;
  for (int64_t at = JF_THREAD; at < end; at += JF_THREADS) {
    const int64_t position = jf_from_front(JF_POINTER(int64_t, 0)[at * stride], extent, width, wraps);
    JF_POINTER(int64_t, 1)[at] = position;
    if (position < 0 && at < bad) bad = at;
  }
  first_bad[JF_THREAD] = bad;
  JF_BARRIER;
  if (JF_THREAD != 0) return;
  for (int other = 1; other < JF_THREADS; ++other) {
    if (first_bad[other] < bad) bad = first_bad[other];
  }
  if (bad < count) jf_fail(table, stream, step, JF_POINTER(int64_t, 0)[bad * stride]);
}

/* Gives elements of so many bytes the int64 keys that graph/ordering.hpp defines. `infinity` is that
   float's bits, or 0 for integers. */
JF_KERNEL(JF_THREADS) jf_key(JF_TABLE JF_ARRAY(0) JF_ARRAY(1), int64_t total, int64_t bytes,
    int64_t infinity, int64_t flip) {
  if (JF_HALTED || JF_ELEMENT >= total) return;
  int64_t key = bytes == 4 ? JF_POINTER(int32_t, 0)[JF_ELEMENT] : JF_POINTER(int64_t, 0)[JF_ELEMENT];
  if (infinity) {
    const int64_t size = key & (bytes == 4 ? INT32_MAX : INT64_MAX);
    key = size > infinity ? infinity + 1 : key < 0 ? -size : size;
  }
  JF_POINTER(int64_t, 1)[JF_ELEMENT] = key ^ flip;
}

/* Sorts each run of each row, stably: a key's place is how many come before it. */
JF_KERNEL(JF_THREADS) jf_rank(JF_TABLE JF_ARRAY(0) JF_ARRAY(1), int64_t total, int64_t length,
    int64_t run) {
  if (JF_HALTED || JF_ELEMENT >= total) return;
  const int64_t own = JF_ELEMENT % length, row = JF_ELEMENT - own, first = own - own % run;
  JF_GLOBAL const int64_t *keys = JF_POINTER(int64_t, 0) + row;
  const int64_t key = keys[own], end = first + run < length ? first + run : length;
  int64_t place = first;
  for (int64_t at = first; at < end; ++at) place += at < own ? keys[at] <= key : keys[at] < key;
  JF_POINTER(int64_t, 1)[row + place] = own;
}

/* Merges neighbouring runs: each key searches the other run for how many come before it. */
JF_KERNEL(JF_THREADS) jf_merge(JF_TABLE JF_ARRAY(0) JF_ARRAY(1) JF_ARRAY(2), int64_t total,
    int64_t length, int64_t run) {
  if (JF_HALTED || JF_ELEMENT >= total) return;
  const int64_t own = JF_ELEMENT % length, row = JF_ELEMENT - own, pair = own - own % (2 * run);
  JF_GLOBAL const int64_t *keys = JF_POINTER(int64_t, 0) + row, *order = JF_POINTER(int64_t, 1) + row;
  const int is_left = own < pair + run;
  const int64_t key = keys[order[own]], other = is_left ? pair + run : pair;
  int64_t low = other, high = other + run < length ? other + run : length;
  while (low < high) {
    const int64_t middle = low + (high - low) / 2, found = keys[order[middle]];
    if (is_left ? found < key : found <= key) low = middle + 1;
    else high = middle;
  }
  JF_POINTER(int64_t, 2)[row + pair + (own - pair) % run + (low - other)] = order[own];
}

/* Writes the first positions of each row's order; or with `bytes`, the elements that they name. */
JF_KERNEL(JF_THREADS) jf_pick(JF_TABLE JF_ARRAY(0) JF_ARRAY(1) JF_ARRAY(2), int64_t total,
    int64_t length, int64_t kept, int64_t bytes) {
  if (JF_HALTED || JF_ELEMENT >= total) return;
  const int64_t row = JF_ELEMENT / kept * length;
  const int64_t at = JF_POINTER(int64_t, 1)[row + JF_ELEMENT % kept];
  if (bytes == 4) JF_POINTER(int32_t, 2)[JF_ELEMENT] = JF_POINTER(int32_t, 0)[row + at];
  else JF_POINTER(int64_t, 2)[JF_ELEMENT] = bytes ? JF_POINTER(int64_t, 0)[row + at] : at;
}

/* Gives each stream a copy of the slots, its own private memory, and its own first turn. */
JF_KERNEL(JF_THREADS) jf_fork(JF_TABLE, int64_t streams, int64_t slots, int64_t counter,
    int64_t private_slot, int64_t private_bytes) {
  if (JF_ELEMENT >= streams * slots) return;
  const int64_t own = JF_ELEMENT / slots, slot = JF_ELEMENT % slots;
  JF_SLOT(slots + JF_ELEMENT) =
      slot == counter ? own : JF_SLOT(slot) + (slot == private_slot ? own * private_bytes : 0);
}

/* Fails as the first of so many threads' reports does, if any has a step in it. */
JF_KERNEL(JF_THREADS) jf_collect(JF_TABLE JF_ARRAY(0), int64_t count, int64_t no_failure) {
  JF_SHARED int64_t first_bad[JF_THREADS];
  JF_GLOBAL const int64_t *reports = JF_POINTER(int64_t, 0);
  const int64_t end = JF_HALTED ? 0 : count;
  int64_t bad = count;
  for (int64_t at = JF_THREAD; at < end; at += JF_THREADS) {
    if (reports[2 * at] != no_failure && at < bad) bad = at;
  }
  first_bad[JF_THREAD] = bad;
  JF_BARRIER;
  if (JF_THREAD != 0) return;
  for (int other = 1; other < JF_THREADS; ++other) {
    if (first_bad[other] < bad) bad = first_bad[other];
  }
  if (bad < count) jf_fail(table, stream, reports[2 * bad], reports[2 * bad + 1]);
}

JF_KERNEL(1) jf_join(JF_TABLE, int64_t streams, int64_t slots) {
  for (int64_t own = slots; own <= streams * slots && !JF_HALTED; own += slots) {
    if (JF_SLOT(own) != JF_FAILED) continue;
    jf_fail(table, stream, JF_SLOT(own + JF_FAILED_STEP), JF_SLOT(own + JF_BAD_INDEX));
  }
}
)";

}  // namespace

Source control_source(source::Dialect dialect, int threads) {
  const std::string numbers = text(
      "#define JF_THREADS {}\n#define JF_FAILED ({})\n#define JF_FAILED_STEP {}\n"
      "#define JF_BAD_INDEX {}\n",
      threads, kFailed, +kFailedStepSlot, +kBadIndexSlot);
  return {source::gpu_prelude(dialect) + numbers + kControlKernels,
          {"jf_turn", "jf_leave", "jf_locate", "jf_check", "jf_key", "jf_rank", "jf_merge",
           "jf_pick", "jf_fork", "jf_join", "jf_collect"}};
}

const Module& control_module(Device& device) {
  const Device::Session session(device);
  const Driver::Traits& traits = device.traits();
  if (device.control == nullptr) {
    device.control = new Module(device, control_source(traits.dialect, traits.gpu.group_threads));
  }
  return *device.control;
}

}  // namespace jiffy::gpu
