<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="17" failures="0" errors="0" skipped="0" time="82.256">
  <testsuite name="Why does my product seem to take no time at all?" tests="1" failures="0" errors="0" skipped="0" time="3.872">
    <testcase classname="Why does my product seem to take no time at all?.cells" name="command=[python3,my_speed/timer.py] capture.time=time (\S+)" time="3.872"/>
    <system-out>timer-misses-work (confirmed): The timer at timer.py:14 reads 25.3 µs for work that takes 21.3 ms. CUDA calls return at once, and the clock is read while kernels still run. When each reading waits for the GPU, the program's own time goes from 2.6e-5 to 0.0213.
Place: /opt/harness/experiments/my_speed/timer.py:14
compute-bound (confirmed): The loop is healthy: the GPU computes for 99.98% of a step, and its kernels bound the speed. Kernels run for 21.2 ms of a step's 21.2 ms, so no change on the host could gain more than 0.023%. Products, convolutions and attention take 21.2 ms. The largest is sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize256x128x8_stage3_warpsize4x2x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas, with 21.2 ms.
no-tensor-cores (consistent): Products that use no tensor cores take 99.98% of a step. By their names, the products that take 21.2 ms of a step's 21.2 ms run on the plain cores of the NVIDIA H100 80GB HBM3. The largest is sm80_xmma_gemm_f32f32_f32f32_f32_nn_n_tilesize256x128x8_stage3_warpsize4x2x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas.
</system-out>
  </testsuite>
  <testsuite name="Why are two ranks no faster than one?" tests="3" failures="0" errors="0" skipped="0" time="16.504">
    <testcase classname="Why are two ranks no faster than one?.cells" name="ranks=1" time="5.753"/>
    <testcase classname="Why are two ranks no faster than one?.cells" name="ranks=2" time="10.751"/>
    <testcase classname="Why are two ranks no faster than one?.expectations" name="more-work is confirmed where ranks=2" time="0.000"/>
    <system-out>more-work (confirmed): 2 ranks did twice the work. They took 5,120 samples in all, against 2,560 with 1 rank. Each rank's loader draws the whole data set. In samples a second they reach 0.39 times as many, an efficiency of 19%.
communication (confirmed): A step takes 22.5 ms and not 4.33 ms, and communicating adds 14.2 ms. It takes 14.2 ms with ranks=2, and 0 s with ranks=1.
launch-bound (confirmed): The kernels are too short to keep the GPU busy: it waits for launches for 84% of a step. The GPU idles between kernels for 3.62 ms of a step's 4.33 ms. It runs 40 kernels of 4.94 µs on average, and gets one every 95.3 µs. With no tracer, a step takes 4.12 ms.
gpu-starved (confirmed): The GPU waits for the host 95% of the time. It computes for 198 µs of a step's 4.33 ms.
</system-out>
  </testsuite>
  <testsuite name="Why did counting the confident answers slow my training down?" tests="2" failures="0" errors="0" skipped="0" time="6.195">
    <testcase classname="Why did counting the confident answers slow my training down?.cells" name="command=[python3,my_speed/item.py]" time="6.195"/>
    <testcase classname="Why did counting the confident answers slow my training down?.expectations" name="input-bound is not confirmed" time="0.000"/>
    <system-out>host-sync (confirmed): The host keeps stopping for the GPU at item.py:13, which costs 64% of a step. The host waits for the GPU 1,024 times in a step. The GPU idles for 12.8 ms of a step's 20.1 ms: in those waits, between them, and until the host is ahead again. Of that, 12.8 ms go to item at item.py:13, with 1,024 waits.
Place: /opt/harness/experiments/my_speed/item.py:13 (item)
launch-bound (confirmed): The kernels are too short to keep the GPU busy: it waits for launches for 32% of a step. The GPU idles between kernels for 6.5 ms of a step's 20.1 ms. It runs 41 kernels of 4.45 µs on average, and gets one every 163 µs.
gpu-starved (confirmed): The GPU waits for the host 99.1% of the time. It computes for 183 µs of a step's 20.1 ms.
</system-out>
  </testsuite>
  <testsuite name="Why is my small model slower under autocast?" tests="2" failures="0" errors="0" skipped="0" time="13.482">
    <testcase classname="Why is my small model slower under autocast?.cells" name="autocast=off" time="6.527"/>
    <testcase classname="Why is my small model slower under autocast?.cells" name="autocast=on" time="6.954"/>
    <system-out>launch-bound (confirmed): A step takes 4.17 ms and not 2.97 ms, and launching adds 1.21 ms. It takes 4.05 ms with autocast=on, and 2.83 ms with autocast=off. There are 57 launch calls and not 44. In 16 bits the products take 34.9 µs and not 74.3 µs, casts add 36.6 µs on the GPU, and a step has 57 kernels and not 44. Memory peaks at 67.8 MiB against 67.4 MiB.
gpu-starved (confirmed): The GPU waits for the host 95% of the time. It computes for 135 µs of a step's 2.97 ms.
</system-out>
  </testsuite>
  <testsuite name="What does autocast gain for my large model?" tests="2" failures="0" errors="0" skipped="0" time="15.594">
    <testcase classname="What does autocast gain for my large model?.cells" name="autocast=off" time="9.394"/>
    <testcase classname="What does autocast gain for my large model?.cells" name="autocast=on" time="6.201"/>
    <system-out>no-tensor-cores (confirmed): A step takes 119 ms and not 9.98 ms, and computing without tensor cores adds 109 ms. Kernels take 119 ms with autocast=off, and 9.83 ms with autocast=on. sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3_warpsize2x2x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas adds the most: 42.8 ms. In 16 bits the products take 7.84 ms and not 117 ms, casts add 524 µs on the GPU, and a step has 61 kernels and not 37. Memory peaks at 1.69 GiB against 2.07 GiB.
compute-bound (confirmed): The loop is healthy: the GPU computes for 99.91% of a step, and its kernels bound the speed. Kernels run for 119 ms of a step's 119 ms, so no change on the host could gain more than 0.091%. Products, convolutions and attention take 117 ms. The largest is sm80_xmma_gemm_f32f32_f32f32_f32_tn_n_tilesize128x128x8_stage3_warpsize2x2x1_ffma_aligna4_alignc4_execute_kernel__5x_cublas, with 42.8 ms.
</system-out>
  </testsuite>
  <testsuite name="The GPU is in use, so why is the CPU busy and the step slow?" tests="2" failures="0" errors="0" skipped="0" time="6.252">
    <testcase classname="The GPU is in use, so why is the CPU busy and the step slow?.cells" name="command=[python3,my_speed/left_on_cpu.py]" time="6.252"/>
    <testcase classname="The GPU is in use, so why is the CPU busy and the step slow?.expectations" name="input-bound is not confirmed" time="0.000"/>
    <system-out>not-on-gpu (confirmed): Work on the CPU at left_on_cpu.py:12 takes 79% of a step. For 21.8 ms of a step's 27.7 ms, the GPU idles during long ops that make no call of CUDA. matmul at left_on_cpu.py:12 takes 21.8 ms.
Place: /opt/harness/experiments/my_speed/left_on_cpu.py:12 (matmul)
launch-bound (confirmed): The kernels are too short to keep the GPU busy: it waits for launches for 17% of a step. The GPU idles between kernels for 4.77 ms of a step's 27.7 ms. It runs 39 kernels of 6.08 µs on average, and gets one every 128 µs.
gpu-starved (confirmed): The GPU waits for the host 99.1% of the time. It computes for 237 µs of a step's 27.7 ms.
</system-out>
  </testsuite>
  <testsuite name="Why is my GPU idle most of the time?" tests="2" failures="0" errors="0" skipped="0" time="7.072">
    <testcase classname="Why is my GPU idle most of the time?.cells" name="command=[python3,my_speed/loader.py]" time="7.072"/>
    <testcase classname="Why is my GPU idle most of the time?.expectations" name="input-bound is confirmed" time="0.000"/>
    <system-out>input-bound (confirmed): The GPU waits for input for 93% of a step. With the loader out of the way a step takes 3.33 ms and not 78.3 ms. For 72.8 ms of a step's 78.3 ms, the loop at loader.py:20 is inside the data loader and nothing computes.
Place: /opt/harness/experiments/my_speed/loader.py:20
gpu-starved (confirmed): The GPU waits for the host 99.8% of the time. It computes for 135 µs of a step's 78.3 ms.
</system-out>
  </testsuite>
  <testsuite name="Is anything wrong with this loop?" tests="3" failures="0" errors="0" skipped="0" time="13.284">
    <testcase classname="Is anything wrong with this loop?.cells" name="command=[python3,my_speed/healthy.py] capture.time=time (\S+)" time="13.284"/>
    <testcase classname="Is anything wrong with this loop?.expectations" name="timer-misses-work is not confirmed" time="0.000"/>
    <testcase classname="Is anything wrong with this loop?.expectations" name="gpu-starved is not confirmed" time="0.000"/>
    <system-out>compute-bound (confirmed): The loop is healthy: the GPU computes for 99% of a step, and its kernels bound the speed. Kernels run for 11 ms of a step's 11.2 ms, so no change on the host could gain more than 1.1%. Products, convolutions and attention take 8.9 ms. The largest is nvjet_sm90_tst_256x128_64x4_1x2_h_bz_coopA_bias_TNT, with 3.17 ms.
</system-out>
  </testsuite>
</testsuites>
