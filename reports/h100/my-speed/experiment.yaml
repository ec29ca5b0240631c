version: 1
title: "Why does my product seem to take no time at all?"
description: "Small PyTorch scripts, run as they are, each with one fault or none. They need PyTorch in python3, and all but the loader and the ranks need a GPU to show their fault. Put your own command in the place of one.\n"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_speed/timer.py], capture.time: "time (\\S+)"}
---
version: 1
title: "Why are two ranks no faster than one?"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_speed/ranks.py, "{ranks}"], capture.time: "time (\\S+)"}
matrix:
  ranks: [1, 2]
expect:
  - {where: {ranks: 2}, cause: more-work}
---
version: 1
title: "Why did counting the confident answers slow my training down?"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_speed/item.py]}
expect:
  - {no_cause: input-bound}
---
version: 1
title: "Why is my small model slower under autocast?"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_speed/autocast.py, small, "{autocast}"]}
matrix:
  autocast: [off, on]
---
version: 1
title: "What does autocast gain for my large model?"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_speed/autocast.py, large, "{autocast}"]}
matrix:
  autocast: [off, on]
---
version: 1
title: "The GPU is in use, so why is the CPU busy and the step slow?"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_speed/left_on_cpu.py]}
expect:
  - {no_cause: input-bound}
---
version: 1
title: "Why is my GPU idle most of the time?"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_speed/loader.py]}
expect:
  - {cause: input-bound}
---
version: 1
title: "My batch is ready in memory, so what does the GPU wait for?"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_speed/pageable.py]}
---
version: 1
title: "Is anything wrong with this loop?"
plugin: program
folder: ../../../experiments
timeout: 600s
params: {command: [python3, my_speed/healthy.py], capture.time: "time (\\S+)"}
expect:
  - {no_cause: timer-misses-work}
  - {no_cause: gpu-starved}
