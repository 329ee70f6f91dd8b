"""Reading an edge list, beside pandas. Needs pandas and GNU time."""

import time
from argparse import Namespace
from statistics import median

import numpy as np
import pandas as pd
from measure import Program, argument_parser, print_header, print_row, run_parts, settings, spread

ROUNDS = 5


def reading(program: Program, _: Namespace) -> None:
    """edgestep also numbers the ids, sorts the edges and joins duplicates."""
    print_header(
        "Edges",
        "Ids",
        "edgestep, s",
        "On one thread, s",
        "Peak MiB",
        f"pandas {pd.__version__}, s",
        "Ratio",
    )
    file = program.scratch / "edges.csv"
    for edges, prefix in ((10**6, ""), (10**7, ""), (10**7, "user_")):
        ends = np.random.default_rng(0).integers(edges // 10, size=(edges, 2))
        with file.open("w") as text:
            text.write("source,target\n")
            for block in np.array_split(ends, 100):
                text.writelines(f"{prefix}{u},{prefix}{v}\n" for u, v in block.tolist())

        ours, alone, theirs = [], [], []
        for _round in range(ROUNDS):
            read = ("walk", str(file), "--dry-run", f"--output={program.scratch}/unused")
            ours.append(program(*read))
            alone.append(program(*read, *settings(run__threads=1)).seconds)
            start = time.perf_counter()
            pd.read_csv(file)
            theirs.append(time.perf_counter() - start)
        seconds = [run.seconds for run in ours]
        print_row(
            *(f"{edges:,}", "text" if prefix else "numbers", spread(seconds), spread(alone)),
            *(
                f"{ours[0].peak_mib:.0f}",
                spread(theirs),
                f"{median(theirs) / median(seconds):.2f}×",
            ),
        )


if __name__ == "__main__":
    run_parts(argument_parser(__doc__).parse_args(), reading)
