"""Small copies of two published networks, in plain PyTorch with a row for each edge.

Their modules have their owners' names, and their columns are in their owners' order.

    python make_published_networks.py > published_networks.json
"""

import itertools
import json
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

Widths = Sequence[int]


def nearest(points: Tensor, k: int, with_self: bool = False) -> Tensor:
    """[nodes, up to k]. Of two nodes at one distance, the earlier comes first."""
    distances = (points[:, None] - points).square().sum(2).detach().fill_diagonal_(-1)
    first = 0 if with_self else 1
    return distances.argsort(stable=True)[:, first : first + k]


def ends(x: Tensor, neighbours: Tensor) -> tuple[Tensor, Tensor]:
    """Each edge's centre, and its source less its centre."""
    centres = x[:, None].expand(-1, neighbours.shape[1], -1)
    return centres, x[neighbours] - centres


def dense(widths: Widths) -> nn.Sequential:
    pairs = itertools.pairwise(widths)
    return nn.Sequential(*(part for pair in pairs for part in (nn.Linear(*pair), nn.ReLU())))


class DynEdge(nn.Module):
    """GraphNeT's, with one task. A graph's first four features are x, y, z and the time."""

    def __init__(self, layers: Sequence[Widths], nodes: Widths, head: Widths) -> None:
        super().__init__()
        inputs = [2 * 5 + 5] + [widths[-1] for widths in layers]
        self._conv_layers = nn.ModuleList(
            nn.ModuleDict({"nn": dense([2 * width, *widths])})
            for width, widths in zip(inputs, layers, strict=False)
        )
        self._post_processing = dense([sum(inputs), *nodes])
        self._readout = dense([4 * nodes[-1], *head])
        self._affine = nn.Linear(head[-1], 3)

    def pool(self, x: Tensor) -> Tensor:
        neighbours = nearest(x[:, :3], 8)
        equal = (x[neighbours, :4] == x[:, None, :4]).flatten(0, 1).to(x.dtype)
        homophily = equal.sum(0) / max(1, len(equal))
        of_graph = torch.cat([x.mean(0), homophily, x.new_tensor([len(x)]).log10()])
        outputs = [torch.cat([x, of_graph.expand(len(x), -1)], 1)]
        for layer in self._conv_layers:
            outputs.append(layer.nn(torch.cat(ends(outputs[-1], neighbours), 2)).sum(1))
            neighbours = nearest(outputs[-1][:, :3], 8)
        x = self._post_processing(torch.cat(outputs, 1))
        return torch.cat([x.min(0).values, x.max(0).values, x.mean(0), x.sum(0)])

    def forward(self, graphs: Sequence[Tensor]) -> Tensor:
        return self._affine(self._readout(torch.stack([self.pool(x) for x in graphs])))


class SegmentingDgcnn(nn.Module):
    """DGCNN for semantic segmentation, with k = 4 and without its dropout."""

    def __init__(self) -> None:
        super().__init__()
        shapes = [(6, 4), (4, 4), (8, 4), (4, 4), (8, 4), (12, 7), (19, 6), (6, 5)]
        for number, (inputs, outputs) in enumerate(shapes, 1):
            norm = nn.BatchNorm1d(outputs)
            linear = nn.Linear(inputs, outputs, bias=False)
            self.add_module(f"bn{number}", norm)
            self.add_module(f"conv{number}", nn.Sequential(linear, norm, nn.LeakyReLU(0.2)))
        self.conv9 = nn.Linear(5, 3, bias=False)

    def forward(self, graphs: Sequence[Tensor]) -> Tensor:
        sizes, outputs = [len(x) for x in graphs], []
        for maps in ([self.conv1, self.conv2], [self.conv3, self.conv4], [self.conv5]):
            edges = torch.cat([torch.cat(ends(x, nearest(x, 4, True))[::-1], 2) for x in graphs])
            outputs.append(nn.Sequential(*maps)(edges.flatten(0, 1)).view(-1, 4, 4).max(1).values)
            graphs = outputs[-1].split(sizes)
        own = torch.cat(outputs, 1)
        context = [x.max(0).values.expand(len(x), -1) for x in self.conv6(own).split(sizes)]
        return self.conv9(self.conv8(self.conv7(torch.cat([torch.cat(context), own], 1))))


def rounded(tensor: Tensor, digits: int) -> Tensor:
    return tensor.detach().double().round(decimals=digits)


def state_of(network: nn.Module, digits: int) -> dict[str, Any]:
    state = network.state_dict().items()
    return {name: rounded(x, digits).tolist() for name, x in state if x.is_floating_point()}


def record(network: nn.Module, graphs: Sequence[Tensor], labels: Tensor) -> dict[str, Any]:
    """The weights, their predictions, and the weights after a step of SGD at the rate 1."""
    weights = state_of(network, 3)
    start = {name: torch.tensor(values, dtype=torch.float64) for name, values in weights.items()}
    network.double().load_state_dict(start, strict=False)
    probabilities = network.eval()(graphs).softmax(1)
    nn.functional.cross_entropy(network.train()(graphs), labels).backward()
    torch.optim.SGD(network.parameters(), 1).step()
    return {
        "weights": weights,
        "probabilities": rounded(probabilities, 8).tolist(),
        "stepped_weights": state_of(network, 8),
    }


def dyn_edge(layers: Sequence[Widths], nodes: Widths, head: Widths) -> dict[str, Any]:
    """The sensors hang on strings and are hit repeatedly, so no homophily is 0 everywhere."""
    torch.manual_seed(0)
    sizes = torch.tensor([14, 1, 5, 23, 9, 2])
    strings = torch.randn(4, 2).repeat_interleave(5, 0)
    position = rounded(500 * torch.cat([strings, torch.randn(20, 1)], 1), 1)
    sensors = torch.randint(20, (int(sizes.sum()),))
    time = 950 + 20 * torch.randint(6, sensors.shape).double()
    charge = rounded(0.2 + 3 * torch.rand(sensors.shape), 2)
    labels = torch.arange(len(sizes)) % 3
    x = torch.column_stack([0.002 * position[sensors], 0.01 * time - 10, charge.log10()])
    events = {
        "hit_pmt": sensors,
        "hit_time": time,
        "hit_charge": charge,
        "event_hits_index": sizes.cumsum(0) - sizes,
        "labels": labels,
    }
    return {
        "position": position.tolist(),
        "data": {name: values.tolist() for name, values in events.items()},
    } | record(DynEdge(layers, nodes, head), x.split(sizes.tolist()), labels)


def segmenting_dgcnn() -> dict[str, Any]:
    torch.manual_seed(0)
    points, labels = rounded(torch.randn(3, 9, 3), 3), torch.randint(3, (3, 9))
    network = SegmentingDgcnn()
    for norm in network.children():
        if isinstance(norm, nn.BatchNorm1d):
            nn.init.uniform_(norm.weight, 1, 3)
            nn.init.uniform_(norm.bias, -0.5, 0.5)
    data = {"data": points.tolist(), "label": labels.tolist()}
    return {"data": data} | record(network, list(points), labels.flatten())


if __name__ == "__main__":
    golden = {
        "method": f"PyTorch {torch.__version__} in float64",
        "dyn_edge": dyn_edge([[8, 6], [7, 6], [7, 6]], [9, 7], [8]),
        "segmenting_dgcnn": segmenting_dgcnn(),
    }
    print(json.dumps(golden, separators=(",", ":")))
