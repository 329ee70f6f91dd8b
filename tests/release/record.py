"""Records what a release writes and the names that it offers: record.py BUILD_FOLDER OUTPUT_FOLDER

Run it once for each release, with that release's own build. tests/python/test_release.py holds all
later code to the result.
"""

import inspect
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import yaml

# The records hold absolute paths, so the runs take place in a folder with a neutral name.
WORK = Path("/tmp/edgestep-release")

EVENTS = {"files": "events.h5", "offsets": "starts", "labels": "labels"}
# Each run's configuration, and the number of steps after which its twin is stopped.
RUNS = {
    "holdout": (
        {
            "data": {"edges": "graph.txt"},
            "model": {"kind": "watch_your_step", "dimension": 8},
            "train": {"epochs": 4},
            "evaluate": {
                "links": {"holdout": 0.2},
                "recall_at": 5,
                "labels": "labels.txt",
                "folds": 3,
            },
        },
        3,
    ),
    "points": (
        {
            "data": {"points": {"file": "sensors.npz", "dataset": "position"}, "directed": True},
            "graph": {"k": 3},
            "model": {"kind": "watch_your_step", "dimension": 4},
            "train": {"epochs": 3},
        },
        2,
    ),
    "folds": (
        {
            "data": EVENTS | {"features": ["charge", "time"], "standardise": True},
            "graph": {"k": 3},
            "model": {"kind": "edge_conv", "widths": [4]},
            "train": {"epochs": 2, "batch_size": 5},
            "evaluate": {"folds": 2},
        },
        8,
    ),
    "batch_norm": (
        {
            "data": EVENTS
            | {
                "features": [
                    {"file": "sensors.npz", "dataset": "position", "rows": "sensor", "scale": 0.1},
                    {"dataset": "time", "centre": True, "scale": 0.02, "shift": 1},
                    {"dataset": "kind", "one_hot": True},
                ]
            },
            "graph": {"k": 3, "coordinates": [0, 1, 2]},
            "model": {"kind": "edge_conv", "widths": [[4]], "bias": False, "batch_norm": True},
            "train": {
                "epochs": 2,
                "batch_size": 6,
                "augment": {
                    "subset": 0.8,
                    "rotate": 1,
                    "scale": [0.9, 1.1],
                    "shift": 0.1,
                    "jitter": 0.05,
                },
            },
        },
        2,
    ),
    # Its features are wide enough for the shuffle to go by windows of chunks.
    "chunks": (
        {
            "data": {
                "files": "chunks.h5",
                "offsets": "starts",
                "labels": "labels",
                "features": [{"dataset": "table", "rows": "row"}],
                "split": [1, 0, 0],
            },
            "graph": {"k": 2, "coordinates": [0, 1]},
            "model": {"kind": "edge_conv", "widths": [1]},
            "train": {"epochs": 1, "batch_size": 20},
        },
        4,
    ),
}


def run(*arguments, status=0):
    done = subprocess.run(
        [BUILD / "edgestep", *arguments], cwd=WORK, capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    return done.stdout


def write_data():
    run("generate", "communities", "-o", "graph.txt", "--labels", "labels.txt",
        "--nodes", "40", "--edges", "160", "--communities", "2")  # fmt: skip
    random = np.random.default_rng(0)
    np.savez(WORK / "sensors.npz", position=random.normal(scale=10, size=(30, 3)))
    sizes = random.integers(6, 12, size=24)
    with h5py.File(WORK / "events.h5", "w") as file:
        file["starts"] = np.cumsum(sizes) - sizes
        file["labels"] = np.arange(24) % 3
        file["sensor"] = np.concatenate([random.permutation(30)[:size] for size in sizes])
        file["kind"] = random.choice([2, 5], size=sizes.sum()).astype("u1")
        file["time"] = random.normal(1000, 50, size=sizes.sum())
        file["charge"] = random.gamma(2, size=sizes.sum()).astype("f4")
    with h5py.File(WORK / "chunks.h5", "w") as file:
        file["starts"] = np.arange(0, 12000, 40, dtype="u2")
        file["labels"] = np.arange(300, dtype="u2") // 150
        file["table"] = random.integers(-2, 3, size=(8, 250), dtype="i1")
        rows = random.integers(8, size=12000, dtype="u1")
        file.create_dataset("row", data=rows, chunks=(1024,), compression="gzip")


def write_runs():
    for name, (config, steps) in RUNS.items():
        config = config | {"run": {"output": f"{name}/stopped", "device": "cpu"}}
        (WORK / f"{name}.yaml").write_text(yaml.safe_dump(config))
        for _ in range(steps):
            run("train", f"{name}.yaml", "--resume", "--set=run.time_limit=1e-9", status=75)
        run("train", f"{name}.yaml", f"--set=run.output={name}/finished")
        if "files" in config["data"]:
            model, graphs = f"{name}/finished/model.h5", config["data"]["files"]
            run("classify", model, graphs, "-o", f"{name}/answers.csv")
        else:
            run("recommend", f"{name}/finished/embeddings.h5", "--all", "--top", "2",
                "-o", f"{name}/answers.csv")  # fmt: skip
    for pattern in ("*/*/report.html", "*/*/.edgestep-lock", "*/finished/checkpoint.h5"):
        for file in WORK.glob(pattern):
            file.unlink()
    for folder in WORK.glob("*/*/tensorboard"):
        shutil.rmtree(folder)


def command_names(program, *words):
    """The flags and the keys of a command and of those under it, from their help."""
    text = subprocess.check_output([program, *words, "--help"], text=True)
    flags = re.findall(r"^  (-[-\w,]+)", text, re.MULTILINE)
    names = {
        " ".join(["edgestep", *words]): {
            "flags": sorted(",".join(flags).split(",")),
            "keys": sorted(set(re.findall(r"^  ([\w.\[\]]+): ", text, re.MULTILINE))),
        }
    }
    for word in re.findall(r"^  (\w+)  ", text.partition("Subcommands:")[2], re.MULTILINE):
        names |= command_names(program, *words, word)
    return names


def python_names(package):
    """Each public name, with its parameters if it is a function."""

    def parameters(function):
        listed = inspect.signature(function).parameters.values()
        return [
            str(each.replace(annotation=each.empty)) + f" ({each.kind.name})" for each in listed
        ]

    names = {}
    for name in package.__all__:
        thing = getattr(package, name)
        names[name] = parameters(thing) if inspect.isfunction(thing) else []
        bases = [base for base in getattr(thing, "__mro__", []) if "edgestep" in base.__module__]
        for member in {member for base in bases for member in vars(base)}:
            if member == "__init__" or not member.startswith("_"):
                found = getattr(thing, member)
                names[f"{name}.{member}"] = parameters(found) if inspect.isfunction(found) else []
    return names


if __name__ == "__main__":
    BUILD = Path(sys.argv[1]).resolve()
    sys.path.insert(0, str(BUILD / "python"))
    import edgestep

    WORK.mkdir()
    write_data()
    write_runs()
    names = {"commands": command_names(BUILD / "edgestep"), "python": python_names(edgestep)}
    (WORK / "names.json").write_text(json.dumps(names, indent=1, sort_keys=True) + "\n")
    shutil.move(WORK, sys.argv[2])
