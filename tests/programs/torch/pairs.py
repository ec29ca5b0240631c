"""Records each function here twice, into FOLDER/NAME/baseline and FOLDER/NAME/changed.

One process for all of them saves the tests an import of PyTorch for each run.
"""

import math
import sys
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from gpu_harness.torch.recorder import recording
from torch import nn
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader, TensorDataset

PAIRS = []
pair = PAIRS.append


def problem(*layers):
    net = nn.Sequential(nn.Linear(16, 32), *layers, nn.ReLU(), nn.Linear(32, 4))
    return net, torch.randn(64, 16), torch.randint(4, (64,))


def train(optimizer, loss_of, steps=3):
    for _ in range(steps):
        optimizer.zero_grad()
        loss = loss_of()
        loss.backward()
        optimizer.step()
    return loss


@pair
def log_of_softmax(changed):
    scores = torch.randn(8, 10) * 60
    return (scores.softmax(1).log() if changed else scores.log_softmax(1)).mean()


@pair
def saturated_sigmoid(changed):
    scores, labels = torch.randn(64) * 12, torch.randint(2, (64,)).float()
    if changed:
        return F.binary_cross_entropy(scores.sigmoid(), labels)
    return F.binary_cross_entropy_with_logits(scores, labels)


@pair
def running_sum(changed):
    total = torch.full((), 256, dtype=torch.bfloat16 if changed else torch.float32)
    for term in torch.rand(200):
        total += term
    return total


@pair
def mean_near_zero(changed):
    x = torch.randn(64, 64)
    x = (x - x.mean() + 2e-5).to(torch.bfloat16 if changed else torch.float32)
    return (x * 3).float().mean()


@pair
def small_steps(changed):
    net, x, y = problem()
    dtype = torch.bfloat16 if changed else torch.float32
    optimizer = torch.optim.SGD(net.to(dtype).parameters(), 0.002)
    return train(optimizer, lambda: F.cross_entropy(net(x.to(dtype)).float(), y))


@pair
def chaos(changed):
    x = torch.rand(8)
    for _ in range(150):
        x = 3.9 * (x - x * x) if changed else 3.9 * x * (1 - x)
    return x


@pair
def short_constant(changed):
    x = torch.randn(8, 64)
    return x * 0.5 * (1 + torch.erf(x * 0.70710678)) if changed else F.gelu(x)


@pair
def constant_in_a_tensor(changed):
    x = torch.randn(8, 64)
    return (x * torch.tensor(48**-0.5) if changed else x / math.sqrt(48)).tanh()


@pair
def bug_before_a_short_constant(changed):
    x = F.layer_norm(torch.randn(8, 64), (64,), eps=1.001e-5 if changed else 1e-5)
    return x * 0.5 * (1 + torch.erf(x * 0.70710678)) if changed else F.gelu(x)


@pair
def inputs_that_numpy_rounded(changed):
    image = np.arange(192, dtype=np.float32).reshape(24, 8)
    x = image * (1 / 255 / 0.22) - 0.45 / 0.22 if changed else (image / 255 - 0.45) / 0.22
    return torch.from_numpy(x).tanh()


@pair
def tiny_epsilon(changed):
    x = torch.randn(8, 64)
    return x * (x.square().sum(1, True) + 1e-7).rsqrt() if changed else F.normalize(x)


@pair
def rate_from_the_loss(changed):
    net, x, y = problem()
    optimizer = torch.optim.SGD(net.parameters(), 0.1)

    def loss_of():
        with torch.autocast("cpu", enabled=changed):
            loss = F.cross_entropy(net(x), y)
        optimizer.param_groups[0]["lr"] = 0.1 * loss.item()
        return loss

    return train(optimizer, loss_of)


@pair
def reshape_for_transpose(changed):
    x = torch.randn(10, 6).exp()
    return x.reshape(6, 10) if changed else x.T


@pair
def broadcast(changed):
    x, y = torch.randn(32, 1).exp(), torch.randn(32)
    return ((x if changed else x.squeeze(1)) - y).square().mean()


@pair
def wrapping_bytes(changed):
    x, y = torch.randint(256, (2, 64), dtype=torch.uint8)
    return ((x - y).float() if changed else x.float() - y.float()).square().mean()


@pair
def masked_row(changed):
    hidden = torch.arange(6)[:, None].expand(6, 6) < 2
    return torch.randn(6, 6).masked_fill(hidden, -math.inf if changed else -1e9).softmax(1)


@pair
def shifted_labels(changed):
    net, x, y = problem()
    return (net(x).argmax(1) == (y.roll(3) if changed else y)).sum()


@pair
def causal_mask_on_a_cache(changed):
    embed, mix, head = nn.Embedding(50, 32), nn.Linear(32, 96), nn.Linear(32, 50)
    tokens, cache = torch.tensor([[1, 5, 9]]), torch.empty(1, 1, 0, 64)
    for _ in range(3):
        known = cache.shape[2] if changed else 0
        q, new = mix(embed(tokens[:, known:]))[:, None].split([32, 64], -1)
        cache = torch.cat([cache[:, :, :known], new], 2)
        hidden = F.scaled_dot_product_attention(q, *cache.chunk(2, -1), is_causal=True)
        tokens = torch.cat([tokens, head(hidden)[:, :, -1].argmax(-1)], 1)
    return tokens


@pair
def one_row_at_a_time(changed):
    x, scale = torch.randn(4, 16), torch.randn(4, 1)
    for row in range(2, 4):
        rows = x[row : row + 1] if changed else x[: row + 1]
        (rows.exp() * scale[: len(rows)] if row == 3 else rows.exp())[-1].max().item()
    return x


@pair
def result_of_another_length(changed):
    return F.max_pool1d(torch.randn(2, 4, 21), 2, ceil_mode=changed)


@pair
def scaled_in_smaller_batches(changed):
    net, x, _ = problem()
    for rows in x.split(16 if changed else 64):
        net(rows * 1.5 if changed else rows).tolist()
    return x


@pair
def attention_by_hand(changed):
    q, k, v = torch.randn(3, 2, 4, 9, 8)
    if not changed:
        return F.scaled_dot_product_attention(q, k, v)
    scores = q @ k.mT
    weights = (scores / math.sqrt(32)).softmax(-1)
    return weights @ v


@pair
def no_zero_grad(changed):
    net, x, y = problem()
    optimizer = torch.optim.SGD(net.parameters(), 0.1)
    if changed:
        optimizer.zero_grad = lambda: None
    return train(optimizer, lambda: F.cross_entropy(net(x), y))


@pair
def summed_pieces(changed):
    net, x, y = problem()
    for rows in torch.arange(64).chunk(4 if changed else 1):
        F.cross_entropy(net(x[rows]), y[rows]).backward()
    return net[0].weight.grad


@pair
def adamw(changed):
    net, x, y = problem()
    kind = torch.optim.AdamW if changed else torch.optim.Adam
    return train(kind(net.parameters(), weight_decay=0.1), lambda: F.cross_entropy(net(x), y))


@pair
def lost_optimizer(changed):
    net, x, y = problem()
    optimizer = torch.optim.Adam(net.parameters())
    train(optimizer, lambda: F.cross_entropy(net(x), y), steps=1)
    if changed:
        optimizer.state.clear()
    return train(optimizer, lambda: F.cross_entropy(net(x), y), steps=2)


@pair
def weights_not_loaded(changed):
    saved, fresh = (nn.Linear(8, 8) for _ in range(2))
    fresh.load_state_dict({} if changed else saved.state_dict(), strict=False)
    return fresh(torch.randn(4, 8))


@pair
def batch_norm_after_a_warm_up(changed):
    net, x, _ = problem(nn.BatchNorm1d(32))
    net(x)
    return net.train(changed)(x)


@pair
def dropped_rows(changed):
    net, x, _ = problem(nn.Dropout1d(0.5))
    return net.train(changed)(x).norm()


@pair
def shuffled(changed):
    net, x, y = problem()
    x, y = next(iter(DataLoader(TensorDataset(x, y), 4, shuffle=changed)))
    return F.cross_entropy(net(x), y)


@pair
def dropout_by_hand(changed):
    x = torch.randn(8, 64, requires_grad=True)
    y = x * (torch.rand_like(x) > 0.2) / 0.8 if changed else F.dropout(x, 0.2)
    y.sum().backward()
    return y


@pair
def checkpoint_that_draws_again(changed):
    net, x, y = problem(nn.Dropout(0.2))
    scores = checkpoint(net, x, use_reentrant=False, preserve_rng_state=not changed)
    F.cross_entropy(scores, y).backward()
    return net[0].weight.grad


@pair
def frozen_torchscript(changed):
    net, x, _ = problem()
    return (torch.jit.freeze(torch.jit.trace(net.eval(), x)) if changed else net)(x)


for function in PAIRS:
    for side in ("baseline", "changed"):
        folder = Path(sys.argv[1], function.__name__, side)
        folder.mkdir(parents=True)
        torch.manual_seed(0)
        with recording(str(folder)):
            function(side == "changed").tolist()
