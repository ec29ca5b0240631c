<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="33" failures="0" errors="0" skipped="3" time="9.640">
  <testsuite name="Why is GPU 0 a hundred times slower than the other seven?" tests="11" failures="0" errors="0" skipped="0" time="0.002">
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.cells" name="size=1000 reported_by=GPU 0 reported_time=9.8ms" time="0.001"/>
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.cells" name="size=10000 reported_by=GPU 0 reported_time=25.7ms" time="0.000"/>
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.cells" name="size=20000 reported_by=GPU 0 reported_time=190.6ms" time="0.000"/>
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.cells" name="size=40000 reported_by=GPU 0 reported_time=1.5365s" time="0.000"/>
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.cells" name="size=1000 reported_by=the first of the others reported_time=80.3ms" time="0.000"/>
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.cells" name="size=1000 reported_by=the others reported_time=10.1ms" time="0.000"/>
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.cells" name="size=10000 reported_by=the others reported_time=300µs" time="0.000"/>
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.cells" name="size=20000 reported_by=the others reported_time=400µs" time="0.000"/>
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.cells" name="size=40000 reported_by=the others reported_time=700µs" time="0.000"/>
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.expectations" name="impossible-rate is confirmed where reported_by=the others" time="0.000"/>
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.expectations" name="impossible-rate is not confirmed where reported_by=GPU 0" time="0.000"/>
    <system-out>impossible-rate (confirmed): The time of the others is impossible. 700 µs for one fp32 product of 40,000³ (the others) is 183 PFLOP/s. That is 166 times what the B200, the fastest GPU known here, can do even with TF32 (1.1 PFLOP/s, NVIDIA Blackwell datasheet). The timer did not cover the work. The 1.54 s reported for the same product (GPU 0) is possible: 83.3 TFLOP/s.
timer-misses-work (consistent): These times do not grow with the work. From 300 µs at 10,000³ to 700 µs at 40,000³ (the others), the work grows 64 times and the time by a factor of 2.3. They are what launching a product takes, not what running it takes.
first-call (consistent): This time looks like a first call's. It is 80.3 ms at 1,000³ (the first of the others), against 9.8 ms at 1,000³ (GPU 0): a rate 8.2 times lower. A first call also starts CUDA and cuBLAS, and loads its kernel.
</system-out>
  </testsuite>
  <testsuite name="The same mistake, made for real" tests="12" failures="0" errors="0" skipped="3" time="4.797">
    <testcase classname="The same mistake, made for real.cells" name="size=2048 timer=events" time="0.383"/>
    <testcase classname="The same mistake, made for real.cells" name="size=2048 timer=idle-stream" time="0.256"/>
    <testcase classname="The same mistake, made for real.cells" name="size=2048 timer=host-unsynced" time="0.476"/>
    <testcase classname="The same mistake, made for real.cells" name="size=2048 timer=other-device" time="0.002"><skipped message="events on another device need a second GPU; timer=idle-stream is the same mistake on one"></skipped></testcase>
    <testcase classname="The same mistake, made for real.cells" name="size=4096 timer=events" time="0.281"/>
    <testcase classname="The same mistake, made for real.cells" name="size=4096 timer=idle-stream" time="0.580"/>
    <testcase classname="The same mistake, made for real.cells" name="size=4096 timer=host-unsynced" time="0.580"/>
    <testcase classname="The same mistake, made for real.cells" name="size=4096 timer=other-device" time="0.001"><skipped message="events on another device need a second GPU; timer=idle-stream is the same mistake on one"></skipped></testcase>
    <testcase classname="The same mistake, made for real.cells" name="size=8192 timer=events" time="0.856"/>
    <testcase classname="The same mistake, made for real.cells" name="size=8192 timer=idle-stream" time="0.693"/>
    <testcase classname="The same mistake, made for real.cells" name="size=8192 timer=host-unsynced" time="0.689"/>
    <testcase classname="The same mistake, made for real.cells" name="size=8192 timer=other-device" time="0.001"><skipped message="events on another device need a second GPU; timer=idle-stream is the same mistake on one"></skipped></testcase>
    <system-out>timer-misses-work (confirmed): The timer misses the work. It shows 10.8 µs for a product that takes 342 µs, 32 times as long. The events were on an idle stream, while the work ran on another.
impossible-rate (confirmed): This time is impossible. 33.9 µs for one fp32 product of 8,192³ is 32.5 PFLOP/s. That is 65.6 times what the H100 SXM can do even with TF32 (495 TFLOP/s, NVIDIA H100 datasheet). The timer did not cover the work.
</system-out>
  </testsuite>
  <testsuite name="What does the first call cost?" tests="2" failures="0" errors="0" skipped="0" time="0.705">
    <testcase classname="What does the first call cost?.cells" name="warmup=true" time="0.087"/>
    <testcase classname="What does the first call cost?.cells" name="warmup=false" time="0.618"/>
    <system-out>first-call (confirmed): The first call pays for starting up. In a fresh process it took 481 ms, 6,400 times the 75.2 µs of a later call. Of that, 354 ms went to the driver and the context, 3.28 ms to starting cuBLAS, and 124 ms to loading the kernel.
</system-out>
  </testsuite>
  <testsuite name="Does a warm cache matter?" tests="2" failures="0" errors="0" skipped="0" time="0.348">
    <testcase classname="Does a warm cache matter?.cells" name="cache=cold" time="0.274"/>
    <testcase classname="Does a warm cache matter?.cells" name="cache=warm" time="0.075"/>
    <system-out>warm-cache (confirmed): A warm cache flatters the time. Called back to back on the same 16 MiB of data it takes 8.16 µs. With the cache cleared before each call it takes 13 µs, 1.59 times as long.
</system-out>
  </testsuite>
  <testsuite name="Do the values and the length of the run matter?" tests="2" failures="0" errors="0" skipped="0" time="2.469">
    <testcase classname="Do the values and the length of the run matter?.cells" name="data=normal" time="1.297"/>
    <testcase classname="Do the values and the length of the run matter?.cells" name="data=zeros" time="1.172"/>
    <system-out>throttling (confirmed): The clock falls under sustained load. Kept busy for 750 ms, the GPU runs at 1.47 GHz and takes 1.65 ms. With a rest before each call it runs at 2 GHz and takes 1.41 ms.
input-values (confirmed): Zeros run faster than real data. On zeros it takes 1.36 ms, and on normal data 1.65 ms, 21% more. The SM clock was 1.79 GHz and 1.47 GHz.
</system-out>
  </testsuite>
  <testsuite name="Why is 4,097 so much slower than 4,096?" tests="2" failures="0" errors="0" skipped="0" time="0.402">
    <testcase classname="Why is 4,097 so much slower than 4,096?.cells" name="size=4096" time="0.209"/>
    <testcase classname="Why is 4,097 so much slower than 4,096?.cells" name="size=4097" time="0.193"/>
    <system-out>unaligned-shape (confirmed): Rows that are not a multiple of 16 bytes get a slower kernel. 4,097³ takes 1.02 ms (135 TFLOP/s). Padded to 4,097 × 4,104 × 4,104, which is more work, it takes 201 µs (686 TFLOP/s). The kernels are cutlass::Kernel2&lt;cutlass_75_tensorop_f16_s1688gemm_f16_256x128_nn_align1&gt; and nvjet_sm90_hsh_192x176_64x4_1x2_h_bz_coopB_NNT.
</system-out>
  </testsuite>
  <testsuite name="Is the default kernel the fastest?" tests="2" failures="0" errors="0" skipped="0" time="0.917">
    <testcase classname="Is the default kernel the fastest?.cells" name="m=1 n=6144 k=4096" time="0.416"/>
    <testcase classname="Is the default kernel the fastest?.cells" name="size=4096" time="0.501"/>
    <system-out>kernel-choice (confirmed): cuBLASLt has a faster kernel than the default. 1 × 6,144 × 4,096 takes 27.6 µs by default, and 24.7 µs with the fastest of 241 candidates: 1.12 times the rate. The kernels are nvjet_sm90_tst_64x8_64x16_4x1_v_bz_TNT and internal::gemvx::kernel. It changes the result's bits. Of 6,144 outputs, 13 differ, by 1.6e-4 of the result's size.
throttling (consistent): The clock fell while this was timed. For size=4096, the SM clock went from 1.98 GHz to a median of 1.84 GHz. Those samples are kept, since a long run would see that clock too.
</system-out>
  </testsuite>
</testsuites>
