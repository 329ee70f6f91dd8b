"""The detector's epoch on one thread, beside another build's. Needs only GNU time."""

import json
import shutil
import tempfile
from pathlib import Path

from measure import ROOT, argument_parser, measure, print_header, print_row, settings, spread

ONE_EPOCH = settings(data__split=[1, 0, 0], train__epochs=1, run__threads=1, run__device="cpu")


def time_epoch(program: Path, config: Path) -> tuple[float, float]:
    """The seconds of the epoch, and the CPU seconds of the whole command."""
    output = config.parent / "run"
    shutil.rmtree(output, ignore_errors=True)
    run = measure(program, "train", config, *ONE_EPOCH, *settings(run__output=output))
    history = json.loads((output / "metrics.json").read_text())["history"]
    return history[0]["seconds"], run.cpu_seconds


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--earlier", type=Path, required=True, help="the other build's program")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--events", type=int, default=512)
    arguments = parser.parse_args()
    programs = (arguments.program, arguments.earlier)
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(shutil.copy(ROOT / "configs/detector.yaml", scratch))
        events = ("generate", "events", f"--events={arguments.events}")
        measure(arguments.earlier, *events, "-o", Path(scratch, "input.h5"))
        # The builds take turns at going first, so that a drift in the machine's speed favours none.
        rounds = [
            {side: time_epoch(programs[side], config) for side in (turn % 2, 1 - turn % 2)}
            for turn in range(arguments.rounds)
        ]
    print_header(f"{arguments.events} events", "This build", "The earlier one", "Ratio")
    for figure, title in enumerate(("The epoch, s", "The whole command, CPU s")):
        pairs = [(times[0][figure], times[1][figure]) for times in rounds]
        print_row(
            title,
            spread(ours for ours, _ in pairs),
            spread(theirs for _, theirs in pairs),
            spread(theirs / ours for ours, theirs in pairs),
        )


if __name__ == "__main__":
    main()
