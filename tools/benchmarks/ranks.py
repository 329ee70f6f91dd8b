"""Two single-threaded ranks, and two threads, beside one. Needs Open MPI and GNU time."""

import json
import shutil
import tempfile
from pathlib import Path
from statistics import median

from measure import ROOT, argument_parser, measure, print_header, print_row, settings, spread

ROUNDS = 7


def compare(program: Path, title: str, config: Path) -> None:
    def train(device: str, threads: int = 1) -> tuple[float, float]:
        """The median seconds of an epoch, since the first also pays for fresh memory, and the
        MiB in collectives."""
        output = config.parent / "run"
        options = settings(run__device=device, run__threads=threads, run__output=output)
        measure(program, "train", config, "--overwrite", *options)
        metrics = json.loads((config.parent / "run/metrics.json").read_text())
        seconds = median(epoch["seconds"] for epoch in metrics["history"])
        return seconds, metrics["time"].get("collective_bytes", 0) / 2**20

    def tables(device: str) -> str:
        options = settings(run__device=device, run__output=config.parent / "run")
        plan = measure(program, "train", config, "--dry-run", *options).output
        return plan.partition("embeddings ")[2].partition(",")[0] or "-"

    devices = ("cpu", "[cpu, cpu]")
    rounds = [[*map(train, devices), train("cpu", 2)] for _ in range(ROUNDS)]
    print_row(
        *(title, f"{median(runs[0][0] for runs in rounds):.2f}"),
        *(spread(runs[0][0] / runs[i][0] for runs in rounds) for i in (1, 2)),
        *(f"{rounds[0][1][1]:,.0f}", *map(tables, devices)),
    )


def main() -> None:
    program = argument_parser(__doc__).parse_args().program
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        measure(program, "generate", "events", "--events=128", "-o", folder / "input.h5")
        measure(program, "generate", "communities", "--nodes=200000", "-o", folder / "graph.h5")
        detector = Path(shutil.copy(ROOT / "configs/detector.yaml", folder))
        detector.write_text(detector.read_text().replace("epochs: 10", "epochs: 3"))
        embed = folder / "embed.yaml"
        embed.write_text(
            "data: {edges: graph.h5}\nmodel: {kind: watch_your_step}\ntrain: {epochs: 6}\n"
        )

        print_header(
            *("Model", "An epoch on one thread, s", "Two ranks", "Two threads", "Collectives, MiB"),
            *("Tables of one", "Tables of each of two"),
        )
        compare(program, "EdgeConv, 3 epochs of 90 events", detector)
        compare(program, "Watch Your Step, 6 epochs of 200,000 nodes", embed)
        lean = "epochs: 8, optimiser: row_rms, walks: 2, negatives: 12"
        embed.write_text(embed.read_text().replace("epochs: 6", lean))
        compare(program, "8 epochs of them, with a large graph's settings", embed)


if __name__ == "__main__":
    main()
