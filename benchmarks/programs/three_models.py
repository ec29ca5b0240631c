"""three_models.py MODEL PRECISION DEVICE FOLDER: saves a model's results as FOLDER/DEVICE.npy.

The weights come from a seed, so nothing is downloaded.
"""

import sys
from typing import Any

import numpy as np
import torch
from torch import nn


def distilgpt2(device: str, dtype: Any) -> Any:
    from transformers import GPT2Config, GPT2LMHeadModel

    model = GPT2LMHeadModel(GPT2Config(n_layer=6)).to(device, dtype).eval()
    with torch.no_grad():
        return model(torch.randint(50257, (1, 64)).to(device)).logits.float().cpu().numpy()


def resnet18(device: str, dtype: Any) -> Any:
    from torchvision import models

    model = models.resnet18().to(device, dtype).eval()
    with torch.no_grad():
        return model(torch.randn(2, 3, 224, 224).to(device, dtype)).float().cpu().numpy()


def training(device: str, dtype: Any) -> Any:
    layers = nn.Linear(128, 256), nn.GELU(), nn.Dropout(0.1), nn.LayerNorm(256), nn.Linear(256, 16)
    model, x = nn.Sequential(*layers).to(device), torch.randn(128, 128).to(device)
    labels, weights, losses = torch.randint(16, (128,)).to(device), [*model.parameters()], []
    for _ in range(20):
        with torch.autocast(device, dtype, enabled=dtype is not torch.float32):
            logits = model(x)
        loss = nn.functional.cross_entropy(logits.float(), labels)
        gradients = torch.autograd.grad(loss, weights)
        with torch.no_grad():  # SGD, without its import of the compiler
            torch._foreach_add_(weights, gradients, alpha=-0.1)
        losses.append(loss.item())
    return np.array(losses)


name, precision, device, folder = sys.argv[1:]
torch.manual_seed(0)
torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = precision == "tf32"
results = globals()[name](device, torch.bfloat16 if precision == "bf16" else torch.float32)
np.save(f"{folder}/{device}.npy", results)
print("results", *results.ravel()[:20].tolist())
