<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="33" failures="0" errors="0" skipped="3" time="8.883">
  <testsuite name="Why is GPU 0 a hundred times slower than the other seven?" tests="11" failures="0" errors="0" skipped="0" time="0.001">
    <testcase classname="Why is GPU 0 a hundred times slower than the other seven?.cells" name="size=1000 reported_by=GPU 0 reported_time=9.8ms" time="0.000"/>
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
  <testsuite name="The same mistake, made for real" tests="12" failures="0" errors="0" skipped="3" time="4.654">
    <testcase classname="The same mistake, made for real.cells" name="size=2048 timer=events" time="0.319"/>
    <testcase classname="The same mistake, made for real.cells" name="size=2048 timer=idle-stream" time="0.419"/>
    <testcase classname="The same mistake, made for real.cells" name="size=2048 timer=host-unsynced" time="0.462"/>
    <testcase classname="The same mistake, made for real.cells" name="size=2048 timer=other-device" time="0.001"><skipped message="events on another device need a second GPU; timer=idle-stream is the same mistake on one"></skipped></testcase>
    <testcase classname="The same mistake, made for real.cells" name="size=4096 timer=events" time="0.232"/>
    <testcase classname="The same mistake, made for real.cells" name="size=4096 timer=idle-stream" time="0.572"/>
    <testcase classname="The same mistake, made for real.cells" name="size=4096 timer=host-unsynced" time="0.571"/>
    <testcase classname="The same mistake, made for real.cells" name="size=4096 timer=other-device" time="0.001"><skipped message="events on another device need a second GPU; timer=idle-stream is the same mistake on one"></skipped></testcase>
    <testcase classname="The same mistake, made for real.cells" name="size=8192 timer=events" time="0.728"/>
    <testcase classname="The same mistake, made for real.cells" name="size=8192 timer=idle-stream" time="0.675"/>
    <testcase classname="The same mistake, made for real.cells" name="size=8192 timer=host-unsynced" time="0.673"/>
    <testcase classname="The same mistake, made for real.cells" name="size=8192 timer=other-device" time="0.001"><skipped message="events on another device need a second GPU; timer=idle-stream is the same mistake on one"></skipped></testcase>
    <system-out>timer-misses-work (confirmed): The timer misses the work. It shows 8.99 µs for a product that takes 338 µs, 38 times as long. The events were on an idle stream, while the work ran on another.
impossible-rate (confirmed): This time is impossible. 31.7 µs for one fp32 product of 8,192³ is 34.7 PFLOP/s. That is 70.2 times what the H100 SXM can do even with TF32 (495 TFLOP/s, NVIDIA H100 datasheet). The timer did not cover the work.
</system-out>
  </testsuite>
  <testsuite name="What does the first call cost?" tests="2" failures="0" errors="0" skipped="0" time="0.580">
    <testcase classname="What does the first call cost?.cells" name="warmup=true" time="0.080"/>
    <testcase classname="What does the first call cost?.cells" name="warmup=false" time="0.500"/>
    <system-out>first-call (confirmed): The first call pays for starting up. In a fresh process it took 381 ms, 5,200 times the 73.2 µs of a later call. Of that, 287 ms went to the driver and the context, 2.9 ms to starting cuBLAS, and 90.9 ms to loading the kernel.
</system-out>
  </testsuite>
  <testsuite name="Does a warm cache matter?" tests="2" failures="0" errors="0" skipped="0" time="0.271">
    <testcase classname="Does a warm cache matter?.cells" name="cache=cold" time="0.202"/>
    <testcase classname="Does a warm cache matter?.cells" name="cache=warm" time="0.069"/>
    <system-out>warm-cache (confirmed): A warm cache flatters the time. Called back to back on the same 16 MiB of data it takes 8.13 µs. With the cache cleared before each call it takes 13.1 µs, 1.61 times as long.
</system-out>
  </testsuite>
  <testsuite name="Do the values and the length of the run matter?" tests="2" failures="0" errors="0" skipped="0" time="2.274">
    <testcase classname="Do the values and the length of the run matter?.cells" name="data=normal" time="1.163"/>
    <testcase classname="Do the values and the length of the run matter?.cells" name="data=zeros" time="1.111"/>
    <system-out>throttling (confirmed): The clock falls under sustained load. Kept busy for 750 ms, the GPU runs at 1.44 GHz and takes 1.68 ms. With a rest before each call it runs at 2 GHz and takes 1.46 ms.
input-values (confirmed): Zeros run faster than real data. On zeros it takes 1.4 ms, and on normal data 1.68 ms, 20% more. The SM clock was 1.74 GHz and 1.44 GHz.
</system-out>
  </testsuite>
  <testsuite name="Why is 4,097 so much slower than 4,096?" tests="2" failures="0" errors="0" skipped="0" time="0.320">
    <testcase classname="Why is 4,097 so much slower than 4,096?.cells" name="size=4096" time="0.166"/>
    <testcase classname="Why is 4,097 so much slower than 4,096?.cells" name="size=4097" time="0.155"/>
    <system-out>unaligned-shape (confirmed): Rows that are not a multiple of 16 bytes get a slower kernel. 4,097³ takes 1.03 ms (134 TFLOP/s). Padded to 4,097 × 4,104 × 4,104, which is more work, it takes 207 µs (668 TFLOP/s). The kernels are cutlass::Kernel2&lt;cutlass_75_tensorop_f16_s1688gemm_f16_256x128_nn_align1&gt; and nvjet_sm90_hsh_192x176_64x4_1x2_h_bz_coopB_NNT.
throttling (consistent): The clock fell while this was timed. For size=4096, the SM clock went from 1.99 GHz to a median of 1.88 GHz. Those samples are kept, since a long run would see that clock too.
</system-out>
  </testsuite>
  <testsuite name="Is the default kernel the fastest?" tests="2" failures="0" errors="0" skipped="0" time="0.783">
    <testcase classname="Is the default kernel the fastest?.cells" name="m=1 n=6144 k=4096" time="0.380"/>
    <testcase classname="Is the default kernel the fastest?.cells" name="size=4096" time="0.403"/>
    <system-out>kernel-choice (confirmed): cuBLASLt has a faster kernel than the default. 1 × 6,144 × 4,096 takes 28.2 µs by default, and 24.7 µs with the fastest of 329 candidates: 1.14 times the rate. The kernels are nvjet_sm90_tst_64x8_64x16_4x1_v_bz_TNT and internal::gemvx::kernel. It changes the result's bits. Of 6,144 outputs, 13 differ, by 1.6e-4 of the result's size.
throttling (consistent): The clock fell while this was timed. For size=4096, the SM clock went from 1.95 GHz to a median of 1.78 GHz. Those samples are kept, since a long run would see that clock too.
</system-out>
  </testsuite>
</testsuites>
