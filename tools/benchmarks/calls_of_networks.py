"""The calls that train a network and apply it, for calls.py.

The set has 100 or 10,000 point clouds, of 20 to 140 points with 5 features. Their class decides
along which axis they stretch. edgestep chooses the network.
"""

import pickle
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import edgestep
import h5py
import numpy as np
import onnxruntime
import polars as pl
from call import THREADS, WRITE, Bench, Call
from scipy.spatial import KDTree

RUNTIME = "ONNX Runtime"
FORWARD = "ONNX Runtime's forward pass alone"
CONFIG = """
data: {files: clouds.h5, offsets: offsets, features: [x], labels: y}
graph: {k: 12, coordinates: [0, 1, 2]}
model: {kind: edge_conv}
train: {epochs: 1}
run: {output: network}
"""


class Clouds:
    def __init__(self, bench: Bench) -> None:
        random = np.random.default_rng(5)
        self.labels = np.arange(10_000 if bench.is_large else 100) % 3
        sizes = random.integers(20, 141, len(self.labels))
        self.each = [
            (random.normal(size=(size, 5)) * (1 + np.eye(5)[label])).astype(np.float32)
            for size, label in zip(sizes, self.labels, strict=True)
        ]
        self.file = bench.folder / "clouds.h5"
        with h5py.File(self.file, "w") as file:
            file.update(x=np.vstack(self.each), y=self.labels, offsets=np.cumsum([0, *sizes]))
        (bench.folder / "clouds.yaml").write_text(CONFIG)

    def read(self) -> None:
        with h5py.File(self.file) as file:
            file["x"][:]

    def frame(self) -> pl.DataFrame:
        """A row for each cloud, with a list of its points."""
        clouds = np.arange(len(self.each)).repeat([len(cloud) for cloud in self.each])
        points = pl.DataFrame({"x": np.vstack(self.each), "cloud": clouds})
        return points.group_by("cloud", maintain_order=True).agg(pl.all()).drop("cloud")


def runner(file: Path, clouds: list[np.ndarray], threads: int = THREADS) -> Callable[[], object]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Threads that spin would slow whatever is timed next.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(file, options)
    return lambda: [session.run(None, {"features": cloud}) for cloud in clouds]


def prepare(bench: Bench) -> tuple[Clouds, Path]:
    """Returns the clouds, and the ONNX file of a network that was trained on them."""
    clouds, exported = Clouds(bench), bench.folder / "network.onnx"
    if not exported.exists():
        bench.command("train", "clouds.yaml", "--overwrite")()
        bench.command("export", "network/model.h5", "--format=onnx", "-o", exported)()
    return clouds, exported


def network_commands(bench: Bench) -> Iterator[Call]:
    clouds, exported = prepare(bench)
    forward = runner(exported, clouds.each)

    generate = bench.writes("made.h5", "generate", "events", f"--events={len(clouds.each) // 10}")
    yield Call("`generate events`", generate, WRITE, bench.rewrite("made.h5"))
    yield Call("`inspect`", bench.command("inspect", "clouds.h5"), "h5py", clouds.read)
    train = ("clouds.yaml", "--overwrite", "--set=run.output=again")
    yield Call(
        "`train --dry-run`", bench.command("train", *train, "--dry-run"), "h5py", clouds.read
    )
    yield Call("`train` for an epoch", bench.command("train", *train), FORWARD, forward)
    yield Call(
        "`tune` of that, with 2 trials", bench.command("tune", *train, "--set=tune.trials=2")
    )
    predict = ("predict", "network/model.h5", "clouds.h5")
    for kind in ("h5", "csv", "parquet"):
        yield Call(f"`predict` to .{kind}", bench.writes(f"out.{kind}", *predict), RUNTIME, forward)
    embeddings = bench.writes("nodes.h5", *predict, "--node-embeddings")
    yield Call("`predict --node-embeddings`", embeddings, RUNTIME, forward)
    for kind in ("onnx", "safetensors"):
        export = bench.writes(f"out.{kind}", "export", "network/model.h5", f"--format={kind}")
        yield Call(f"`export` as {kind}", export, WRITE, bench.rewrite(f"out.{kind}"))
    yield Call(
        *("`knn`", bench.writes("knn.h5", "knn", "clouds.yaml"), "SciPy's `KDTree`"),
        lambda: [KDTree(cloud[:, :3]).query(cloud[:, :3], 13) for cloud in clouds.each],
    )


def network_library(bench: Bench) -> Iterator[Call]:
    clouds, exported = prepare(bench)
    forward, file = runner(exported, clouds.each), bench.folder / "network/model.h5"
    settings = {"graph.coordinates": [0, 1, 2]}
    spreads = np.array([cloud.std(0) for cloud in clouds.each])
    fits = {
        "EdgeConvClassifier": clouds.labels,
        "EdgeConvRegressor": spreads,
        "EdgeConvMultiOutput": {"is_first": clouds.labels == 0, "spread": spreads},
    }
    for name, truth in fits.items():
        estimator = getattr(edgestep, name)(k=12, epochs=1, settings=settings)
        fit = partial(estimator.fit, clouds.each, truth)
        yield Call(f"`{name}.fit` for an epoch", fit, FORWARD, forward)

    yield Call("`load`", partial(edgestep.load, file), RUNTIME, partial(runner, exported, []))
    model = edgestep.load(file)
    assert isinstance(model, edgestep.EdgeConvClassifier)
    inputs = {
        "arrays": clouds.each,
        "dicts": [{"x": cloud} for cloud in clouds.each],
        "a frame": clouds.frame(),
    }
    for name, graphs in inputs.items():
        yield Call(
            f"`predict_proba` of {name}", partial(model.predict_proba, graphs), RUNTIME, forward
        )
    one = clouds.each[:1]
    yield Call(
        "`predict_proba` of one", partial(model.predict_proba, one), RUNTIME, runner(exported, one)
    )
    save = partial(model.save, bench.folder / "saved_model.h5", overwrite=True)
    yield Call("`save`", save, WRITE, bench.rewrite("network/model.h5"))
    yield Call("A pickle's round trip", lambda: pickle.loads(pickle.dumps(model)))

    yield Call("C++ `Predictor`", bench.cpp("open", file), RUNTIME, partial(runner, exported, []))
    np.savetxt(bench.folder / "cloud.txt", one[0])
    for name in ("predict", "predict_raw"):
        yield Call(
            f"C++ `{name}`", bench.cpp(name, file, "cloud.txt"), RUNTIME, runner(exported, one, 1)
        )


PARTS = {"Command, on point clouds": network_commands, "Call, on point clouds": network_library}
