version: 1
title: "Why does my PyTorch script give another loss on the GPU?"
description: "An unchanged training script, on the CPU and on a GPU. It needs PyTorch and a GPU. Put your own command in its place; paths start from this file's folder.\n"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_results.py, --device, "{device}"], capture.loss: "loss (\\S+)", max_control_runs: 3, gpu_trace: false}
matrix:
  device: [cpu, cuda]
expect:
  - {where: {device: cuda}, cause: different-generator}
  - {no_cause: different-computation}
---
version: 1
title: "Is fused attention the same as mine?"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_results.py, --dtype, bfloat16, --attention, "{attention}"], capture.loss: "loss (\\S+)", max_control_runs: 3, gpu_trace: false}
matrix:
  attention: [eager, sdpa]
expect:
  - {where: {attention: sdpa}, cause: rounding}
  - {no_cause: different-computation}
---
version: 1
title: "Is my port right, or does bf16 hide a bug?"
description: "The wrong port has one layer's epsilon at 1e-6 and not 1e-5."
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_results.py, --dtype, bfloat16, --attention, sdpa, --port, "{port}"], capture.loss: "loss (\\S+)", max_control_runs: 3, gpu_trace: false}
matrix:
  port: [right, wrong]
expect:
  - {where: {port: wrong}, cause: different-computation}
  - {no_cause: rounding}
