"""Regression, parts and the published ParticleNet, beside PyTorch. Needs it, h5py and pyarrow."""

import json
import time
from argparse import Namespace
from pathlib import Path

import h5py
import numpy as np
import pyarrow.parquet
import torch
from measure import Program, argument_parser, print_header, print_row, run_parts, settings, spread
from torch import Tensor, nn
from torch.nn import functional

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
SEEDS = range(5)


def train(program: Program, config: str, **keys: object) -> dict[str, float]:
    run = program.scratch / "run"
    options = settings(run__output=run, run__threads=1, run__device="cpu", **keys)
    seconds = program("train", CONFIGS / config, "--overwrite", *options).cpu_seconds
    return dict(json.loads((run / "metrics.json").read_text()), cpu_seconds=seconds)


def every_nth(program: Program, graphs: int, step: int) -> Path:
    """A split that tests on the graphs 0, step, 2 × step and so on."""
    file, numbers = program.scratch / "split.npz", np.arange(graphs)
    np.savez(file, train_idxs=numbers[numbers % step > 0], test_idxs=numbers[::step])
    return file


def molecules(program: Program, given: Namespace) -> None:
    keys = {"data__files": given.data / "tasks/qm7.h5", "data__split": every_nth(program, 7101, 5)}
    runs = [train(program, "molecules.yaml", train__seed=seed, **keys) for seed in SEEDS]
    print_header("QM7", "MAE, kcal/mol", "CPU s")
    print_row(
        "edgestep", *(spread([run[key] for run in runs]) for key in ("test_mae", "cpu_seconds"))
    )


def neighbours(points: Tensor, k: int) -> Tensor:
    distances = torch.cdist(points, points, compute_mode="donot_use_mm_for_euclid_dist")
    return distances.fill_diagonal_(np.inf).topk(min(k, len(points) - 1), largest=False).indices


def edge_rows(x: Tensor, near: Tensor) -> Tensor:
    centres = x[:, None].expand(-1, near.shape[1], -1)
    return torch.cat([centres, x[near] - centres], 2)


class PartsNetwork(nn.Module):
    """The network of parts.yaml."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(*shape) for shape in [(12, 32), (64, 32), (64, 64)])
        self.head = nn.Sequential(nn.Linear(256, 64), nn.ReLU(), nn.Linear(64, 2))

    def forward(self, x: Tensor, near: Tensor) -> Tensor:
        outputs = [x := layer(edge_rows(x, near)).relu().max(1).values for layer in self.layers]
        x = torch.cat(outputs, 1)
        return self.head(torch.cat([x, x.max(0).values.expand_as(x)], 1))


def parts_in_pytorch(file: Path, seed: int) -> dict[str, float]:
    with h5py.File(file) as caps:
        starts = caps["offsets"][1:-1]
        positions, normals, parts = (
            np.split(caps[name][...], starts) for name in ("position", "normal", "part")
        )
    rows = [
        torch.tensor(np.c_[p - p.mean(0), n], dtype=torch.float32)
        for p, n in zip(positions, normals, strict=True)
    ]
    labels = [torch.tensor(part - 6, dtype=torch.long) for part in parts]
    near = [neighbours(x[:, :3], 16) for x in rows]
    training = np.flatnonzero(np.arange(len(rows)) % 4)
    deviation, mean = torch.std_mean(torch.cat([rows[i] for i in training]), 0)

    torch.manual_seed(seed)
    network, start = PartsNetwork(), time.process_time()
    optimiser = torch.optim.Adam(network.parameters(), 0.002)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, 40)

    def run(caps: np.ndarray) -> tuple[Tensor, Tensor]:
        logits = [network((rows[i] - mean) / deviation, near[i]) for i in caps]
        return torch.cat(logits), torch.cat([labels[i] for i in caps])

    for _ in range(40):
        for batch in training[torch.randperm(len(training))].reshape(-1, 2):
            optimiser.zero_grad()
            functional.cross_entropy(*run(batch)).backward()
            optimiser.step()
        schedule.step()
    logits, truth = run(np.arange(0, len(rows), 4))
    found = logits.argmax(1)
    ious = [
        ((found == c) & (truth == c)).sum() / ((found == c) | (truth == c)).sum() for c in (0, 1)
    ]
    return {
        "test_accuracy": float((found == truth).float().mean()),
        "test_mean_iou": float(np.mean(ious)),
        "cpu_seconds": time.process_time() - start,
        "largest_class": float((truth == 0).float().mean()),
    }


def parts(program: Program, given: Namespace) -> None:
    file = given.data / "tasks/cap_parts.h5"
    keys = {"data__files": file, "data__split": every_nth(program, 16, 4)}
    ours = [train(program, "parts.yaml", train__seed=seed, **keys) for seed in SEEDS]
    theirs = [parts_in_pytorch(file, seed) for seed in SEEDS]
    print_header("Caps", "Accuracy, %", "Mean IoU, %", "CPU s")
    for name, runs in {"edgestep": ours, "PyTorch": theirs}.items():
        shares = (
            spread([100 * run[key] for run in runs], 1)
            for key in ("test_accuracy", "test_mean_iou")
        )
        print_row(name, *shares, spread([run["cpu_seconds"] for run in runs], 1))
    print_row("The largest class", f"{100 * theirs[0]['largest_class']:.1f}", "", "")


def jets(program: Program, given: Namespace) -> None:
    table = pyarrow.parquet.read_table(given.data / "physics/JetClassII_example.parquet")
    rows = [
        {name: np.array(value, float) for name, value in row.items()} for row in table.to_pylist()
    ]
    file, published = program.scratch / "jets.h5", given.data / "physics/particle_net_kin.npz"
    with h5py.File(file, "w") as stored:
        stored.update({name: np.hstack([row[name] for row in rows]) for name in rows[0]})
        stored["offsets"] = np.cumsum([0] + [len(row["part_px"]) for row in rows])
        stored["label"] = np.zeros(len(rows), int)  # The file's own labels are of other classes.
    train(program, "jet_class.yaml", data__files=file, model__weights__file=published)
    golden = json.loads((given.data.parent / "golden/particle_net_weaver.json").read_text())
    expected = np.array(golden["probabilities"])
    with h5py.File(program.scratch / "run/predictions.h5") as predictions:
        print_header("Jets", "The largest difference of a probability")
        print_row(len(rows), f"{np.abs(predictions['probabilities'] - expected).max():.1e}")


if __name__ == "__main__":
    torch.set_num_threads(1)
    run_parts(argument_parser(__doc__).parse_args(), molecules, parts, jets)
