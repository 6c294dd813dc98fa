#pragma once

#include <string>

#include "support/process.hpp"

namespace jiffy::test {

/// Messages go through shared memory, and mpirun's own through the loopback interface (though it
/// cannot be kept from listening on the others). Open MPI leaks, and its ranks spin while they wait
/// unless told to yield.
inline Outcome run_on_two_ranks(const Scratch& scratch, const std::string& program,
                                const std::string& arguments) {
  return run_program(
      scratch, "mpirun",
      "-n 2 --host localhost:2 --oversubscribe --bind-to none --allow-run-as-root --timeout 120 "
      "--mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none "
      "--mca osc sm --mca oob_tcp_if_include lo --mca plm isolated --mca mpi_yield_when_idle 1 "
      "--mca odls_base_sigkill_timeout 0 '" +
          program + "' " + arguments + " </dev/null",
      "PMIX_MCA_ptl_tcp_if_include=lo HWLOC_COMPONENTS=-gl,-opencl "
      "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 TMPDIR=.");
}

}  // namespace jiffy::test
