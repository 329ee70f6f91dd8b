"""What a release stored still opens, and its names still work. tests/release/ has the records."""

import csv
import json
import runpy
import shlex
import shutil
import subprocess
from pathlib import Path

import edgestep
import h5py
import numpy as np
import pytest
import yaml
from conftest import BUILD, SOURCE, command
from safetensors.numpy import load_file

RECORDS = SOURCE / "tests/release"
RECORDER = runpy.run_path(str(RECORDS / "record.py"))
NAMES = {
    file.parent.name: json.loads(file.read_text()) for file in sorted(RECORDS.glob("*/names.json"))
}
FIRST, LATEST = "b406864", "bd11a55"
# These runs have a blend of other signals, which is fitted again. Their embeddings stay.
OLDER_BLENDS = ("blend", "default_recommendations")


def runs_with(file):
    """Parametrises a test by every release's runs that have this file."""
    runs = sorted(found.relative_to(RECORDS).parts[:2] for found in RECORDS.glob(f"*/*/{file}"))
    assert {release for release, _ in runs} == NAMES.keys()
    return pytest.mark.parametrize(("release", "name"), runs)


every_release = pytest.mark.parametrize("release", NAMES)


@pytest.fixture
def release():
    """For the tests that name none."""
    return LATEST


@pytest.fixture(autouse=True)
def released_files(in_empty_folder, release):
    shutil.copytree(RECORDS / release, ".", dirs_exist_ok=True)
    for record in Path().glob("*/*/config.yaml"):
        record.write_text(record.read_text().replace(str(RECORDER["WORK"]), str(Path.cwd())))


def measures(folder):
    """What a run measured on its test."""
    metrics = json.loads(Path(folder, "metrics.json").read_text())
    return {key: value for key, value in metrics.items() if key.startswith(("link_", "test_"))}


def result(folder):
    """The trained numbers of a run, by name."""
    if Path(folder, "embeddings.h5").exists():
        with h5py.File(f"{folder}/embeddings.h5") as file:
            return {"embeddings": file["embeddings"][()]}
    with h5py.File(f"{folder}/model.h5") as file:
        return {name: tensor[()] for name, tensor in file["weights"].items()}


def assert_as_the_release_finished(name, folder):
    """Another processor rounds differently, hence the tolerance."""
    expected, found = result(f"{name}/finished"), result(folder)
    assert found.keys() == expected.keys()
    if name == "default_features":
        # Rounding turns singular vectors of nearly equal values, which the nodes' products ignore.
        # AVX2 moves these by 0.006, in the release too. Another setting moves them by over 1.
        new, old = found["embeddings"], expected["embeddings"]
        np.testing.assert_allclose(new @ new.T, old @ old.T, atol=0.02)
    else:
        for key in expected:
            np.testing.assert_allclose(found[key], expected[key], atol=1e-4, err_msg=key)
    for key, value in measures(f"{name}/finished").items():
        if isinstance(value, float) and name in OLDER_BLENDS:
            assert measures(folder)[key] > value - 0.1, key
        elif isinstance(value, float):
            assert measures(folder)[key] == pytest.approx(value, rel=1e-3, abs=1e-4), key


def assert_same_answers(name, found):
    def cells(file):
        with open(file) as text:
            return [cell for row in csv.reader(text) for cell in row if not cell.endswith(".h5")]

    for cell, expected in zip(cells(found), cells(f"{name}/answers.csv"), strict=True):
        if cell != expected:
            assert float(cell) == pytest.approx(float(expected), rel=1e-6, abs=1e-5)


def assert_answers_as_many_as_before(name, found):
    """The released graphs are small and random, so two fits need not agree on the targets."""
    with open(f"{name}/answers.csv") as old, open(found) as new:
        released, rows = list(csv.DictReader(old)), list(csv.DictReader(new))
    assert [(row["source"], row["rank"]) for row in rows] == [
        (row["source"], row["rank"]) for row in released
    ]
    pairs = [(row["source"], row["target"]) for row in rows]
    scores = edgestep.load(f"{name}/finished").score(pairs)
    np.testing.assert_allclose(scores, [float(row["score"]) for row in rows], atol=1e-4)


@runs_with("finished/embeddings.h5")
def test_embeddings_answer_and_export(name):
    file = f"{name}/finished/embeddings.h5"
    messages = command("recommend", file, "--all", "--top", 2, "-o", "found.csv")[1]
    assert ("fitted again" in messages) == (name in OLDER_BLENDS)
    if name in OLDER_BLENDS:
        assert_answers_as_many_as_before(name, "found.csv")
    else:
        assert_same_answers(name, "found.csv")
    command("export", file, "--format", "npy", "-o", "exported.npy")
    assert np.array_equal(np.load("exported.npy"), result(f"{name}/finished")["embeddings"])
    assert len(edgestep.load(f"{name}/finished").similar("0", top=3)) == 3


def test_extended_embeddings_answer_for_their_new_node_and_extend_again():
    assert len(edgestep.load("extended.h5").recommend("new", top=3)) == 3
    Path("yet_more.txt").write_text("0 newer\n1 newer\n")
    command("extend", "extended.h5", "yet_more.txt", "-o", "again.h5")
    with h5py.File("extended.h5") as old, h5py.File("again.h5") as new:
        assert np.array_equal(new["embeddings"][:-1], old["embeddings"])


def test_an_older_blend_is_extended_and_warm_started_as_a_new_one():
    old = "blend/finished/embeddings.h5"
    assert "fitted again" not in command("similar", old, 0)[1]
    assert "fitted again" in command("extend", old, "more.txt", "-o", "grown.h5")[1]
    table, messages = command("recommend", "grown.h5", "new", "--top", 3)
    assert len(table.splitlines()) == 4 and "fitted again" not in messages
    keys = ("model.purpose=recommendations", "model.dimension=8", f"model.warm_start={old}")
    command("embed", "graph.txt", "-o", "warm.h5", *(f"--set={key}" for key in keys))
    with h5py.File("grown.h5") as grown, h5py.File("warm.h5") as warm:
        assert np.array_equal(grown["blend"], warm["blend"])


def test_the_older_blend_of_a_checkpoint_is_fitted_again_once():
    resume = ("train", "blend.yaml", "--resume")
    assert "fitted again" in command(*resume, "--set=run.time_limit=1e-9", status=75)[1]
    assert "fitted again" not in command(*resume)[1]
    command("train", "blend/finished/config.yaml", "--set=run.output=again")
    with (
        h5py.File("blend/stopped/embeddings.h5") as resumed,
        h5py.File("again/embeddings.h5") as new,
    ):
        assert np.array_equal(resumed["blend"], new["blend"])


@runs_with("finished/model.h5")
@pytest.mark.filterwarnings("ignore:this model cuts its input")
def test_models_classify_and_export(name):
    model = f"{name}/finished/model.h5"
    graphs = yaml.safe_load(Path(f"{name}.yaml").read_text())["data"]["files"]
    Path("sensors.npz").unlink()  # The model has its own copy.
    command("classify", model, graphs, "-o", "found.csv")
    assert_same_answers(name, "found.csv")
    command("export", model, "--format", "safetensors", "-o", "exported.safetensors")
    exported, weights = load_file("exported.safetensors"), result(f"{name}/finished")
    assert all(np.array_equal(exported[key], weights[key]) for key in weights)
    command("export", model, "--format", "onnx", "-o", "exported.onnx")
    assert len(edgestep.load(f"{name}/finished").predict(graphs)) >= 20


@runs_with("stopped/checkpoint.h5")
@pytest.mark.parametrize("stops", [0, 2])
def test_a_stopped_run_goes_on_as_the_release_would_have(release, name, stops):
    for _ in range(stops):
        command("train", f"{name}.yaml", "--resume", "--set=run.time_limit=1e-9", status=75)
    assert "resuming from" in command("train", f"{name}.yaml", "--resume")[1]
    if (release, name) != (FIRST, "chunks"):
        return assert_as_the_release_finished(name, f"{name}/stopped")
    # That release shuffled chunks in another way, so its epoch begins again.
    found, expected = (
        json.loads(Path(f"{name}/{run}/metrics.json").read_text())["history"]
        for run in ("stopped", "finished")
    )
    assert len(found) == len(expected)
    assert found[-1]["loss"] <= 1.02 * expected[-1]["loss"]


@runs_with("finished/metrics.json")
def test_a_finished_run_is_known_as_such(name):
    out, _ = command("train", f"{name}.yaml", "--resume", f"--set=run.output={name}/finished")
    assert "has finished" in out


@every_release
@pytest.mark.parametrize("run", ["stopped", "finished"])
def test_other_data_or_settings_are_still_refused(run):
    resume = ("train", "folds.yaml", "--resume", f"--set=run.output=folds/{run}")
    assert "train.seed was 0" in command(*resume, "--set=train.seed=1", status=2)[1]
    with h5py.File("events.h5", "r+") as file:
        file["charge"][100] += 1
    assert "the graphs have changed" in command(*resume, status=2)[1]


# The first release's records of embeddings lack settings, and it shuffled chunks in another way.
@pytest.mark.parametrize(
    ("release", "name"),
    [(FIRST, "folds"), (FIRST, "batch_norm")]
    + [(LATEST, file.stem) for file in sorted((RECORDS / LATEST).glob("*.yaml"))],
)
def test_a_stored_configuration_repeats_its_run(name):
    command("train", f"{name}/finished/config.yaml", "--set=run.output=again")
    assert_as_the_release_finished(name, "again")


@pytest.mark.parametrize("release", [FIRST])
def test_a_configuration_that_lost_settings_runs_and_says_so():
    _, messages = command("train", "points/finished/config.yaml", "--set=run.output=again")
    assert "evaluate.links.holdout, data.directed" in messages
    assert yaml.safe_load(Path("again/config.yaml").read_text())["data"]["directed"] is False


@every_release
def test_every_command_flag_and_key_is_still_offered(release):
    now = RECORDER["command_names"](BUILD / "edgestep")
    for name, released in NAMES[release]["commands"].items():
        for kind in ("flags", "keys"):
            assert set(released[kind]) <= set(now[name][kind]), name


QUERY_FLAGS = (
    "--overwrite --top 1 --threads 1 --device cpu --among ids.txt --exclude graph.txt "
    "--set exclude.header=false --skip-unknown --exact-text"
)
USES = {
    "": "--version",
    "train": "folds.yaml --set run.output=t --resume; folds.yaml --overwrite --dry-run",
    "tune": "batch_norm.yaml --set tune.trials=2 --set run.output=u --overwrite --dry-run",
    "embed": "graph.txt -o a.h5 --set train.epochs=1;"
    "graph.txt --output a.h5 --overwrite --dry-run",
    **{
        name: f"folds/finished/model.h5 events.h5 -o {name}.h5 --graph-embeddings "
        "--node-embeddings;"
        "folds/finished/model.h5 events.h5 --output b.csv --exact-text --overwrite --dry-run "
        "--set run.threads=1"
        for name in ("classify", "predict")
    },
    "extend": "a.h5 more.txt -o x.h5; a.h5 more.txt --output x.h5 --overwrite --dry-run "
    "--set data.edges.header=false",
    "knn": "folds.yaml -o c.h5 --set graph.k=2; folds.yaml --output c.h5 --overwrite --dry-run",
    "walk": "graph.txt -o d.txt --walks 1 --length 3;"
    "graph.txt --output d.txt --overwrite --dry-run --set train.seed=1",
    "similar": "two.h5 0 -o e.csv --side source;" f"a.h5 --all --output e.csv {QUERY_FLAGS}",
    "recommend": "two.h5 0 -o f.csv --side source;" f"a.h5 --all --output f.csv {QUERY_FLAGS}",
    "score": "a.h5 graph.txt -o g.csv --set pairs.header=false;"
    "a.h5 graph.txt --output g.csv --exact-text --overwrite --threads 1",
    "export": "a.h5 --format tsv -o h.tsv; a.h5 --format word2vec --output h.tsv --overwrite;"
    "a.h5 --format projector -o shown",
    "inspect": "events.h5",
    "doctor": "--json --time 75",
    "generate": "--help",
    "generate communities": "-o i.txt --nodes 50 --edges 99 --communities 2 --mixing 0.2 --seed 1;"
    "--output i.txt --nodes 50 --labels j.txt --overwrite",
    "generate events": "-o k.h5 --events 3 --min-hits 2 --max-hits 3 --seed 1 --compress;"
    "--output k.h5 --events 1 --geometry l.npz --overwrite",
}


def test_every_flag_still_works():
    Path("ids.txt").write_text("1\n2\n")
    command("embed", "graph.txt", "-o", "two.h5", "--set=data.bipartite=true")
    assert {f"edgestep {name}".strip() for name in USES} == NAMES[LATEST]["commands"].keys()
    for name, uses in USES.items():
        lines = [shlex.split(use) for use in f"{uses}; -h; --help".split(";")]
        for line in lines:
            command(*name.split(), *line)
        flags = NAMES[LATEST]["commands"][f"edgestep {name}".strip()]["flags"]
        assert set(flags) <= {word for line in lines for word in line}, name


@every_release
def test_python_keeps_its_names_and_their_parameters(release):
    now = RECORDER["python_names"](edgestep)
    # CHANGELOG.md has the upgrade step for each of these defaults.
    changed = {
        "WatchYourStep": {"bipartite=False": "bipartite=None", "side='source'": "side=None"},
        "EdgeConv": {"standardise=False": "standardise=None"},
    }
    for name, parameters in NAMES[release]["python"].items():
        own = next((own for owner, own in changed.items() if name.startswith(owner)), {})
        for old, new in own.items():
            parameters = [each.replace(old, new) for each in parameters]
        # A parameter that had to be given may since have gained the default None.
        optional = (each.replace(" (", "=None (") for each in parameters)
        parameters = [
            new if new in now[name] else old for old, new in zip(parameters, optional, strict=True)
        ]
        by_place = [each for each in parameters if "KEYWORD_ONLY" not in each]
        assert now[name][: len(by_place)] == by_place, name
        assert set(parameters) <= set(now[name]), name
        assert all("=" in added for added in set(now[name]) - set(parameters)), name


def test_a_program_against_the_cpp_api_still_runs():
    Path("empty").mkdir()
    subprocess.run([BUILD / "tests/released_cpp_names"], cwd="empty", check=True)
