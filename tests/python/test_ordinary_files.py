"""Files that other tools write, and mistakes that would otherwise pass in silence."""

import bz2
import lzma
import struct
import tarfile
import unicodedata
from pathlib import Path
from types import SimpleNamespace

import edgestep
import h5py
import numpy as np
import pyarrow as pa
import pytest
import safetensors.numpy
from conftest import (
    clouds,
    command,
    communities,
    embed,
    refusal,
    stored_edges,
    train,
    train_network,
    write_jets,
)

QUICK = {"train.epochs": 1, "model.dimension": 4}


def edges_of(file, keys=None):
    embed(file, QUICK | (keys or {}))
    return list(stored_edges())


@pytest.mark.parametrize(
    "compress", [bz2.compress, lzma.compress, lambda data: pa.compress(data, "zstd", True)]
)
def test_compressed_text_is_read_whole_or_refused(compress):
    communities(3000)
    text = Path("graph.txt").read_bytes()
    packed = compress(text[:1000]) + compress(text[1000:])
    Path("packed").write_bytes(packed)
    assert edges_of("packed") == edges_of("graph.txt")
    Path("packed").write_bytes(packed[:-500])
    assert "cut short or damaged" in refusal(embed, "packed", QUICK)


def test_a_tar_archive_is_named():
    Path("e.txt").write_text("1 2\n")
    with tarfile.open("e.tar.xz", "w:xz") as archive:
        archive.add("e.txt")
    assert "a tar archive" in refusal(embed, "e.tar.xz", QUICK)


def test_a_dash_is_standard_input_or_output():
    Path("g.yaml").write_text("model: {kind: watch_your_step}\nrun: {output: run}")
    command("train", "g.yaml", "--set", "data.edges=-", stdin="1 2\n")
    assert (
        command("walk", "-", "-o", "-", "--walks=1", "--length=3", stdin="1 2\n")[0]
        == "1\t2\t1\n2\t1\t2\n"
    )
    assert command("export", "run/embeddings.h5", "--format=word2vec", "-o", "-")[0].startswith(
        "2 128\n1 "
    )
    assert "needs a file" in command("embed", "-", "-o", "-", stdin="1 2\n", status=2)[1]
    write_jets()
    train_network({"data.labels": "label"})
    assert len(command("predict", "run/model.h5", "jets.h5", "-o", "-")[0].splitlines()) == 25
    assert not Path("-").exists()


def test_arrays_from_other_writers():
    header = b'{"descr": "<i2", "fortran_order": False, "shape": (3, 2)}'
    Path("e.npy").write_bytes(
        b"\x93NUMPY\1\0"
        + struct.pack("<H", len(header))
        + header
        + struct.pack("<6h", 1, 2, 2, 3, 3, 4)
    )
    safetensors.numpy.save_file(
        {"edge_index": np.load("e.npy").T.copy(), "mask": np.ones(4, bool)}, "e.safetensors"
    )
    assert edges_of("e.npy") == edges_of("e.safetensors") == [("1", "2"), ("2", "3"), ("3", "4")]


def test_a_nested_graph_has_its_own_edge_default():
    Path("g.xml").write_text(
        '<graphml><graph edgedefault="directed"><node id="a"><graph edgedefault="undirected">'
        '<edge source="b" target="c"/></graph></node><edge source="a" target="b"/>'
        "</graph></graphml>"
    )
    assert edges_of("g.xml", {"data.directed": True}) == [("a", "b"), ("b", "c"), ("c", "b")]


@pytest.mark.parametrize("size", [2 << 20, 30 << 20])
@pytest.mark.slow
def test_huge_ids_are_refused(size):
    Path("g.xml").write_text(
        f'<graphml><graph><edge source="{"a" * size}" target="b"/></graph></graphml>'
    )
    with h5py.File("g.h5", "w") as file:
        file["edges"] = np.array([["a" * size, "b"]] * 3, object)
    for file in ("g.xml", "g.h5"):
        assert "is longer than" in refusal(embed, file, QUICK)


def test_an_id_in_brackets_is_that_id_and_labels_may_have_another_normal_form():
    Path("e.txt").write_text("[deleted] é\ndeleted ü\né ü\nü ö\n")
    Path("l.csv").write_text(unicodedata.normalize("NFD", "node,label\né,a\nü,b\nö,a\ndeleted,b\n"))
    said = embed("e.txt", QUICK | {"evaluate": {"labels": "l.csv", "folds": 2}}).log
    assert "4 nodes with 2 different labels" in said
    table = command("similar", "run/embeddings.h5", "[deleted]", "ö", "--top", 1)[0]
    assert [row.split(",")[0] for row in table.splitlines()[1:]] == ["[deleted]", "ö"]


def test_a_tu_folder_may_have_two_columns_of_node_labels():
    Path("tu").mkdir()
    files = {
        "A": "1, 2\n3, 4",
        "graph_indicator": "1\n1\n2\n2",
        "graph_labels": "0\n1",
        "node_labels": "0, 5\n1, 6\n0, 7\n1, 5",
    }
    for name, text in files.items():
        Path(f"tu/G_{name}.txt").write_text(text)
    Path("t.yaml").write_text(
        "data: {tu: tu, split: [1, 0, 0]}\nmodel: {kind: edge_conv}\nrun: {output: run}"
    )
    assert "5 features" in train("t.yaml", {}).log
    command("predict", "run/model.h5", "tu", "-o", "p.csv")


def test_keys_and_arrays_that_do_nothing_are_warned_of():
    write_jets()
    np.savez("split.npz", train_idxs=np.arange(20), valid_idxs=[20, 21])
    keys = {
        "data.labels": {"dataset": "label", "map": {"2": "1", "7": "0"}},
        "data.split": "split.npz",
        "train.augment.subset": 1.0,
    }
    said = train_network(keys).log
    assert "data.labels.map has the key '7'" in said and "key '2'" not in said
    assert "has an array 'valid_idxs', which is not read" in said
    assert "A subset of 1 is one node" in said


def test_python_speaks_of_float_labels_and_masks():
    graphs, labels = clouds(6)
    model = edgestep.EdgeConvClassifier(k=2, widths=[2], epochs=1)
    with pytest.warns(UserWarning, match="EdgeConvRegressor predicts numbers"):
        model.fit(graphs, labels + 0.5)
    with pytest.warns(UserWarning, match="train_mask is not used"):
        model.fit(
            [SimpleNamespace(x=x, edge_index=None, train_mask=x[:, 0] > 0) for x in graphs], labels
        )
    with pytest.raises(edgestep.InputError, match="masked values"):
        model.fit([np.ma.masked_less(x, 0) for x in graphs], labels)
