"""How fast the host feeds a device that does nothing. Needs h5py, GNU time, a build with the tests,
and 3 GiB in TMPDIR."""

import json
import os
import resource
import shutil
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from statistics import median

import h5py
import numpy as np
from measure import (
    ROOT,
    Measurement,
    Program,
    argument_parser,
    cpu_seconds,
    measure,
    print_header,
    print_row,
    run_parts,
    settings,
    spread,
)

HITS = ("hit_pmt", "hit_charge", "hit_time")
ROUNDS = 7
STOPPED = 75


class IdleJob:
    """configs/detector.yaml on generated events, all of which are for training."""

    def __init__(self, program: Program, events: int, hits: int, *flags: str) -> None:
        self.program = program.path
        self.events = events
        self.file = program.scratch / "input.h5"
        self.output = program.scratch / "run"
        self.config = shutil.copy(ROOT / "configs/detector.yaml", program.scratch)
        sizes = (f"--events={events}", f"--min-hits={hits}", f"--max-hits={hits}")
        program("generate", "events", *sizes, *flags, "--overwrite", "-o", self.file)

    def train(self, program: Path, flag: str, status: int = 0, **keys: object) -> Measurement:
        module = f"EDGESTEP_CUDA_MODULE={program.parent / 'tests/libidle_device.so'}"
        keys |= {"data__split": [1, 0, 0], "run__device": "cuda", "run__output": self.output}
        command = ("env", module, program, "train", self.config, flag, *settings(**keys))
        return measure(*command, status=status)

    def epoch(self, threads: int, program: Path | None = None, count: int = 4) -> list[float]:
        """An epoch's seconds and its CPU seconds, which are what `count` more epochs add to one."""
        short, long = (
            self.train(
                program or self.program, "--overwrite", run__threads=threads, train__epochs=n
            )
            for n in (1, 1 + count)
        )
        history = json.loads((self.output / "metrics.json").read_text())["history"]
        seconds = median(epoch["seconds"] for epoch in history[1:])
        return [seconds, (long.cpu_seconds - short.cpu_seconds) / count]

    def first_steps(self, program: Path | None = None, **keys: object) -> list[str]:
        """The seconds of a command that takes one step and saves, at a start and at a resume."""
        keys |= {"run__time_limit": 1e-9, "train__batch_size": 8}
        flags = ("--overwrite", "--resume")
        rounds = [
            [self.train(program or self.program, flag, STOPPED, **keys).seconds for flag in flags]
            for _ in range(ROUNDS)
        ]
        return [spread(seconds) for seconds in zip(*rounds, strict=True)]


def bare_reads(file: Path, passes: int = 8) -> float:
    """The CPU seconds of a pread for each event and dataset, in a random order. Only the kernel's
    time counts, so that Python's does not flatter edgestep."""
    with h5py.File(file) as stored:
        starts = np.append(stored["event_hits_index"], len(stored[HITS[0]]))
        arrays = [(stored[name].id.get_offset(), stored[name].dtype.itemsize) for name in HITS]
    room = memoryview(bytearray(8 * int(np.diff(starts).max())))
    reads = [
        ([room[: (starts[event + 1] - starts[event]) * size]], address + int(starts[event]) * size)
        for event in np.random.default_rng(0).permutation(len(starts) - 1)
        for address, size in arrays
    ]
    with file.open("rb") as opened:
        descriptor = opened.fileno()
        start = resource.getrusage(resource.RUSAGE_SELF).ru_stime
        for buffers, address in reads * passes:
            os.preadv(descriptor, buffers, address)
        return (resource.getrusage(resource.RUSAGE_SELF).ru_stime - start) / passes


def h5py_read(file: Path) -> float:
    with h5py.File(file) as stored:
        return cpu_seconds(lambda: [stored[name][...] for name in HITS])


def print_epochs(
    title: str, job: IdleJob, before: Path | None, peer: Callable[[Path], float] | None
) -> None:
    rounds = [
        [
            *job.epoch(1),
            *job.epoch(2),
            peer(job.file) if peer else np.nan,
            job.epoch(1, before, 1)[0] if before else np.nan,
        ]
        for _ in range(ROUNDS)
    ]
    one, cpu_of_one, two, cpu_of_two, theirs, earlier = np.transpose(rounds)
    print_row(
        title,
        *(f"{job.events / median(seconds):,.0f}" for seconds in (one, two)),
        spread(one / two),
        *(spread(ours / theirs) if peer else "" for ours in (cpu_of_one, cpu_of_two)),
        spread(earlier / one, 1) if before else "",
    )


def epochs(program: Program, arguments: Namespace) -> None:
    print_header(
        *("Events", "Graphs/s on one thread", "On two", "Ratio"),
        *("CPU time over the peer's, on one", "On two", "Speed over the earlier build's, on one"),
    )
    before = arguments.before
    print_epochs("3,500 hits, plain", IdleJob(program, 16_384, 3500), before, bare_reads)
    print_epochs(
        "3,500 hits, gzip", IdleJob(program, 16_384, 3500, "--compress"), before, h5py_read
    )
    print_epochs("10 hits, plain", IdleJob(program, 500_000, 10), before, None)


def first_step(program: Program, arguments: Namespace) -> None:
    print_header("Events", "Hits in each", "Settings", "A start, s", "A resume, s")
    for events, hits in ((10_240, 1200), (102_400, 1200), (10_240, 12_000)):
        job = IdleJob(program, events, hits)
        sizes = (f"{events:,}", f"{hits:,}")
        print_row(*sizes, "The defaults", *job.first_steps())
        if arguments.before:
            print_row(*sizes, "The earlier build", *job.first_steps(arguments.before))
    for threads in (1, 2):
        seconds = job.first_steps(data__standardise="true", run__threads=threads)
        print_row(*sizes, f"`standardise`, `run.threads: {threads}`", *seconds)


if __name__ == "__main__":
    parser = argument_parser(__doc__)
    parser.set_defaults(program=ROOT / "build/dev/edgestep")
    parser.add_argument("--before", type=Path, help="the program of an earlier build with tests")
    run_parts(parser.parse_args(), epochs, first_step)
