"""How sets of graphs are read: from any storage, ahead of the device, and checked on the way."""

import json
import os
import re
import shutil
import subprocess
import time
import zlib
from pathlib import Path

import edgestep
import h5py
import numpy as np
import pytest
import yaml
from conftest import BUILD, command, refusal, sets, stored_metrics, stored_weights, train

GRAPHS, NODES = 60, 300
IDLE = {"EDGESTEP_CUDA_MODULE": str(BUILD / "tests/libidle_device.so")}
ONE_STEP = {"run.time_limit": 1e-9}
AS_READ = {"data.check": "as_read"}
ENDLESS = {"train.epochs": 1_000_000, "run.checkpoint_epochs": 1}
CONFIG = """
data: {files: set.h5, offsets: starts, labels: labels, split: [0.8, 0.1, 0.1],
       features: [{dataset: table, rows: sensor, centre: true}, {dataset: values, scale: 2}]}
graph: {k: 3, coordinates: [0, 1]}
model: {kind: edge_conv, widths: [4]}
train: {epochs: 2, batch_size: 12, augment: {subset: 0.5, jitter: 0.1}}
run: {output: run, device: cpu}
"""


def store(graphs=GRAPHS, nodes=NODES, types=("<f4", "<i4"), **storage):
    random = np.random.default_rng(0)
    Path("run.yaml").write_text(CONFIG)
    with h5py.File("set.h5", "w") as file:
        values = random.integers(-64, 64, (graphs * nodes, 2)) / 64
        sensor = random.integers(0, 100, graphs * nodes)
        for name, array, kind in zip(("values", "sensor"), (values, sensor), types, strict=True):
            chunks = {"chunks": (700, 1)[: array.ndim]} if storage else {}
            file.create_dataset(name, data=array.astype(kind), **chunks | storage)
        file["table"] = random.normal(size=(100, 2))
        file["starts"] = np.arange(graphs) * nodes
        file["labels"] = np.arange(graphs) * 2 // graphs


def put(graph, value, name="values"):
    with h5py.File("set.h5", "r+") as file:
        file[name][graph * NODES + 7] = value


def train_set(keys=None, *, resume=False):
    return train("run.yaml", keys or {}, resume=resume).log


def weights():
    """As bytes, which compare bit for bit."""
    return {name: tensor.tobytes() for name, tensor in stored_weights().items()}


def bytes_read(*arguments, status, **environment):
    """What the program has read by its end, as the kernel counts it."""
    script = f'"$@"; test $? = {status} && grep rchar /proc/$$/io'
    done = subprocess.run(
        ["sh", "-c", script, "sh", BUILD / "edgestep", *arguments],
        capture_output=True,
        text=True,
        check=True,
        env=os.environ | environment,
    )
    return int(done.stdout.split()[-1])


def test_every_storage_and_number_of_threads_gives_the_same_bits():
    store()
    train_set({"run.threads": 1})
    expected = weights()
    for threads, storage in enumerate(
        [
            {"types": (">f8", "<u2")},
            {"compression": "gzip"},
            {"compression": "gzip", "shuffle": True, "types": ("<f2", ">i8")},
            {"compression": "gzip", "fletcher32": True},
            {"compression": "lzf"},
            {"chunks": True},
        ]
    ):
        store(**storage)
        check = ("first", "as_read")[threads % 2]
        train_set({"run.threads": threads + 1, "data.check": check})
        assert weights() == expected, storage


def model_of(data):
    settings = yaml.safe_load(CONFIG)
    settings["data"] = {"labels": "labels", "split": [1, 0, 0]} | data
    Path("run.yaml").write_text(yaml.safe_dump(settings))
    train_set()
    return weights()


def write_files(names, **arrays):
    """Each file gets 4 graphs of 20 nodes. Each array is a function of the file's number."""
    for number, name in enumerate(names):
        with h5py.File(name, "w") as file:
            file["starts"], file["labels"] = np.arange(4) * 20, np.arange(4) % 2
            for key, array in arrays.items():
                file[key] = array(number)


def test_datasets_that_links_give_one_name_are_kept_apart():
    values = np.random.default_rng(0).normal(size=(2, 80, 2))
    data = {"files": ["a.h5", "b.h5"], "offsets": "starts", "features": "values"}
    write_files(data["files"], values=lambda number: values[number])
    expected = model_of(data)
    with h5py.File("parts.h5", "w") as file:
        for number, part in enumerate(values):
            file.create_dataset(str(number), data=part, chunks=(9 + number, 2), compression="gzip")
    write_files(
        data["files"],
        outer=lambda number: h5py.ExternalLink("parts.h5", str(number)),
        values=lambda _: h5py.SoftLink("/outer"),
    )
    assert model_of(data) == expected


@pytest.mark.parametrize("compression", ["gzip", "lzf"])
def test_a_compressed_file_of_two_padded_graphs_gives_a_field_of_several_numbers(compression):
    hits = np.zeros((2, 20), [("position", "f4", 3), ("charge", "f4")])
    hits["position"] = np.random.default_rng(0).normal(size=(2, 20, 3))
    models = []
    for storage in ({}, {"compression": compression}):
        with h5py.File("set.h5", "w") as file:
            file.create_dataset("hits", data=hits, **storage)
            file["labels"] = [0, 1]
        models.append(model_of({"files": "set.h5", "features": "hits/position"}))
    assert models[0] == models[1]


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_chunk_that_was_never_written_is_zeros_and_the_last_need_not_be_padded(shuffle):
    values = np.random.default_rng(0).normal(size=(80, 2)).astype("f4")
    values[30:60] = 0
    data = {"files": "set.h5", "offsets": "starts", "features": "values"}
    write_files(["set.h5"], values=lambda _: values)
    expected = model_of(data)

    def write_last_chunk(rows):
        write_files(["set.h5"])
        with h5py.File("set.h5", "r+") as file:
            storage = {"compression": "gzip", "shuffle": shuffle, "fill_time": "never"}
            made = file.create_dataset("values", (80, 2), "f4", chunks=(30, 2), **storage)
            made[:30] = values[:30]
            stored = rows.view("u1").reshape(-1, 4)
            made.id.write_direct_chunk(
                (60, 0), zlib.compress((stored.T if shuffle else stored).tobytes())
            )

    write_last_chunk(values[60:])
    # glibc then fills new memory, which could otherwise be zeros by chance.
    command("train", "run.yaml", "--overwrite", MALLOC_PERTURB_="1")
    assert weights() == expected
    write_last_chunk(values[60:79])
    said = command("train", "run.yaml", "--dry-run", status=2)[1]
    assert "the chunk that starts at index 60 cannot be inflated" in said


@pytest.mark.slow
def test_many_threads_keep_few_of_many_files_open():
    write_files(["0.h5"])
    with h5py.File("0.h5", "r+") as file:
        file.create_dataset("values", data=np.ones((80, 2)), chunks=(1, 1), compression="gzip")
    for number in range(1, 600):
        shutil.copy("0.h5", f"{number}.h5")
    Path("run.yaml").write_text(CONFIG)
    keys = {"data.files": "'*.h5'", "data.features": "values", "run.threads": 12}
    limited = ["prlimit", "--nofile=80", BUILD / "edgestep"]
    subprocess.run([*limited, "train", "run.yaml", *sets(keys | {"train.epochs": 1})], check=True)


@pytest.mark.slow
def test_large_tables_that_differ_from_file_to_file_are_not_all_held():
    random = np.random.default_rng(0)
    names = [f"{number}.h5" for number in range(20)]
    tables = random.integers(0, 4, (20, 60_000, 3)).astype("f4")
    rows = random.integers(0, 60_000, (20, 80))
    write_files(
        names,
        table=lambda number: tables[number],
        rows=lambda number: rows[number],
        values=lambda number: tables[number, rows[number]],
    )

    def model(**source):
        uses = ({"columns": [2, 0], "centre": True}, {"columns": 1, "one_hot": True}, {})
        return model_of(
            {"files": names, "offsets": "starts", "features": [source | use for use in uses]}
        )

    assert model(dataset="values") == model(dataset="table", rows="rows")
    plan = command("train", "run.yaml", "--overwrite", "--dry-run")
    assert float(re.search(r"data ([\d.]+) MiB", "".join(plan))[1]) < tables.size * 8 / 2**20


@pytest.mark.slow
def test_auto_checks_a_small_set_first_and_a_large_one_as_it_is_read():
    store()
    train_set({"train.epochs": 1})
    assert yaml.safe_load(Path("run/config.yaml").read_text())["data"]["check"] == "first"
    with h5py.File("set.h5", "r+") as file:
        del file["values"], file["sensor"], file["starts"]
        file["starts"] = np.arange(GRAPHS) * 200_000
        file["values"] = np.zeros((GRAPHS * 200_000, 2), "f4")
        file["sensor"] = np.zeros(GRAPHS * 200_000, "i1")
    command("train", "run.yaml", "--overwrite", "--set=run.device=cuda", **IDLE)
    assert yaml.safe_load(Path("run/config.yaml").read_text())["data"]["check"] == "as_read"


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [("values", np.nan, "column 0 holds nan"), ("sensor", 100, "100 is not a row of 'table'")],
)
def test_a_bad_graph_gives_one_message_and_leaves_the_last_good_checkpoint(name, value, cause):
    store()
    # A network that scales its own input has no sample read beforehand, which would meet the graph.
    as_read = AS_READ | {"model.input_norm": True}
    train_set(as_read)
    expected = weights()
    shutil.rmtree("run")
    put(41, value, name)
    message = refusal(train_set)
    assert f"graph 41, node 7: {cause}" in message
    assert not Path("run/checkpoint.h5").exists()
    said = command("train", "run.yaml", "--dry-run", *sets(AS_READ), status=2)[1]
    assert said.splitlines()[-1] == f"error: {message}"

    saving_often = as_read | {"run.checkpoint_seconds": 1e-9}
    assert refusal(train_set, saving_often) == message
    assert not Path("run/model.h5").exists()
    store()
    assert "resuming from" in train_set(saving_often, resume=True)
    assert weights() == expected


def test_a_dry_run_of_classify_or_knn_checks_every_graph():
    store()
    train_set({"train.epochs": 1})
    put(59, np.inf)
    for arguments in (("classify", "run/model.h5", "set.h5"), ("knn", "run.yaml")):
        assert "graph 59, node 7" in command(*arguments, "-o", "o.h5", "--dry-run", status=2)[1]


@pytest.mark.parametrize("steps", [4, 8])
def test_resuming_finds_any_one_changed_value(steps):
    """After eight steps no training graph would be read again."""
    store()
    train_set()
    expected = weights()
    with h5py.File("run/predictions.h5") as file:
        graph = next(graph for graph in (40, 41, 42, 43) if graph not in file["index"])
    put(graph, 0.123)
    assert "the graphs have changed" in refusal(train_set, resume=True)

    shutil.rmtree("run")
    store()
    for _ in range(steps):
        with pytest.raises(edgestep.Stopped):
            train_set(ONE_STEP, resume=True)
    put(graph, 0.123)
    assert f"the graphs have changed: graph {graph} of" in refusal(train_set, resume=True)
    assert not Path("run/model.h5").exists()
    store()
    train_set(resume=True)
    assert weights() == expected


def test_a_step_costs_no_pass_over_the_nodes_and_standardising_costs_one_a_run():
    store(graphs=2000)
    size = Path("set.h5").stat().st_size
    step = ["train", "run.yaml", "--resume", *sets(ONE_STEP | {"run.threads": 1})]
    for _ in ("start", "resume"):
        assert bytes_read(*step, "--set=data.check=as_read", status=75) < size / 5

    shutil.rmtree("run")
    step += sets({"data.standardise": "true", "data.split": "[1, 0, 0]", "evaluate.folds": 3})
    assert size < bytes_read(*step, status=75) < size * 1.2
    assert bytes_read(*step, status=75) < size / 5

    shutil.rmtree("run")
    step += ["--set=data.features=[values, {dataset: sensor, one_hot: true}]"]
    bytes_read(*step, status=75)
    assert bytes_read(*step, status=75) < size / 5


@pytest.mark.slow
def test_an_epoch_reads_each_compressed_chunk_about_once():
    """The set is several times the size of the cache."""
    graphs, nodes = 4000, 5000
    Path("run.yaml").write_text(CONFIG)
    with h5py.File("set.h5", "w") as file:
        rows = np.random.default_rng(0).integers(0, 100, 25_000)
        for name, chunk in (("values", np.stack([rows, rows], 1).astype("f4")), ("sensor", rows)):
            shape = (graphs * nodes, *chunk.shape[1:])
            made = file.create_dataset(
                name, shape, chunk.dtype, chunks=chunk.shape, compression="gzip"
            )
            made[: len(chunk)] = chunk
            _, stored = made.id.read_direct_chunk((0,) * chunk.ndim)
            for row in range(0, shape[0], len(chunk)):
                made.id.write_direct_chunk((row, 0)[: chunk.ndim], stored)
        file["table"] = np.ones((100, 2))
        file["starts"] = np.arange(graphs) * nodes
        file["labels"] = np.arange(graphs) % 2
    keys = {"run.device": "cuda", "train.epochs": 1, "data.split": "[1, 0, 0]", "run.threads": 3}
    read = bytes_read("train", "run.yaml", *sets(keys), status=0, **IDLE)
    assert 1 < read / Path("set.h5").stat().st_size < 1.3


@pytest.mark.parametrize("fate", ["cut short", "replaced", "changed"])
def test_a_file_that_changes_during_a_run_is_an_error(fate):
    store()
    shutil.copy("set.h5", "copy.h5")
    with subprocess.Popen(
        [BUILD / "edgestep", "train", "run.yaml", *sets(ENDLESS)],
        stderr=subprocess.PIPE,
        text=True,
    ) as run:
        try:
            while run.poll() is None and not Path("run/checkpoint.h5").exists():
                time.sleep(0.01)
            if fate == "replaced":
                Path("copy.h5").rename("set.h5")
            else:
                with open("set.h5", "r+b") as file:
                    file.truncate(5000) if fate == "cut short" else file.write(b"\x89")
            messages = run.communicate(timeout=60)[1]
        finally:
            run.kill()
    assert run.returncode == 2
    assert f"set.h5 was {fate} while it was being read" in messages
    assert not Path("run/model.h5").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("storage", "advice"),
    [({"compression": "lzf"}, "on one thread, so store them"), ({}, "run.threads|more cores")],
)
def test_the_summary_says_when_the_device_waited_and_what_to_change(storage, advice):
    store(graphs=600, nodes=2000, **storage)
    keys = {"run.device": "cuda", "run.threads": 1, "train.epochs": 30, "train.batch_size": 64}
    messages = command("train", "run.yaml", *sets(keys), **IDLE)[1]
    assert re.search(rf"the device waited for data for \d+% of the time .*({advice})", messages)
    assert "waiting for data" in json.dumps(stored_metrics()["time"])
