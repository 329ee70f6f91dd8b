"""The four networks of configs/, in the fastest form that we can give them in PyTorch.

The first map of each layer is computed for each node and not for each edge, as in edgestep. All
graphs have one size, so torch.compile sees fixed shapes, and can fuse the gather of the neighbours'
rows with what follows it. The neighbours are given, and are the same in every layer.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

Reduction = Callable[[Tensor], Tensor]
REDUCTIONS: dict[str, Reduction] = {
    # Unlike amax, these send the gradient to one winner, and need not keep their input for it.
    "max": lambda x: x.max(1).values,
    "min": lambda x: x.min(1).values,
    "mean": lambda x: x.mean(1),
    "sum": lambda x: x.sum(1),
}


@dataclass(frozen=True)
class Design:
    """A configuration's `model`. It has biases only if it has no batch norm."""

    features: int
    k: int
    layers: Sequence[Sequence[int]]
    activation: Callable[[], nn.Module]
    aggregation: str
    poolings: Sequence[str] = ("mean",)
    batch_norm: bool = False
    shortcut: bool = False  # ParticleNet's, which also has a batch norm on its input.
    node_widths: Sequence[int] = ()  # These take all the layers' outputs.
    with_input: bool = False  # Whether they take the features too.
    homophilies: int = 0  # Each of the first so many features gives one more.
    head_widths: Sequence[int] = ()
    head_norm: bool = False
    dropout: float = 0


DESIGNS = {
    "detector": Design(8, 30, [[16], [32], [64], [128]], nn.Tanh, "max"),
    "dgcnn": Design(
        *(3, 20, [[64], [64], [128], [256]], lambda: nn.LeakyReLU(0.2), "max", ("max", "mean")),
        batch_norm=True,
        node_widths=[1024],
        head_widths=[512, 256],
        head_norm=True,
        dropout=0.5,
    ),
    "particle_net": Design(
        *(3, 16, [[64] * 3, [128] * 3, [256] * 3], nn.ReLU, "mean"),
        batch_norm=True,
        shortcut=True,
        head_widths=[256],
        dropout=0.1,
    ),
    "dyn_edge": Design(
        *(11, 8, [[128, 256], *[[336, 256]] * 3], nn.ReLU, "sum", ("min", "max", "mean", "sum")),
        node_widths=[336, 256],
        with_input=True,
        homophilies=4,
        head_widths=[128],
    ),
}


def norm(width: int, wanted: bool) -> nn.Module:
    return nn.BatchNorm1d(width) if wanted else nn.Identity()


def maps(design: Design, widths: Sequence[int]) -> nn.Sequential:
    modules: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(widths):
        linear = nn.Linear(inputs, outputs, bias=not design.batch_norm)
        modules += [linear, norm(outputs, design.batch_norm), design.activation()]
    return nn.Sequential(*modules)


class FactoredLayer(nn.Module):
    def __init__(self, design: Design, inputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.design = design
        self.parts = nn.Linear(inputs, 2 * widths[0], bias=False)
        self.bias = None if design.batch_norm else nn.Parameter(torch.zeros(widths[0]))
        self.norm = norm(widths[0], design.batch_norm)
        self.activation = design.activation()
        self.rest = maps(design, widths)
        self.shortcut = maps(design, [inputs, widths[-1]])[:2] if design.shortcut else None

    def forward(self, x: Tensor, neighbours: Tensor) -> Tensor:
        own, relative = self.parts(x).chunk(2, 1)
        centres = own - relative if self.bias is None else own - relative + self.bias.to(own.dtype)
        aggregate = REDUCTIONS[self.design.aggregation]
        gathers = self.design.aggregation == "max" and not self.rest
        if gathers and not self.design.batch_norm:
            return self.activation(centres + aggregate(relative[neighbours]))

        messages = self.norm((centres[:, None] + relative[neighbours]).flatten(0, 1))
        if gathers:
            return self.activation(aggregate(messages.view(*neighbours.shape, -1)))
        out = aggregate(self.rest(self.activation(messages)).view(*neighbours.shape, -1))
        return out if self.shortcut is None else self.activation(out + self.shortcut(x))


class FactoredNetwork(nn.Module):
    def __init__(self, design: Design, classes: int) -> None:
        super().__init__()
        self.design = design
        features = design.features + design.homophilies
        self.input_norm = norm(features, design.shortcut)
        outputs = [widths[-1] for widths in design.layers]
        self.layers = nn.ModuleList(
            FactoredLayer(design, inputs, widths)
            for inputs, widths in zip([features, *outputs], design.layers, strict=False)
        )
        self.nodes = maps(
            design, [features * design.with_input + sum(outputs), *design.node_widths]
        )
        width = [*outputs, *design.node_widths][-1] * len(design.poolings)
        self.head = nn.Sequential()
        for hidden in design.head_widths:
            self.head.extend([nn.Linear(width, hidden), norm(hidden, design.head_norm)])
            self.head.extend([design.activation(), nn.Dropout(design.dropout)])
            width = hidden
        self.head.append(nn.Linear(width, classes))

    def forward(self, points: Tensor, neighbours: Tensor) -> Tensor:
        """[graphs, nodes, features], and [all the nodes, k]."""
        x = points.flatten(0, 1)
        if count := self.design.homophilies:
            equal = (x[neighbours, :count] == x[:, None, :count]).view(len(points), -1, count)
            x = torch.cat([x, equal.to(x.dtype).mean(1).repeat_interleave(points.shape[1], 0)], 1)
        x = self.input_norm(x)
        outputs = [x] if self.design.with_input else []
        for layer in self.layers:
            x = layer(x, neighbours)
            outputs.append(x)
        if self.nodes:
            x = self.nodes(torch.cat(outputs, 1))
        x = x.view(*points.shape[:2], -1)
        return self.head(torch.cat([REDUCTIONS[kind](x) for kind in self.design.poolings], 1))
