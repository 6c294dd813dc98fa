// A caller posts a job and starts on its turns at once. Workers join in if they arrive in time, so
// the caller never waits for a thread that has not been given a CPU. Between jobs a worker spins
// for a moment, since the next step of a training loop is near, and then sleeps.

#include "runtime/pool.hpp"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <csignal>
#include <exception>
#include <mutex>
#include <new>
#include <thread>

namespace jiffy::runtime {
namespace {

/// Spins until the condition holds, and returns whether it did so soon.
template <class Condition>
bool spin_until(Condition holds) {
  constexpr std::chrono::microseconds kPatience(200);
  const auto start = std::chrono::steady_clock::now();
  while (!holds()) {
    if (std::chrono::steady_clock::now() - start > kPatience) return false;
  }
  return true;
}

class PoolJob {
 public:
  PoolJob(std::int64_t count, const std::function<void(std::int64_t)>& work)
      : count_(count), work_(work), failed_turn_(count) {}

  /// Turns are claimed in order, so every one before a failure has been begun.
  void take_turns() {
    for (std::int64_t turn = next_++; turn < count_; turn = next_++) {
      try {
        work_(turn);
      } catch (...) {
        next_ = count_;
        const std::lock_guard lock(mutex_);
        if (turn > failed_turn_) continue;
        failed_turn_ = turn;
        failure_ = std::current_exception();
      }
    }
  }

  void throw_any_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::int64_t count_;
  const std::function<void(std::int64_t)>& work_;
  std::atomic<std::int64_t> next_ = 0;
  std::mutex mutex_;
  std::int64_t failed_turn_;
  std::exception_ptr failure_;
};

/// Never destroyed, and its workers never end.
class Pool {
 public:
  void run(PoolJob& job, int helpers, const std::function<void()>& while_waiting) {
    if (is_taken_.exchange(true)) {
      job.take_turns();
      return;
    }
    grow_to(helpers);
    helpers_ = helpers;
    job_ = &job;
    ++posted_;
    posted_.notify_all();
    job.take_turns();
    job_ = nullptr;
    if (!spin_until([&] { return working_ == 0; })) {
      for (int left = working_; left != 0; left = working_) {
        if (while_waiting) {
          std::this_thread::sleep_for(std::chrono::microseconds(50));
          while_waiting();
        } else {
          working_.wait(left);
        }
      }
    }
    is_taken_ = false;
  }

  int size() const { return size_; }

 private:
  /// Signals are left to the program's own threads. If the system refuses a thread, there are
  /// fewer.
  void grow_to(int size) {
    if (size_ >= size) return;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      for (; size_ < size; ++size_)
        std::thread(&Pool::serve, this, size_.load(), posted_.load()).detach();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  [[noreturn]] void serve(int number, int seen) {
    for (;;) {
      // One that the last job left out would keep a CPU busy that its program may not use.
      if (number >= helpers_ || !spin_until([&] { return posted_ != seen; })) posted_.wait(seen);
      seen = posted_;
      // The caller withdraws its job and then waits for this count, so a job seen here is alive.
      ++working_;
      if (PoolJob* job = job_; job != nullptr && number < helpers_) job->take_turns();
      if (--working_ == 0) working_.notify_one();
    }
  }

  std::atomic<bool> is_taken_ = false;
  std::atomic<int> size_ = 0;
  std::atomic<int> helpers_ = 0;
  std::atomic<PoolJob*> job_ = nullptr;
  /// These two are ints, which the system can wait on directly. Their arithmetic wraps.
  std::atomic<int> posted_ = 0;
  std::atomic<int> working_ = 0;
};

Pool& the_pool() {
  static constinit Pool pool;
  // A forked child has none of the workers.
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { new (&pool) Pool; });
  return pool;
}

}  // namespace

void parallel_for(int threads, std::int64_t count, const std::function<void(std::int64_t)>& work,
                  const std::function<void()>& while_waiting) {
  PoolJob job(count, work);
  const auto helpers = static_cast<int>(std::min<std::int64_t>(threads, count) - 1);
  if (helpers > 0) {
    the_pool().run(job, helpers, while_waiting);
  } else {
    job.take_turns();
  }
  job.throw_any_failure();
}

int pool_size() { return the_pool().size(); }

}  // namespace jiffy::runtime
