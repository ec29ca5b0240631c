version: 1
title: "Why is GPU 0 a hundred times slower than the other seven?"
description: "Times from a forum thread, for an fp32 product of two square matrices."
plugin: gemm
timeout: 600s
params: {precision: fp32}
include:
  - {size: 1000, reported_by: GPU 0, reported_time: 0.0098}
  - {size: 10000, reported_by: GPU 0, reported_time: 0.0257}
  - {size: 20000, reported_by: GPU 0, reported_time: 0.1906}
  - {size: 40000, reported_by: GPU 0, reported_time: 1.5365}
  - {size: 1000, reported_by: the first of the others, reported_time: 0.0803}
  - {size: 1000, reported_by: the others, reported_time: 0.0101}
  - {size: 10000, reported_by: the others, reported_time: 0.0003}
  - {size: 20000, reported_by: the others, reported_time: 0.0004}
  - {size: 40000, reported_by: the others, reported_time: 0.0007}
expect:
  - {where: {reported_by: the others}, cause: impossible-rate}
  - {where: {reported_by: GPU 0}, no_cause: impossible-rate}
---
version: 1
title: "The same mistake, made for real"
description: "Events on an idle stream are what events on another GPU are, with one GPU."
plugin: gemm
timeout: 600s
params: {device: cuda, precision: fp32, check: none}
matrix:
  size: [2048, 4096, 8192]
  timer: [events, idle-stream, host-unsynced, other-device]
---
version: 1
title: "What does the first call cost?"
plugin: gemm
timeout: 600s
params: {device: cuda, precision: fp32, size: 1000, check: none, timer: host-sync}
matrix:
  warmup: [true, false]
---
version: 1
title: "Does a warm cache matter?"
description: One row times a matrix that fits in the L2 cache.
plugin: gemm
timeout: 600s
params: {device: cuda, precision: fp16, m: 1, n: 2048, k: 4096, check: none}
matrix:
  cache: [cold, warm]
---
version: 1
title: "Do the values and the length of the run matter?"
plugin: gemm
timeout: 600s
params: {device: cuda, precision: fp16, size: 8192, check: none, sustain: 0.75}
matrix:
  data: [normal, zeros]
---
version: 1
title: "Why is 4,097 so much slower than 4,096?"
plugin: gemm
timeout: 600s
params: {device: cuda, precision: fp16, check: none}
matrix:
  size: [4096, 4097]
---
version: 1
title: "Is the default kernel the fastest?"
description: "One token through the attention inputs of Llama 3 8B, and a square product."
plugin: gemm
timeout: 600s
params: {device: cuda, precision: bf16, transpose_b: true, algorithm: best, check: none}
include:
  - {m: 1, n: 6144, k: 4096}
  - {size: 4096}
