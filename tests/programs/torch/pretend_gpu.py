"""A PyTorch loop whose "GPU" is the stand-in for CUPTI. Usage: pretend_gpu.py LIBRARY FAULT."""

import atexit
import ctypes
import os
import sys
from time import perf_counter

import torch

fault, libc = sys.argv[2], ctypes.CDLL(None)
libc.dlmopen.restype = ctypes.c_void_p


def load(namespace: int, path: str) -> ctypes.CDLL:
    handle = libc.dlmopen(ctypes.c_long(namespace), path.encode(), os.RTLD_NOW)
    return ctypes.CDLL(path, handle=handle)


# In a namespace of their own, since PyTorch may have loaded the real CUPTI.
cupti, namespace = load(-1, sys.argv[1]), ctypes.c_long()
libc.dlinfo(ctypes.c_void_p(cupti._handle), 1, ctypes.byref(namespace))
tracer = load(namespace.value, os.environ["CUDA_INJECTION64_PATH"])
tracer.InitializeInjection()
atexit.register(tracer.harness_finish_trace)
os._exit = lambda status, leave=os._exit: (tracer.harness_finish_trace(), leave(status))
for call, _ in torch.cuda._queued_calls:  # as CUDA's start would
    if call.__module__.startswith("gpu_harness"):
        call()
torch.cuda.device_count = lambda: 1
torch.cuda.is_current_stream_capturing = lambda: False
torch.cuda.synchronize = lambda device=None: cupti.fake_synchronize()
torch._C._cuda_hasPrimaryContext = lambda device: True

torch.set_num_threads(1)
optimizer = torch.optim.SGD([torch.zeros(1, requires_grad=True)])
matrix = torch.ones(700, 700)
steps = 14 if fault == "cpu" else 8
for _ in range(steps):
    start = perf_counter()
    cupti.fake_launch(b"kernel", ctypes.c_uint64(100_000 if fault == "cpu" else 60_000_000), 0)
    if fault == "none":
        torch.cuda.synchronize()
    stop = perf_counter()
    if fault in ("none", "timer"):
        print("time", stop - start)
    if fault == "cpu":
        product = matrix @ matrix
    torch.cuda.synchronize()
    optimizer.step()
print("steps", steps)
