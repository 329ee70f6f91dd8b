"""Writes task_losses.json with PyTorch: python make_task_losses.py > task_losses.json"""

import json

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

rows = {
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
}
for name, row in rows.items():
    shares = class_weights[labels] * (labels >= 0) if name == "cross_entropy" else 1
    loss = (weights * row).sum() / (weights * shares).sum()
    golden[name] = {
        "rows": (weights * row).tolist(),
        "loss": loss.item(),
        "gradient": torch.autograd.grad(loss, outputs)[0].flatten().tolist(),
    }
print(json.dumps(golden))
