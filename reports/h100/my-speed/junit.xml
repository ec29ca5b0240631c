<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="18" failures="0" errors="0" skipped="0" time="66.555">
  <testsuite name="Why does my product seem to take no time at all?" tests="1" failures="0" errors="0" skipped="0" time="3.170">
    <testcase classname="Why does my product seem to take no time at all?.cells" name="command=[python3,my_speed/timer.py] capture.time=time (\S+)" time="3.170"/>
    <system-out>timer-misses-work (confirmed): The timer at timer.py:14 reads 20 µs for work that takes 21.3 ms. CUDA calls return at once, and the clock is read while kernels still run. When each reading waits for the GPU, the program's own time goes from 2.1e-5 to 0.0213.
Place: /opt/harness/experiments/my_speed/timer.py:14
compute-bound (confirmed): The loop is healthy: the GPU computes for 99.98% of a step, and its kernels bound the speed. Kernels run for 21.3 ms of a step's 21.3 ms, so no change on the host could gain more than 0.017%. Products, convolutions and attention take 21.3 ms. The largest is sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize256x128x8_stage3_warpsize4x2x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas, with 21.3 ms.
no-tensor-cores (consistent): Products that use no tensor cores take 99.98% of a step. By their names, the products that take 21.3 ms of a step's 21.3 ms run on the plain cores of the NVIDIA H100 80GB HBM3. The largest is sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize256x128x8_stage3_warpsize4x2x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas.
</system-out>
  </testsuite>
  <testsuite name="Why are two ranks no faster than one?" tests="3" failures="0" errors="0" skipped="0" time="12.029">
    <testcase classname="Why are two ranks no faster than one?.cells" name="ranks=1" time="4.343"/>
    <testcase classname="Why are two ranks no faster than one?.cells" name="ranks=2" time="7.686"/>
    <testcase classname="Why are two ranks no faster than one?.expectations" name="more-work is confirmed where ranks=2" time="0.000"/>
    <system-out>more-work (confirmed): 2 ranks did twice the work. They took 5,120 samples in all, against 2,560 with 1 rank. Each rank's loader draws the whole data set. In samples a second they reach 0.28 times as many, an efficiency of 14%.
communication (confirmed): A step takes 14.5 ms and not 2.01 ms, and communicating adds 9.4 ms. It takes 9.4 ms with ranks=2, and 0 s with ranks=1.
launch-bound (confirmed): The kernels are too short to keep the GPU busy: it waits for launches for 76% of a step. The GPU idles between kernels for 1.52 ms of a step's 2.01 ms. It runs 40 kernels of 4.96 µs on average, and gets one every 42.9 µs. With no tracer, a step takes 1.86 ms.
gpu-starved (consistent): The GPU waits for the host 90% of the time. It computes for 198 µs of a step's 2.01 ms.
</system-out>
  </testsuite>
  <testsuite name="Why did counting the confident answers slow my training down?" tests="2" failures="0" errors="0" skipped="0" time="4.962">
    <testcase classname="Why did counting the confident answers slow my training down?.cells" name="command=[python3,my_speed/item.py]" time="4.962"/>
    <testcase classname="Why did counting the confident answers slow my training down?.expectations" name="input-bound is not confirmed" time="0.000"/>
    <system-out>host-sync (confirmed): The host keeps stopping for the GPU at item.py:13, which costs 71% of a step. The host waits for the GPU 1,024 times in a step. The GPU idles for 11.9 ms of a step's 16.7 ms: in those waits, between them, and until the host is ahead again. Of that, 11.9 ms go to item at item.py:13, with 1,024 waits.
Place: /opt/harness/experiments/my_speed/item.py:13 (item)
launch-bound (confirmed): The kernels are too short to keep the GPU busy: it waits for launches for 25% of a step. The GPU idles between kernels for 4.21 ms of a step's 16.7 ms. It runs 41 kernels of 4.48 µs on average, and gets one every 107 µs.
gpu-starved (confirmed): The GPU waits for the host 99% of the time. It computes for 184 µs of a step's 16.7 ms.
</system-out>
  </testsuite>
  <testsuite name="Why is my small model slower under autocast?" tests="2" failures="0" errors="0" skipped="0" time="10.041">
    <testcase classname="Why is my small model slower under autocast?.cells" name="autocast=off" time="4.839"/>
    <testcase classname="Why is my small model slower under autocast?.cells" name="autocast=on" time="5.202"/>
    <system-out>launch-bound (confirmed): A step takes 2.4 ms and not 1.81 ms, and launching adds 604 µs. It takes 2.28 ms with autocast=on, and 1.67 ms with autocast=off. There are 57 launch calls and not 44. In 16 bits the products take 35 µs and not 74.7 µs, casts add 36.9 µs on the GPU, and a step has 57 kernels and not 44. Memory peaks at 67.8 MiB against 67.4 MiB.
gpu-starved (confirmed): The GPU waits for the host 93% of the time. It computes for 135 µs of a step's 1.81 ms.
</system-out>
  </testsuite>
  <testsuite name="What does autocast gain for my large model?" tests="2" failures="0" errors="0" skipped="0" time="13.177">
    <testcase classname="What does autocast gain for my large model?.cells" name="autocast=off" time="8.175"/>
    <testcase classname="What does autocast gain for my large model?.cells" name="autocast=on" time="5.002"/>
    <system-out>no-tensor-cores (confirmed): A step takes 120 ms and not 10 ms, and computing without tensor cores adds 110 ms. Kernels take 120 ms with autocast=off, and 9.87 ms with autocast=on. sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3_warpsize2x2x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas adds the most: 43.1 ms. In 16 bits the products take 7.87 ms and not 117 ms, casts add 525 µs on the GPU, and a step has 61 kernels and not 37. Memory peaks at 1.69 GiB against 2.07 GiB.
compute-bound (confirmed): The loop is healthy: the GPU computes for 99.93% of a step, and its kernels bound the speed. Kernels run for 120 ms of a step's 120 ms, so no change on the host could gain more than 0.075%. Products, convolutions and attention take 117 ms. The largest is sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3_warpsize2x2x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas, with 43.1 ms.
</system-out>
  </testsuite>
  <testsuite name="The GPU is in use, so why is the CPU busy and the step slow?" tests="2" failures="0" errors="0" skipped="0" time="5.228">
    <testcase classname="The GPU is in use, so why is the CPU busy and the step slow?.cells" name="command=[python3,my_speed/left_on_cpu.py]" time="5.228"/>
    <testcase classname="The GPU is in use, so why is the CPU busy and the step slow?.expectations" name="input-bound is not confirmed" time="0.000"/>
    <system-out>not-on-gpu (confirmed): Work on the CPU at left_on_cpu.py:12 takes 83% of a step. For 20.2 ms of a step's 24.3 ms, the GPU idles during long ops that make no call of CUDA. matmul at left_on_cpu.py:12 takes 20.2 ms.
Place: /opt/harness/experiments/my_speed/left_on_cpu.py:12 (matmul)
gpu-starved (confirmed): The GPU waits for the host 99% of the time. It computes for 237 µs of a step's 24.3 ms.
</system-out>
  </testsuite>
  <testsuite name="Why is my GPU idle most of the time?" tests="2" failures="0" errors="0" skipped="0" time="6.348">
    <testcase classname="Why is my GPU idle most of the time?.cells" name="command=[python3,my_speed/loader.py]" time="6.348"/>
    <testcase classname="Why is my GPU idle most of the time?.expectations" name="input-bound is confirmed" time="0.000"/>
    <system-out>input-bound (confirmed): The GPU waits for input for 95% of a step. With the loader out of the way a step takes 2.21 ms and not 75.8 ms. For 72 ms of a step's 75.8 ms, the loop at loader.py:20 is inside the data loader and nothing computes.
Place: /opt/harness/experiments/my_speed/loader.py:20
gpu-starved (confirmed): The GPU waits for the host 99.8% of the time. It computes for 135 µs of a step's 75.8 ms.
</system-out>
  </testsuite>
  <testsuite name="My batch is ready in memory, so what does the GPU wait for?" tests="1" failures="0" errors="0" skipped="0" time="5.752">
    <testcase classname="My batch is ready in memory, so what does the GPU wait for?.cells" name="command=[python3,my_speed/pageable.py]" time="5.752"/>
    <system-out>transfer (confirmed): The GPU waits for copies for 91% of a step. From pinned memory a step takes 9.65 ms and not 46.9 ms. For 42.9 ms of a step's 46.9 ms, data is copied at pageable.py:9 and no kernel runs. That is 256 MiB at 6.26 GB/s. The host's memory is pageable, so the driver copies it twice, and the host waits.
Place: /opt/harness/experiments/my_speed/pageable.py:9 (to)
gpu-starved (confirmed): The GPU waits for the host 99.1% of the time. It computes for 433 µs of a step's 46.9 ms.
</system-out>
  </testsuite>
  <testsuite name="Is anything wrong with this loop?" tests="3" failures="0" errors="0" skipped="0" time="5.847">
    <testcase classname="Is anything wrong with this loop?.cells" name="command=[python3,my_speed/healthy.py] capture.time=time (\S+)" time="5.847"/>
    <testcase classname="Is anything wrong with this loop?.expectations" name="timer-misses-work is not confirmed" time="0.000"/>
    <testcase classname="Is anything wrong with this loop?.expectations" name="gpu-starved is not confirmed" time="0.000"/>
    <system-out>compute-bound (confirmed): The loop is healthy: the GPU computes for 99% of a step, and its kernels bound the speed. Kernels run for 10.1 ms of a step's 10.3 ms, so no change on the host could gain more than 1.3%. Products, convolutions and attention take 8.14 ms. The largest is nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_bias_TNT, with 2.92 ms.
</system-out>
  </testsuite>
</testsuites>
