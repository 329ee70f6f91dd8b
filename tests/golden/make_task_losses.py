"""Writes task_losses.json with PyTorch: python make_task_losses.py > task_losses.json"""

import json
import math

import torch
from torch.nn import functional

torch.manual_seed(0)
# The last rows reach the far ends of every loss.
SIZES = torch.tensor([1, 1, 1, 1, 0.001, 60])[:, None]
outputs = (torch.randn(6, 3) * SIZES).double().requires_grad_()
targets = (torch.randn(6, 3) * SIZES).double()
weights = (0.5 + torch.rand(6)).double()
labels = torch.tensor([0, 2, -1, 1, 2, 0])
class_weights = torch.tensor([1, 0.5, 3]).double()

answers = torch.randint(2, (6, 3)).double()
answers[1, 0] = answers[2] = answers[5, 1] = math.nan
answers[5, 0] = outputs[5, 0].item() < 0  # One of the largest logits is wrong, and one is right.
# Their lengths lie on both sides of 16, where edgestep changes from one series to another.
KAPPAS = torch.tensor([0.001, 1, 9, 17, 40, 3000])[:, None]
means = (
    (
        functional.normalize(
            targets + targets.norm(dim=1)[:, None] * torch.randn(6, 3) / (1 + KAPPAS).sqrt()
        )
        * KAPPAS
    )
    .float()
    .double()
    .requires_grad_()
)


def von_mises_fisher(axes: int) -> torch.Tensor:
    """The density's negative logarithm, on a circle or on a sphere."""
    vectors = means[:, :axes]
    kappa = vectors.norm(dim=1)
    scaled = torch.special.i0e(kappa) if axes == 2 else -torch.expm1(-2 * kappa) / kappa
    along = (vectors * functional.normalize(targets[:, :axes])).sum(1)
    return (2 * math.pi * scaled).log() + kappa - along


cells = functional.binary_cross_entropy_with_logits(outputs, answers.nan_to_num(), reduction="none")
rows = {
    "binary": (cells * answers.isfinite()).mean(1),
    "von_mises": von_mises_fisher(2),
    "von_mises_fisher": von_mises_fisher(3),
    "mse": functional.mse_loss(outputs, targets, reduction="none").mean(1),
    "huber": functional.huber_loss(outputs, targets, reduction="none").mean(1),
    "log_cosh": (outputs - targets).cosh().log().mean(1),
    "direction": 1 - functional.cosine_similarity(outputs, targets),
    "cross_entropy": functional.cross_entropy(
        outputs, labels, class_weights, ignore_index=-1, reduction="none", label_smoothing=0.1
    ),
}
golden = {
    "method": f"PyTorch {torch.__version__} in float64: the weighted mean of each row's loss",
    "outputs": outputs.flatten().tolist(),
    "targets": targets.flatten().tolist(),
    "weights": weights.tolist(),
    "labels": labels.tolist(),
    "class_weights": class_weights.tolist(),
    "answers": answers.nan_to_num(-1).flatten().tolist(),
    "means": means.flatten().tolist(),
}
shares = {
    "cross_entropy": class_weights[labels] * (labels >= 0),
    "binary": answers.isfinite().double().mean(1),
}
for name, row in rows.items():
    loss = (weights * row).sum() / (weights * shares.get(name, 1)).sum()
    given = means if name.startswith("von_mises") else outputs
    golden[name] = {
        "rows": (weights * row).tolist(),
        "loss": loss.item(),
        "gradient": torch.autograd.grad(loss, given)[0].flatten().tolist(),
    }
print(json.dumps(golden))
