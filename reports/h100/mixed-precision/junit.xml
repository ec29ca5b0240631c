<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="30" failures="0" errors="0" skipped="0" time="6.094">
  <testsuite name="fp16 halves my memory. Why is it no faster?" tests="6" failures="0" errors="0" skipped="0" time="0.001">
    <testcase classname="fp16 halves my memory. Why is it no faster?.cells" name="precision=fp32 reported_time=100s" time="0.001"/>
    <testcase classname="fp16 halves my memory. Why is it no faster?.cells" name="precision=fp16 reported_time=110s" time="0.000"/>
    <testcase classname="fp16 halves my memory. Why is it no faster?.cells" name="precision=fp32 batch=256 reported_memory=8.50018GiB" time="0.000"/>
    <testcase classname="fp16 halves my memory. Why is it no faster?.cells" name="precision=fp16 batch=256 reported_memory=4.73205GiB" time="0.000"/>
    <testcase classname="fp16 halves my memory. Why is it no faster?.cells" name="precision=fp32 batch=48 reported_memory=13.8609GiB" time="0.000"/>
    <testcase classname="fp16 halves my memory. Why is it no faster?.cells" name="precision=fp16 batch=48 reported_memory=7.21868GiB" time="0.000"/>
    <system-out>launch-bound (consistent): By these figures fp16 takes 1.1 times as long as fp32, which fits a step that is bound by launches. 16 bits halve the activations' memory, but they speed up only matrix products, and only on tensor cores. Casts add kernels, and here the products gained little more than those cost, or less. A GPU without tensor cores would give the same figures.
activation-memory (consistent): These figures imply that 89% of the memory went to 16 bits. The reported memory goes from 8.5 GiB to 4.73 GiB. Saving 44% takes narrowing 7.54 GiB, which fits activations. The other 987 MiB stayed, as the CUDA context does, and under autocast the weights and the optimizer.
</system-out>
  </testsuite>
  <testsuite name="Which memory shrinks?" tests="12" failures="0" errors="0" skipped="0" time="0.126">
    <testcase classname="Which memory shrinks?.cells" name="batch=32 precision=fp32" time="0.114"/>
    <testcase classname="Which memory shrinks?.cells" name="batch=32 precision=amp-fp16" time="0.001"/>
    <testcase classname="Which memory shrinks?.cells" name="batch=256 precision=fp32" time="0.001"/>
    <testcase classname="Which memory shrinks?.cells" name="batch=256 precision=amp-fp16" time="0.001"/>
    <testcase classname="Which memory shrinks?.cells" name="batch=2048 precision=fp32" time="0.001"/>
    <testcase classname="Which memory shrinks?.cells" name="batch=2048 precision=amp-fp16" time="0.001"/>
    <testcase classname="Which memory shrinks?.cells" name="batch=16384 precision=fp32" time="0.001"/>
    <testcase classname="Which memory shrinks?.cells" name="batch=16384 precision=amp-fp16" time="0.001"/>
    <testcase classname="Which memory shrinks?.cells" name="batch=131072 precision=fp32" time="0.002"/>
    <testcase classname="Which memory shrinks?.cells" name="batch=131072 precision=amp-fp16" time="0.002"/>
    <testcase classname="Which memory shrinks?.expectations" name="activation-memory is confirmed where batch=131072" time="0.000"/>
    <testcase classname="Which memory shrinks?.expectations" name="activation-memory is not confirmed where batch=32" time="0.000"/>
    <system-out>activation-memory (confirmed): amp-fp16 saves 46% of the memory at batch 131,072, because the activations shrink. It needs 1.15 GiB against 2.14 GiB in fp32. The driver counts 1.16 GiB, which agrees to within its pages. In fp32, activations are 96% of the memory. They go from 2.06 GiB to 1.07 GiB, and everything else stays at 83.3 MiB. Autocast keeps the weights and the batch in fp32, and adds 16-bit copies of them. So the saving nears a half only where the hidden layers' activations dominate; for this model its limit is 48%. By these counts, this GPU's 79.2 GiB would hold a batch of about 9,700,000 against 5,000,000.
weight-memory (confirmed): amp-fp16 saves hardly any memory at batch 256. It needs 83.5 MiB against 85.4 MiB in fp32. The driver counts 92 MiB, which agrees to within its pages. In fp32, activations are 4.8% of the memory. They go from 4.11 MiB to 2.14 MiB, and everything else stays at 81.3 MiB. Autocast keeps the weights and the batch in fp32, and adds 16-bit copies of them. So the saving nears a half only where the hidden layers' activations dominate; for this model its limit is 48%. By these counts, this GPU's 79.2 GiB would hold a batch of about 9,700,000 against 5,000,000.
</system-out>
  </testsuite>
  <testsuite name="A large model, which is bound by its products" tests="4" failures="0" errors="0" skipped="0" time="2.439">
    <testcase classname="A large model, which is bound by its products.cells" name="precision=fp32" time="1.442"/>
    <testcase classname="A large model, which is bound by its products.cells" name="precision=tf32" time="0.413"/>
    <testcase classname="A large model, which is bound by its products.cells" name="precision=amp-fp16" time="0.298"/>
    <testcase classname="A large model, which is bound by its products.cells" name="precision=amp-bf16" time="0.286"/>
    <system-out>compute-bound (confirmed): amp-fp16 is 12 times as fast as fp32, because the step is mostly matrix products. A step takes 59.7 ms in fp32 and 4.82 ms in amp-fp16. Products are 98% of the first, so Amdahl's law at the GPU's rated peaks predicts a gain of 13; the measured gain is 12. With tensor cores off the step takes 73.4 ms, and amp-fp16 takes 1.2 times as long as fp32.
</system-out>
  </testsuite>
  <testsuite name="A small model, run as an eager framework runs it" tests="2" failures="0" errors="0" skipped="0" time="0.430">
    <testcase classname="A small model, run as an eager framework runs it.cells" name="precision=fp32" time="0.114"/>
    <testcase classname="A small model, run as an eager framework runs it.cells" name="precision=amp-fp16" time="0.315"/>
    <system-out>launch-bound (confirmed): amp-fp16 takes 1.2 times as long as fp32, because the step is mostly the cost of launching its kernels. A step takes 243 µs in fp32 and 292 µs in amp-fp16. Products are 30% of the first, so Amdahl's law at the GPU's rated peaks predicts a gain of 1.5; the measured gain is 0.83. The GPU is idle for 66% of the 16-bit step, which launches 57 kernels against 44. As a CUDA graph the step takes 98 µs, and amp-fp16 is 1.07 times as fast as fp32. Fused, the step takes 187 µs, and amp-fp16 is 1.18 times as fast as fp32. At 8 times the batch the step takes 315 µs, and amp-fp16 takes 1.2 times as long as fp32. 16 bits start to win between batch 2,048 and batch 4,096, where the gain is 1.1.
</system-out>
  </testsuite>
  <testsuite name="A model that waits for its loader" tests="2" failures="0" errors="0" skipped="0" time="2.018">
    <testcase classname="A model that waits for its loader.cells" name="precision=fp32" time="1.099"/>
    <testcase classname="A model that waits for its loader.cells" name="precision=amp-fp16" time="0.919"/>
    <system-out>input-bound (confirmed): amp-fp16 is no faster than fp32, because the step mostly waits for its batch. A step takes 13.9 ms in fp32 and 14.2 ms in amp-fp16. Products are 9.8% of the first, so Amdahl's law at the GPU's rated peaks predicts a gain of 1.1; the measured gain is 0.98. Waiting for the batch and copying it are 97% of the 16-bit step. With the batch kept on the GPU the step takes 232 µs, and amp-fp16 is 6.1 times as fast as fp32.
</system-out>
  </testsuite>
  <testsuite name="Widths that are no multiple of 8" tests="2" failures="0" errors="0" skipped="0" time="0.480">
    <testcase classname="Widths that are no multiple of 8.cells" name="precision=fp32" time="0.330"/>
    <testcase classname="Widths that are no multiple of 8.cells" name="precision=amp-fp16" time="0.150"/>
    <system-out>unaligned-shape (confirmed): Sizes that are no multiple of 8 make the amp-fp16 step take 4 times as long. A step takes 7.25 ms in fp32 and 2.76 ms in amp-fp16. Products are 97% of the first, so Amdahl's law at the GPU's rated peaks predicts a gain of 12; the measured gain is 2.6. Rows that do not start on 16 bytes get a slower kernel, cutlass::Kernel2&lt;cutlass_75_tensorop_f16_s1688gemm_f16_128x128_tn_align1&gt;. Padded to [2048,2048,2048,16] at batch 8192, which is more work, the step takes 693 µs, and amp-fp16 is 10 times as fast as fp32.
compute-bound (confirmed): amp-fp16 is 2.6 times as fast as fp32, because the step is mostly matrix products. A step takes 7.25 ms in fp32 and 2.76 ms in amp-fp16. Products are 97% of the first, so Amdahl's law at the GPU's rated peaks predicts a gain of 12; the measured gain is 2.6. With tensor cores off the step takes 8.95 ms, and amp-fp16 takes 1.2 times as long as fp32.
</system-out>
  </testsuite>
  <testsuite name="No tensor cores, as on a GTX 1080 Ti" tests="2" failures="0" errors="0" skipped="0" time="0.601">
    <testcase classname="No tensor cores, as on a GTX 1080 Ti.cells" name="precision=fp32" time="0.390"/>
    <testcase classname="No tensor cores, as on a GTX 1080 Ti.cells" name="precision=amp-fp16 tensor_cores=false" time="0.211"/>
    <system-out>no-tensor-cores (confirmed): amp-fp16 takes 1.3 times as long as fp32, because its products do not run on tensor cores. A step takes 7.29 ms in fp32 and 9.18 ms in amp-fp16. Products are 95% of the first, so Amdahl's law at the GPU's rated peaks predicts a gain of 1; the measured gain is 0.79. The values are stored in 16 bits and multiplied with fp32 arithmetic, by sm80_xmma_gemm_f16f16_f32f32_f32_nt_n_tilesize128x256x8_stage3_warpsize2x4x1_ffma_aligna2_alignc2_execute_kernel__5x_cublas. Memory is still 376 MiB against 441 MiB. On tensor cores the step takes 874 µs, and amp-fp16 is 8.3 times as fast as fp32.
</system-out>
  </testsuite>
</testsuites>
