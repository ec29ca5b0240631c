# yaml-language-server: $schema=../schemas/experiment.schema.json
title: Why is GPU 0 a hundred times slower than the other seven?
description: Times from a forum thread, for an fp32 product of two square matrices.
plugin: gemm
params: {precision: fp32}
include:
  - {size: 1000, reported_by: GPU 0, reported_time: 9.8ms}
  - {size: 10000, reported_by: GPU 0, reported_time: 25.7ms}
  - {size: 20000, reported_by: GPU 0, reported_time: 190.6ms}
  - {size: 40000, reported_by: GPU 0, reported_time: 1536.5ms}
  - {size: 1000, reported_by: the first of the others, reported_time: 80.3ms}
  - {size: 1000, reported_by: the others, reported_time: 10.1ms}
  - {size: 10000, reported_by: the others, reported_time: 0.3ms}
  - {size: 20000, reported_by: the others, reported_time: 0.4ms}
  - {size: 40000, reported_by: the others, reported_time: 0.7ms}
expect:
  - {where: {reported_by: the others}, cause: impossible-rate}
  - {where: {reported_by: GPU 0}, no_cause: impossible-rate}
---
title: The same mistake, made for real
description: Events on an idle stream are what events on another GPU are, with one GPU.
plugin: gemm
params: {device: cuda, precision: fp32, check: none}
matrix:
  size: [2048, 4096, 8192]
  timer: [events, idle-stream, host-unsynced, other-device]
---
title: What does the first call cost?
plugin: gemm
params: {device: cuda, precision: fp32, size: 1000, check: none, timer: host-sync}
matrix:
  warmup: [true, false]
---
title: Does a warm cache matter?
description: One row times a matrix that fits in the L2 cache.
plugin: gemm
params: {device: cuda, precision: fp16, m: 1, n: 2048, k: 4096, check: none}
matrix:
  cache: [cold, warm]
---
title: Do the values and the length of the run matter?
plugin: gemm
params: {device: cuda, precision: fp16, size: 8192, check: none, sustain: 0.75s}
matrix:
  data: [normal, zeros]
---
title: Why is 4,097 so much slower than 4,096?
plugin: gemm
params: {device: cuda, precision: fp16, check: none}
matrix:
  size: [4096, 4097]
---
title: Is the default kernel the fastest?
description: One token through the attention inputs of Llama 3 8B, and a square product.
plugin: gemm
params: {device: cuda, precision: bf16, transpose_b: true, algorithm: best, check: none}
include:
  - {m: 1, n: 6144, k: 4096}
  - {size: 4096}
