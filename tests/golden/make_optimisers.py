"""Writes optimisers.json with PyTorch: python make_optimisers.py > optimisers.json"""

import json

import torch
from torch.optim import lr_scheduler

EPOCHS, RATE = 10, 0.1
LOSSES = [5, 4, 4.5, 3.9999, 4.2, 3, 3.1, 3.2, 3.3, 3.4]
torch.manual_seed(0)
start = torch.randn(4).double()
# The last column's gradients are of the size of ε.
gradients = (torch.randn(14, 4) * torch.tensor([1, 1, 30, 1e-3])).double()


def descend(kind, lookahead_steps=0, **options):
    """The values after each step."""
    values, slow, path = start.clone().requires_grad_(), start.clone(), []
    optimiser = kind([values], lr=RATE, eps=1e-3, weight_decay=0.1, **options)
    for step, gradient in enumerate(gradients, 1):
        values.grad = gradient
        optimiser.step()
        if lookahead_steps and step % lookahead_steps == 0:
            values.data.copy_(slow.lerp_(values.data, 0.5))
        path.append(values.tolist())
    return path


def rates(kind, **options):
    optimiser = torch.optim.SGD([start.clone().requires_grad_()], lr=RATE)
    scheduler, found = kind(optimiser, **options), []
    for loss in LOSSES:
        found.append(optimiser.param_groups[0]["lr"])
        optimiser.step()
        scheduler.step(*[loss] * (kind is lr_scheduler.ReduceLROnPlateau))
    return found


golden = {
    "method": f"PyTorch {torch.__version__} in float64; Lookahead is written out in the script",
    "start": start.tolist(),
    "gradients": gradients.tolist(),
    "adam": descend(torch.optim.Adam),
    "adamw": descend(torch.optim.AdamW),
    "ranger": descend(torch.optim.RAdam, 6, betas=(0.95, 0.999), decoupled_weight_decay=True),
    "losses": LOSSES,
    "step": rates(lr_scheduler.StepLR, step_size=3, gamma=0.5),
    "cosine": rates(lr_scheduler.CosineAnnealingLR, T_max=EPOCHS, eta_min=0.01),
    "plateau": rates(lr_scheduler.ReduceLROnPlateau, patience=1, factor=0.5, min_lr=0.03),
    "flat_decay": rates(lr_scheduler.MultiStepLR, milestones=[7, 8, 9], gamma=0.01 ** (1 / 3)),
    "warmup": rates(lr_scheduler.LinearLR, start_factor=0.25, total_iters=3),
}
print(json.dumps(golden))
