#include "train/mpi.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>

#include "base/os.hpp"
#include "jiffy/base/error.hpp"

namespace jiffy::train {
namespace {

/// MPI counts in `int`, so longer messages go in pieces.
constexpr std::size_t kMaxMessageBytes = std::size_t{1} << 30;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

[[noreturn]] void fail_to_join(std::string_view cause) {
  throw Error(fmt::format(
      "a launcher started this process, but {}; install Open MPI (Debian's openmpi-bin) and use "
      "its mpirun, or name its library in JIFFY_MPI_LIBRARY, or run without a launcher",
      cause));
}

void load_library() {
  const std::string_view chosen = variable("JIFFY_MPI_LIBRARY");
  const std::string name = chosen.empty() ? os::library_file("mpi", 40) : std::string(chosen);
  // Its plug-ins look for its symbols in the global scope.
  if (dlopen(name.c_str(), RTLD_NOW | RTLD_GLOBAL) == nullptr) {
    fail_to_join(fmt::format("MPI cannot be loaded ({})", dlerror()));
  }
}

/// From the global scope, because a program that links MPI has its own copies of the handles.
template <class T = void>
T* symbol(const char* name) {
  void* address = dlsym(RTLD_DEFAULT, name);
  if (address == nullptr) {
    fail_to_join(fmt::format("the library is not Open MPI: it lacks {}", name));
  }
  return reinterpret_cast<T*>(address);
}

void check_status(const char* call, int status) {
  if (status != open_mpi::kSuccess) {
    throw Error(fmt::format("{} failed with code {}", call, status));
  }
}

bool ask(const char* call, open_mpi::AskProcess* function) {
  int answer = 0;
  check_status(call, function(&answer));
  return answer != 0;
}

}  // namespace

bool is_launched() {
  const std::string_view size = variable("OMPI_COMM_WORLD_SIZE");
  if (!size.empty()) return size != "1";
  // Open MPI can also join Slurm's `srun --mpi=pmix`.
  if (!variable("PMIX_RANK").empty()) return variable("SLURM_STEP_NUM_TASKS") != "1";
  for (const char* name : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string_view other = variable(name);
    if (other.empty() || other == "1") continue;
    fail_to_join(fmt::format("it is not Open MPI's ({} is {})", name, other));
  }
  return false;
}

Mpi::Mpi() {
  using open_mpi::AskCommunicator;
  using open_mpi::AskProcess;
  load_library();
  world_ = symbol(open_mpi::kWorld);
  byte_ = symbol(open_mpi::kByte);
  int_ = symbol(open_mpi::kInt);
  float_ = symbol(open_mpi::kFloat);
  double_ = symbol(open_mpi::kDouble);
  sum_ = symbol(open_mpi::kSum);
  max_ = symbol(open_mpi::kMax);
  allreduce_ = symbol<open_mpi::Allreduce>("MPI_Allreduce");
  bcast_ = symbol<open_mpi::Bcast>("MPI_Bcast");
  finalized_ = symbol<AskProcess>("MPI_Finalized");
  finalize_ = symbol<open_mpi::Finalize>("MPI_Finalize");

  if (!is_running()) throw Error("the program has already called MPI_Finalize; train before that");
  started_here_ = !ask("MPI_Initialized", symbol<AskProcess>("MPI_Initialized"));
  if (started_here_) {
    int provided = 0;
    const auto start = symbol<open_mpi::InitThread>("MPI_Init_thread");
    check_status("MPI_Init_thread",
                 start(nullptr, nullptr, open_mpi::kThreadSerialized, &provided));
  }
  check_status("MPI_Comm_rank", symbol<AskCommunicator>("MPI_Comm_rank")(world_, &rank_));
  check_status("MPI_Comm_size", symbol<AskCommunicator>("MPI_Comm_size")(world_, &size_));

  // A library that cannot reach its launcher makes each process a world of its own.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    const std::string_view launched = variable(name);
    if (size_ > 1 || launched.empty() || launched == "1") continue;
    fail_to_join(fmt::format("MPI finds only one of its {} ranks", launched));
  }
}

bool Mpi::is_running() const { return !ask("MPI_Finalized", finalized_); }

void Mpi::finalize() const {
  if (started_here_) check_status("MPI_Finalize", finalize_());
}

void Mpi::reduce(void* values, std::size_t count, open_mpi::Handle type,
                 open_mpi::Handle operation) const {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how MPI_IN_PLACE is defined.
  const auto* in_place = reinterpret_cast<const void*>(open_mpi::kInPlace);
  check_status("MPI_Allreduce",
               allreduce_(in_place, values, static_cast<int>(count), type, operation, world_));
}

void Mpi::sum(std::span<std::byte> values, DType dtype) const {
  for (std::size_t done = 0; done < values.size(); done += kMaxMessageBytes) {
    const std::size_t bytes = std::min(values.size() - done, kMaxMessageBytes);
    reduce(&values[done], bytes / size_of(dtype), dtype == float64 ? double_ : float_, sum_);
  }
}

void Mpi::maximum(std::span<int> values) const { reduce(values.data(), values.size(), int_, max_); }

void Mpi::broadcast(std::span<std::byte> bytes, int root) const {
  for (std::size_t done = 0; done < bytes.size(); done += kMaxMessageBytes) {
    const auto count = static_cast<int>(std::min(bytes.size() - done, kMaxMessageBytes));
    check_status("MPI_Bcast", bcast_(&bytes[done], count, byte_, root, world_));
  }
}

}  // namespace jiffy::train
