import json
import os
import subprocess
import sys

import fit_support
import pytest

from jiffy import train

# As in tests/train/mpirun.hpp: shared memory, and the loopback interface.
MPIRUN = (
    "mpirun -n 2 --host localhost:2 --oversubscribe --bind-to none --allow-run-as-root "
    "--timeout 120 --mca pml ob1 --mca btl self,vader --mca btl_vader_single_copy_mechanism none "
    "--mca osc sm --mca oob_tcp_if_include lo --mca plm isolated --mca mpi_yield_when_idle 1"
)


def test_without_a_launcher_there_is_one_rank():
    assert (train.rank(), train.world_size(), train.broadcast(b"\xff")) == (0, 1, b"\xff")


@pytest.mark.skipif(sys.platform != "linux", reason="MPI is loaded on Linux alone")
def test_two_ranks_match_one_and_lose_nothing_when_one_fails_or_is_interrupted(tmp_path):
    environment = {
        **os.environ,
        "PMIX_MCA_ptl_tcp_if_include": "lo",
        "HWLOC_COMPONENTS": "-gl,-opencl",
    }
    command = [*MPIRUN.split(), sys.executable, fit_support.__file__, tmp_path]
    subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, check=True)
    first, second = (json.loads((tmp_path / f"{rank}.json").read_text()) for rank in range(2))

    assert first["word"] == second["word"] == "\0rank 0"
    assert first["quiet"] == pytest.approx(fit_support.Run(noisy=False).outcome()[0], rel=1e-4)
    assert first["failure"].startswith("ValueError: rank 1 failed: ")
    assert first["failure"].endswith(second["failure"])
    assert second["failure"] == "LookupError: out of tea"
    assert first["interrupt"] == "stopped after 5"
    assert second["interrupt"] == "Interrupted: fit stopped after step 5"
    assert first["unbroken"] == second["unbroken"] == first["resumed"] == second["resumed"]
