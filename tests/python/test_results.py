"""The commands on results, against NumPy and their real consumers."""

import io
from pathlib import Path

import edgestep
import h5py
import numpy as np
import pandas as pd
import pytest
import safetensors.numpy
import yaml
from conftest import clouds, command, communities, embed, refusal, sets, stored_metrics
from gensim.models import KeyedVectors
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.projector import projector_plugin


def trained(keys=None):
    """The ids, the embeddings and the edges of a training on graph.txt."""
    embed("graph.txt", {"model.dimension": 16} | (keys or {}))
    with h5py.File("run/embeddings.h5") as file:
        return list(file["node_ids"].asstr()), file["embeddings"][...], file["edge_index"][...]


def table(*arguments, **options):
    return pd.read_csv(
        io.StringIO(command(*arguments, **options)[0]), dtype={"source": str, "target": str}
    )


def candidate_scores(vectors, edges, directed):
    scores = vectors[:, :8].astype(float) @ vectors[:, 8:].T
    scores[tuple(edges)] = -np.inf
    np.fill_diagonal(scores, -np.inf)
    return scores if directed else (scores + scores.T) / 2


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.slow
def test_recommend_and_score_agree_with_numpy(directed):
    communities(5000)
    ids, vectors, edges = trained({"data.directed": directed, "train.epochs": 5})
    scores = candidate_scores(vectors, edges, directed)
    found = table("recommend", "run/embeddings.h5", "--all", "--top", 3)
    assert list(found) == ["source", "target", "rank", "score"]
    assert list(found.source[::3]) == ids
    np.testing.assert_allclose(
        found.score.to_numpy().reshape(-1, 3), -np.sort(np.partition(-scores, 3)[:, :3]), atol=1e-4
    )

    rows = {name: i for i, name in enumerate(ids)}
    np.testing.assert_allclose(
        found.score, scores[found.source.map(rows), found.target.map(rows)], atol=1e-4
    )
    one = table("recommend", "run/embeddings.h5", ids[7], "--top", 3, "--threads", 3)
    assert list(one.target) == list(found.target[21:24])
    scored = table(
        "score", "run/embeddings.h5", "-", stdin=found[:50].to_csv() + "0,=stranger,7,0,0\n"
    )
    np.testing.assert_allclose(scored.score, [*found.score[:50], np.nan], atol=1e-4)
    assert scored.source[50] == "'=stranger"


def test_recall_agrees_with_numpy():
    edges = communities()
    np.savetxt("test.txt", edges[::10], "%d")
    np.savetxt("graph.txt", np.delete(edges, np.s_[::10], axis=0), "%d")
    ids, vectors, known = trained({"evaluate.links.edges": "test.txt", "evaluate.recall_at": 5})
    wanted = np.zeros((len(ids), len(ids)), bool)
    for u, v in np.vectorize(lambda node: ids.index(str(node)))(edges[::10]):
        wanted[u, v] = wanted[v, u] = True
    scores = candidate_scores(vectors, known, False)
    degrees = np.where(np.isinf(scores), -1, np.bincount(known.ravel()))
    metrics = stored_metrics()
    for name, by in {"link_recall": scores, "popularity_recall": degrees}.items():
        hits = np.take_along_axis(wanted, np.argsort(-by, kind="stable")[:, :5], 1).sum(1)
        sources = wanted.any(1)
        assert metrics[name] == pytest.approx(np.mean(hits[sources] / wanted.sum(1)[sources]))


@pytest.mark.parametrize("directed", [False, True])
def test_a_bipartite_graph_recommends_the_other_side(directed):
    Path("graph.txt").write_text("user,item\n1,1\n1,2\n2,2\n2,3\n3,3\n")
    trained({"data.bipartite": True, "data.directed": directed})
    assert "--side" in command("recommend", "run/embeddings.h5", 1, status=2)[1]
    assert list(table("recommend", "run/embeddings.h5", 1, "--side", "source").target) == ["3"]
    assert sorted(table("recommend", "run/embeddings.h5", 1, "--side", "target").target) == [
        "2",
        "3",
    ]
    assert len(table("recommend", "run/embeddings.h5", "--all")) == 4
    assert "has no node 'x'" in command("similar", "run/embeddings.h5", "x", status=2)[1]


def test_gensim_reads_the_export_and_finds_the_same_neighbours():
    communities()
    ids, vectors, _ = trained()
    command("export", "run/embeddings.h5", "--format", "word2vec", "-o", "vectors.txt")
    keyed = KeyedVectors.load_word2vec_format("vectors.txt")
    assert keyed.index_to_key == ids
    np.testing.assert_array_equal(keyed.vectors, vectors)
    names, cosines = zip(*keyed.most_similar("5"), strict=True)
    similar = table("similar", "run/embeddings.h5", 5)
    assert tuple(similar.target) == names
    np.testing.assert_allclose(similar.score, cosines, atol=1e-5)
    command("export", "run/embeddings.h5", "--format", "word2vec", "-o", "vectors.txt", status=2)


def test_tsv_and_npy_keep_ids_exact():
    Path("graph.txt").write_text('source,target\n"=a\tb",New York\nNew York,"""q"""\n')
    ids, vectors, _ = trained()
    assert ids == ["=a\tb", "New York", '"q"']
    for name in ("tsv", "npy"):
        command("export", "run/embeddings.h5", "--format", name, "-o", f"out.{name}")
    found = pd.read_csv("out.tsv", sep="\t", index_col="id")
    assert list(found.index) == list(pd.read_csv("out.ids.tsv", sep="\t").id) == ids
    np.testing.assert_array_equal(found.to_numpy(np.float32), vectors)
    np.testing.assert_array_equal(np.load("out.npy"), vectors)
    assert (
        "export as tsv"
        in command("export", "run/embeddings.h5", "--format", "word2vec", "-o", "x", status=2)[1]
    )


def test_tensorboard_reads_the_events_and_the_projector_export():
    communities()
    trained({"train.epochs": 3})
    ids, vectors, _ = trained({"evaluate.links.holdout": 0.1, "train.epochs": 7})
    metrics = stored_metrics()
    events = EventAccumulator("run/tensorboard").Reload()
    for tag, history in {"loss": "history", "holdout/loss": "holdout_history"}.items():
        logged = [(event.step, event.value) for event in events.Scalars(tag)]
        assert logged == [(epoch["epoch"], np.float32(epoch["loss"])) for epoch in metrics[history]]
    assert events.Scalars("result/link_auc")[0].value == np.float32(metrics["link_auc"])

    command("export", "run/embeddings.h5", "--format", "projector", "-o", "shown")
    config = projector_plugin.text_format.Parse(
        Path("shown/projector_config.pbtxt").read_text(), projector_plugin.ProjectorConfig()
    )
    np.testing.assert_array_equal(
        projector_plugin._read_tensor_tsv_file(f"shown/{config.embeddings[0].tensor_path}"), vectors
    )
    assert Path("shown", config.embeddings[0].metadata_path).read_text().splitlines() == ids


def test_safetensors_reads_the_export_and_it_starts_the_same_model():
    graphs, labels = clouds()
    first = edgestep.EdgeConvClassifier(
        k=4, widths=[4, 8], epochs=2, settings={"model.batch_norm": True}
    ).fit(graphs, labels)
    first.save("model.h5")
    command("export", "model.h5", "--format", "safetensors", "-o", "w.safetensors")
    tensors = safetensors.numpy.load_file("w.safetensors")
    with h5py.File("model.h5") as model:
        assert {name: tensor.tolist() for name, tensor in tensors.items()} == {
            name: stored[...].tolist() for name, stored in model["weights"].items()
        }
    again = edgestep.EdgeConvClassifier(
        k=4,
        widths=[4, 8],
        epochs=0,
        settings={"model.batch_norm": True, "model.weights": "w.safetensors"},
    )
    np.testing.assert_array_equal(
        again.fit(graphs, labels).predict_proba(graphs), first.predict_proba(graphs)
    )


def test_a_warm_start_matches_ids_and_places_new_nodes_among_their_neighbours():
    edges = communities()
    ids, vectors, _ = trained()
    Path("run/embeddings.h5").rename("old.h5")
    Path("graph.txt").write_text(
        "far new\nnew 1\nnew 2\n" + "".join(f"{u} {v}\n" for u, v in edges[::-1])
    )
    old = dict(zip(ids, vectors, strict=True))
    new = dict(zip(*trained({"model.warm_start": "old.h5", "train.epochs": 0})[:2], strict=True))
    np.testing.assert_array_equal([new[name] for name in ids], vectors)
    np.testing.assert_allclose(new["new"], (old["1"] + old["2"]) / 2, atol=0.011)
    np.testing.assert_allclose(new["far"], new["new"], atol=0.011)

    again = {"model.warm_start": "old.h5"}
    assert "no clean test" in refusal(trained, again | {"evaluate.links.holdout": 0.1})
    assert "set model.dimension" in refusal(trained, again | {"model.dimension": 8})


def test_tune_chooses_without_the_test_edges_and_trains_on_all_the_others():
    edges = communities()
    space = {
        "tune.space": "{train.learning_rate: [1e-6, 0.1, 1e6]}",
        "train.learning_rate": 1e-5,
        "train.epochs": 20,
    }
    Path("c.yaml").write_text(
        "data: {edges: graph.txt}\nmodel: {kind: watch_your_step, dimension: 16}\n"
        "run: {output: run}"
    )
    trained()  # The tuning has to replace this run.
    logs = []
    for test in (edges[:5] + [0, 1], edges[5:40] + [0, 1]):
        np.savetxt("test.txt", test, "%d")
        out, _ = command(
            "tune", "c.yaml", "--overwrite", "--set=evaluate.links.edges=test.txt", *sets(space)
        )
        assert "chosen: train.learning_rate=0.1\n" in out
        logs.append(Path("run/tuned.yaml").read_text())
    assert logs[0] == logs[1]
    assert "diverged after 5 epochs" in logs[0]
    command("train", "run/tuned.yaml", "--set=run.output=again")
    assert Path("again/embeddings.h5").read_bytes() == Path("run/embeddings.h5").read_bytes()


def test_tune_chooses_for_a_classifier_without_reading_its_test_graphs():
    graphs, labels = clouds(60)
    graphs[-1][:] = np.nan
    np.savez(
        "g.npz",
        x=np.concatenate(graphs),
        starts=np.cumsum([0, *map(len, graphs)]),
        y=labels,
        train_idxs=range(40),
        val_idxs=range(40, 55),
        test_idxs=range(55, 60),
    )
    config = {
        "data": {
            "files": "g.npz",
            "offsets": "starts",
            "features": "x",
            "labels": "y",
            "split": "g.npz",
        },
        "graph": {"k": 4},
        "model": {"kind": "edge_conv"},
        "train": {"learning_rate": 1e-6},
        "tune": {"space": {"train": {"learning_rate": [1e-5, 0.005]}}},
        "run": {"output": "run"},
    }
    metrics = edgestep.tune(config)
    assert metrics["validation_loss"] < metrics["untuned_validation_loss"]
    assert yaml.safe_load(Path("run/tuned.yaml").read_text())["train"]["learning_rate"] == 0.005
