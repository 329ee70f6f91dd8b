"""Formulas over a graph's nodes, against NumPy on each graph."""

import numpy as np
import pytest
from conftest import JETS, predictions_on, refusal, write_hdf5, write_jets

SIZES = [4, 1, 0, 9, 6, 3]
ENDS = np.cumsum([0, *SIZES])


def write_graphs():
    """Returns each graph's charges."""
    charge = np.random.default_rng(0).uniform(1, 9, ENDS[-1]).astype("f4")
    layer = np.arange(ENDS[-1]) % 5
    write_jets(
        count=len(SIZES), offsets=ENDS, charge=charge, part=layer.astype("u1"), position=None
    )
    return np.split(charge, ENDS[1:-1])


def values_of(formulas, **keys):
    """What the formulas give as targets, which the predictions hold."""
    targets = [
        {"formula": formula} if isinstance(formula, str) else formula for formula in formulas
    ]
    return predictions_on(JETS | {"features": ["charge"], "targets": targets} | keys)["targets"]


def test_each_summary_gives_a_graph_one_number_and_an_empty_graph_zero():
    charges = write_graphs()
    formulas = [f"graph_{name}(charge)" for name in ("sum", "mean", "min", "max")]
    spread = "sqrt(graph_mean((charge - graph_mean(charge)) ** 2))"
    found = values_of([*formulas, "node_count", "graph_sum(charge > 4)", spread])
    expected = [
        [q.sum(), q.mean(), q.min(), q.max(), len(q), (q > 4).sum(), q.std()] if len(q) else [0] * 7
        for q in charges
    ]
    np.testing.assert_allclose(found, expected, rtol=1e-5)


def test_a_formula_of_nodes_gives_each_node_the_summary_of_its_graph():
    charges = [q for q in write_graphs() if len(q)]
    found = values_of(["charge / graph_sum(charge)", "node_count"], per_node=True)
    np.testing.assert_allclose(found[:, 0], np.concatenate([q / q.sum() for q in charges]), 1e-6)
    assert found[:, 1].tolist() == np.repeat(SIZES, SIZES).tolist()


def test_a_summary_sees_the_nodes_that_the_cuts_before_it_leave():
    kept = [np.sort(q[q >= q.mean()])[-2:] for q in write_graphs() if len(q)]
    cuts = {
        "select_nodes": "charge >= graph_mean(charge)",
        "max_nodes": {"count": 2, "by": "charge"},
        "select": "node_count == 2",
    }
    expected = [[q.sum(), 2] for q in kept if len(q) == 2]
    np.testing.assert_allclose(
        values_of(["graph_sum(charge)", "node_count"], **cuts), expected, 1e-6
    )


def test_padding_is_no_part_of_a_summary():
    write_hdf5("jets.h5", {"charge": [[1.0, 3, -9], [5, -9, -9]], "sizes": [2, 1]})
    layout = {"offsets": None, "closing_offset": None, "counts": "sizes"}
    assert values_of(["graph_min(charge)", "node_count"], **layout).tolist() == [[1, 2], [5, 1]]


def test_a_formula_reads_a_look_up():
    write_graphs()
    table = np.arange(10.0).reshape(5, 2) ** 2
    np.savez("geometry.npz", place=table)
    target = {"file": "geometry.npz", "dataset": "place", "rows": "part"}
    found = values_of([target | {"formula": "place[0] - graph_max(place[1])"}], per_node=True)
    graphs = np.split(table[np.arange(ENDS[-1]) % 5], ENDS[1:-1])
    expected = np.concatenate([own[:, 0] - own[:, 1].max() for own in graphs if len(own)])
    assert found.ravel().tolist() == expected.tolist()


def test_a_dataset_that_is_called_node_count_is_still_read():
    write_jets(count=3, node_count=[7, 8, 9])
    assert values_of(["node_count + 1"]).ravel().tolist() == [8, 9, 10]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("log10(node_count)", "graph 2, where node_count = 0: it gives -inf"),
        ("graph_sum(1)", "node_count counts nodes"),
        ("graph_max(charge, 2)", "too many arguments"),
        ("graph_sum(chrage)", "chrage"),
        ("charge / node_count", "graph_sum() and graph_mean() summarise nodes"),
        ("graph_sum(part * 2**51)", "2⁵³ or more"),
    ],
)
def test_a_mistake_is_named(formula, message):
    write_graphs()
    assert message in refusal(values_of, ["pt", formula])
