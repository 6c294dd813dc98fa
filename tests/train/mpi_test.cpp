// What we assume of Open MPI's binary interface, against its header. Nothing here links to it.

#include "train/mpi.hpp"

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <type_traits>

#if __has_include(<openmpi/mpi.h>)
#define OMPI_SKIP_MPICXX
#include <openmpi/mpi.h>

#define JIFFY_TEXT_OF(...) #__VA_ARGS__
#define JIFFY_EXPANSION_OF(macro) JIFFY_TEXT_OF(macro)

namespace jiffy::test {
namespace {

namespace open_mpi = train::open_mpi;

/// A function's type, with each pointer to a struct as a `Handle`.
template <class... Parameters>
auto with_handles(int (* /*function*/)(Parameters...))
    -> int (*)(std::conditional_t<std::is_class_v<std::remove_pointer_t<Parameters>>,
                                  open_mpi::Handle, Parameters>...);

template <class Theirs, class Ours>
constexpr bool is_declared_as = std::is_same_v<decltype(with_handles(Theirs())), Ours*>;

static_assert(is_declared_as<decltype(&MPI_Init_thread), open_mpi::InitThread>);
static_assert(is_declared_as<decltype(&MPI_Initialized), open_mpi::AskProcess>);
static_assert(is_declared_as<decltype(&MPI_Finalize), open_mpi::Finalize>);
static_assert(is_declared_as<decltype(&MPI_Finalized), open_mpi::AskProcess>);
static_assert(is_declared_as<decltype(&MPI_Comm_rank), open_mpi::AskCommunicator>);
static_assert(is_declared_as<decltype(&MPI_Comm_size), open_mpi::AskCommunicator>);
static_assert(is_declared_as<decltype(&MPI_Allreduce), open_mpi::Allreduce>);
static_assert(is_declared_as<decltype(&MPI_Bcast), open_mpi::Bcast>);

auto is_address_of(const std::string& symbol) { return testing::HasSubstr("&(" + symbol + ")"); }

TEST(OpenMpi, ConstantsAndHandlesAreThoseOfItsHeader) {
  EXPECT_EQ(MPI_SUCCESS, open_mpi::kSuccess);
  EXPECT_EQ(MPI_THREAD_SERIALIZED, open_mpi::kThreadSerialized);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(MPI_IN_PLACE), open_mpi::kInPlace);
  EXPECT_THAT(JIFFY_EXPANSION_OF(MPI_COMM_WORLD), is_address_of(open_mpi::kWorld));
  EXPECT_THAT(JIFFY_EXPANSION_OF(MPI_BYTE), is_address_of(open_mpi::kByte));
  EXPECT_THAT(JIFFY_EXPANSION_OF(MPI_INT), is_address_of(open_mpi::kInt));
  EXPECT_THAT(JIFFY_EXPANSION_OF(MPI_FLOAT), is_address_of(open_mpi::kFloat));
  EXPECT_THAT(JIFFY_EXPANSION_OF(MPI_DOUBLE), is_address_of(open_mpi::kDouble));
  EXPECT_THAT(JIFFY_EXPANSION_OF(MPI_SUM), is_address_of(open_mpi::kSum));
  EXPECT_THAT(JIFFY_EXPANSION_OF(MPI_MAX), is_address_of(open_mpi::kMax));
}

}  // namespace
}  // namespace jiffy::test

#else

TEST(OpenMpi, ConstantsAndHandlesAreThoseOfItsHeader) {
  FAIL() << "Open MPI's header is not installed (Debian's libopenmpi-dev)";
}

#endif
