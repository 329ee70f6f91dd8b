"""The interchange with PyTorch and PyG. tools/test --torch installs them and runs this."""

import re
import subprocess
import sys
from types import SimpleNamespace

import edgestep
import numpy as np
import pytest
import torch
from conftest import SOURCE, clouds, command, sets
from edgestep import EdgeConvClassifier, WatchYourStep, knn_graph
from edgestep.convert import convert_checkpoint
from safetensors.torch import load_file
from test_published_networks import check_outputs_and_gradients, shipped, write_events
from torch import nn
from torch_geometric.data import Batch, Data
from torch_geometric.nn import EdgeConv, global_mean_pool

SETTINGS = {"model.batch_norm": True, "model.pooling": "mean"}


class Network(nn.Module):
    """What classifier() describes, with its modules under the documented names."""

    def __init__(self):
        super().__init__()
        self.conv1 = EdgeConv(nn.Sequential(*self.dense(6, 8), *self.dense(8, 5)))
        self.conv2 = EdgeConv(nn.Sequential(*self.dense(10, 7)))
        self.clf = nn.Linear(7, 3)

    @staticmethod
    def dense(inputs, outputs):
        return nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU()

    def forward(self, batch):
        nodes = self.conv2(self.conv1(batch.x, batch.edge_index), batch.edge_index)
        return self.clf(global_mean_pool(nodes, batch.batch))

    def probabilities(self, objects):
        return self.eval()(Batch.from_data_list(objects)).softmax(1).detach().numpy()


def classifier(epochs, settings=None):
    return EdgeConvClassifier(
        widths=[[8, 5], [7]], activation="relu", epochs=epochs, settings=SETTINGS | (settings or {})
    )


def graphs_with_edges():
    return [
        Data(
            x=torch.tensor(graph, dtype=torch.float32),
            edge_index=torch.tensor(knn_graph(graph, k=4)),
            y=torch.tensor([label]),
        )
        for graph, label in zip(*clouds(12), strict=True)
    ]


def test_a_network_that_pyg_trained_predicts_the_same_here():
    torch.manual_seed(0)
    objects, network = graphs_with_edges(), Network()
    batch, optimiser = Batch.from_data_list(objects), torch.optim.Adam(network.parameters(), 0.02)
    for _ in range(10):
        optimiser.zero_grad()
        nn.functional.cross_entropy(network(batch), batch.y).backward()
        optimiser.step()
    torch.save(network.state_dict(), "c.pt")
    convert_checkpoint("c.pt", "w.npz")
    model = classifier(0, {"model.weights": "w.npz"}).fit(objects)
    np.testing.assert_allclose(
        model.predict_proba(objects), network.probabilities(objects), atol=1e-5
    )


def test_a_network_that_was_trained_here_predicts_the_same_in_pyg():
    objects, network = graphs_with_edges(), Network()
    model = classifier(10).fit(objects)
    model.save("model.h5")
    command("export", "model.h5", "--format", "safetensors", "-o", "w.safetensors")
    network.load_state_dict(load_file("w.safetensors"))
    np.testing.assert_allclose(
        network.probabilities(objects), model.predict_proba(objects), atol=1e-5
    )


def test_dyn_edge_agrees_with_plain_pytorch_at_its_full_size(monkeypatch):
    monkeypatch.syspath_prepend(SOURCE / "tests/golden")
    from make_published_networks import dyn_edge

    golden = dyn_edge([[128, 256], *[[336, 256]] * 3], [336, 256], [128])
    write_events(golden)
    check_outputs_and_gradients("cpu", shipped("dyn_edge"), golden, "graphnet")


def test_pyg_data_is_taken_as_it_is():
    graphs, labels = clouds()
    objects = [
        Data(pos=torch.tensor(graph), y=torch.tensor([label]))
        for graph, label in zip(graphs, labels, strict=True)
    ]
    expected = EdgeConvClassifier(k=4).fit(graphs, labels).predict_proba(graphs)
    np.testing.assert_array_equal(
        EdgeConvClassifier(k=4).fit(objects).predict_proba(objects), expected
    )
    graph = Data(edge_index=torch.tensor([[2, 0], [0, 1]]), num_nodes=4)
    assert WatchYourStep().fit(graph).nodes_ == [0, 1, 2, 3]


def test_a_checkpoint_of_pytorch_is_converted_without_running_its_code():
    state = {"module.clf.weight": torch.ones(2, 3, dtype=torch.bfloat16)}
    torch.save({"epoch": 3, "model_state_dict": state}, "c.pt")
    convert_checkpoint("c.pt", "w.npz")
    assert {name: array.tolist() for name, array in np.load("w.npz").items()} == {
        "clf.weight": [[1] * 3] * 2
    }
    torch.save({"model_state_dict": state, "settings": SimpleNamespace()}, "c.pt")
    with pytest.raises(edgestep.InputError, match="more than weights"):
        convert_checkpoint("c.pt", "other.npz")


@pytest.mark.parametrize("name", ["detector", "dgcnn", "particle_net", "dyn_edge"])
def test_each_peer_of_gpu_check_is_its_configurations_network_and_runs(name, monkeypatch):
    monkeypatch.syspath_prepend(SOURCE / "tools/benchmarks")
    from torch_factored import DESIGNS, FactoredNetwork

    design = DESIGNS[name]
    np.savez("points.npz", data=np.random.rand(3, 6, design.features), label=np.arange(3))
    keys = {
        "data": "{files: points.npz, features: data, labels: label, split: [1, 0, 0]}",
        "train.epochs": 1,
        "run.output": "run",
    }
    said = command("train", SOURCE / f"configs/{name}.yaml", *sets(keys))[1]
    # The peer has one bias where DGL's layer has two.
    spare = sum(widths[0] for widths in design.layers) if name == "detector" else 0
    count = sum(tensor.numel() for tensor in FactoredNetwork(design, 3).parameters())
    assert f"model: {count + spare:,} parameters" in said

    script = SOURCE / "tools/benchmarks/gpu_peers.py"
    table = subprocess.check_output(
        [sys.executable, "-B", script, "cpu", name, "run", "3", "6"], text=True
    )
    assert re.search(r"factored, in bfloat16 \| [\d.]+ \| [\d.]+ \| [\d.]+×", table)
