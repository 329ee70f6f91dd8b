"""Times every command, and every call of Python and C++, on a small and a large input.

Each runs on two threads, in turns with a peer or with the least that its job needs of the machine.
The inputs are unlike those that anything was tuned on. Needs a build with the tests.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from call import THREADS, Bench, Call, Seconds
from measure import ROOT, argument_parser, print_header, print_row

MOST_ROUNDS = 7
SECONDS_PER_CALL = 1.5  # No further round starts after this long.


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    result = work()
    return result.value if isinstance(result, Seconds) else time.perf_counter() - start


def milliseconds(value: float) -> str:
    return f"{1e3 * value:,.0f}" if value >= 0.01 else f"{1e3 * value:.2g}"


def compare(call: Call) -> list[str]:
    """The median times, and their ratio."""
    start = time.perf_counter()
    ours: list[float] = []
    theirs: list[float] = []
    while len(ours) < MOST_ROUNDS and time.perf_counter() - start < SECONDS_PER_CALL:
        ours.append(seconds(call.ours))
        theirs += [seconds(call.theirs)] if call.theirs else []
    if not theirs:
        return [milliseconds(median(ours)), ""]
    both = f"{milliseconds(median(ours))} / {milliseconds(median(theirs))}"
    return [both, f"{median(theirs) / median(ours):.2f}"]


def print_table(
    title: str, calls: Callable[[Bench], Iterator[Call]], benches: list[Bench], pattern: str
) -> None:
    rows: dict[tuple[str, str], list[str]] = {}
    for bench in benches:
        for call in calls(bench):
            if re.search(pattern, call.title):
                cells = compare(call)
                print(call.title, *cells, file=sys.stderr)
                rows.setdefault((call.title, call.beside), []).extend(cells)
            elif call.makes and not call.makes.exists():
                call.ours()
    sizes = ["Large, ms" if bench.is_large else "Small, ms" for bench in benches]
    print_header(title, "Beside", *(cell for size in sizes for cell in (size, "Speed")))
    for names, cells in rows.items():
        print_row(*names, *cells)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.set_defaults(program=ROOT / "build/dev/edgestep")
    parser.add_argument("--match", default="", help="a pattern for the calls' titles")
    parser.add_argument("--sizes", nargs="+", default=["small", "large"])
    parser.add_argument("--keep", type=Path, help="a folder that keeps the inputs between runs")
    arguments = parser.parse_args()
    build = arguments.program.parent
    subprocess.run(["cmake", "--build", build, "-t", "time_calls"], stdout=sys.stderr, check=True)

    # The libraries read these when they are imported.
    for name in ("OMP_NUM", "OPENBLAS_NUM", "POLARS_MAX", "NUMBA_NUM"):
        os.environ[f"{name}_THREADS"] = str(THREADS)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:THREADS])
    sys.path.insert(0, str(build / "python"))
    import calls_of_embeddings
    import calls_of_networks

    with tempfile.TemporaryDirectory() as scratch:
        benches = [
            Bench(arguments.program, Path(arguments.keep or scratch, size), size == "large")
            for size in arguments.sizes
        ]
        for bench in benches:
            bench.folder.mkdir(parents=True, exist_ok=True)
        for title, calls in (calls_of_embeddings.PARTS | calls_of_networks.PARTS).items():
            if not arguments.only or calls.__name__ in arguments.only:
                print_table(title, calls, benches, arguments.match)


if __name__ == "__main__":
    main()
