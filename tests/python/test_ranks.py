import subprocess
import sys

import pytest
from conftest import BUILD, communities

MOCK = BUILD / "tests/libmock_mpi_threads.so"
pytestmark = pytest.mark.skipif(not MOCK.exists(), reason="there is no MPI")

TWO_JOBS = """
from edgestep import _core, _jobs

for output in ("first.h5", "second.h5"):
    _jobs.run(
        lambda options: _core.NodeEmbeddings.fit("graph.txt", output, options),
        {"train.epochs": 2, "run.device": "cpu"},
    )
"""


def on_two_ranks(program):
    communities()
    return subprocess.run(
        ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", "2"]
        + ["env", f"LD_PRELOAD={MOCK}", sys.executable, "-B", "-c", program],
        capture_output=True,
        text=True,
        timeout=120,
    )


@pytest.mark.slow
def test_jobs_on_threads_of_their_own_keep_mpis_rules_on_threads():
    done = on_two_ranks(TWO_JOBS)
    assert (done.returncode, done.stderr.count("mock MPI: ended")) == (0, 2), done.stderr


@pytest.mark.slow
def test_an_mpi_that_the_program_started_for_one_thread_is_refused():
    start = (
        "import ctypes\n"
        "ctypes.CDLL(None).MPI_Init_thread(None, None, 1, ctypes.byref(ctypes.c_int()))\n"
    )
    done = on_two_ranks(start + TWO_JOBS)
    assert done.returncode != 0
    assert "ask for MPI_THREAD_SERIALIZED" in done.stderr
