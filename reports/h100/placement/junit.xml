<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="11" failures="0" errors="0" skipped="0" time="4.034">
  <testsuite name="My CUDA program is as slow as the CPU version. Is it using the GPU at all?" tests="5" failures="0" errors="0" skipped="0" time="0.001">
    <testcase classname="My CUDA program is as slow as the CPU version. Is it using the GPU at all?.cells" name="reported_by=&quot;on the GPU&quot; precision=fp64 calls=10 reported_time=493s" time="0.001"/>
    <testcase classname="My CUDA program is as slow as the CPU version. Is it using the GPU at all?.cells" name="reported_by=on the CPU precision=fp64 calls=10 reported_time=483s device=cpu" time="0.000"/>
    <testcase classname="My CUDA program is as slow as the CPU version. Is it using the GPU at all?.cells" name="reported_by=mended precision=fp32 reported_time=270ms" time="0.000"/>
    <testcase classname="My CUDA program is as slow as the CPU version. Is it using the GPU at all?.cells" name="reported_by=mended, first call precision=fp32 reported_time=2.4s" time="0.000"/>
    <testcase classname="My CUDA program is as slow as the CPU version. Is it using the GPU at all?.expectations" name="impossible-rate is not confirmed" time="0.000"/>
    <system-out>not-on-gpu (consistent): This is a CPU's rate, not a GPU's. 49.3 s for one fp64 product of 10,000³ (&quot;on the GPU&quot;) is 40.6 GFLOP/s. A few CPU cores do that. The RTX 2060, the slowest GPU known here, peaks at 200 GFLOP/s in fp64, 4.9 times as much, and a product this large comes near the peak.
first-call (consistent): This time looks like a first call's. It is 2.4 s at 10,000³ (mended, first call), against 270 ms at 10,000³ (mended): a rate 8.9 times lower. A first call also starts CUDA and cuBLAS, and loads its kernel.
</system-out>
  </testsuite>
  <testsuite name="The same mistake, made for real" tests="4" failures="0" errors="0" skipped="0" time="2.909">
    <testcase classname="The same mistake, made for real.cells" name="operands=device" time="0.434"/>
    <testcase classname="The same mistake, made for real.cells" name="operands=host" time="1.581"/>
    <testcase classname="The same mistake, made for real.cells" name="operands=copied" time="0.779"/>
    <testcase classname="The same mistake, made for real.cells" name="allocate=each-call" time="0.115"/>
    <system-out>not-on-gpu (confirmed): The product does not run on the GPU. 192 MiB of GPU memory is allocated, but no kernel runs, and each call takes 2.24 s of CPU time. It takes 138 ms. With the operands on the GPU it takes 2.68 ms, 52 times less.
transfer (confirmed): The time goes to making and copying the inputs. Each call takes 44.1 ms, 17 times the 2.68 ms of the product alone, and uses 449 ms of CPU time. It copies 128 MiB, in 21.4 ms.
allocation (confirmed): Allocating the output in each call adds to the time. A call takes 2.84 ms, against 2.68 ms with one buffer: 169 µs more.
</system-out>
  </testsuite>
  <testsuite name="What rate does this CPU have?" tests="2" failures="0" errors="0" skipped="0" time="1.124">
    <testcase classname="What rate does this CPU have?.cells" name="precision=fp64" time="0.580"/>
    <testcase classname="What rate does this CPU have?.cells" name="precision=fp32" time="0.545"/>
    <system-out>param:precision (confirmed): Changing precision from fp64 to fp32 changes the result and time_s. With nothing else changed: 1,048,576 of the 1,048,576 values of c change, by 2.9e-7 of its norm; time_s goes from 5.54 ms to 2.71 ms, 0.488 times as much (95% interval 0.455 to 0.507).
</system-out>
  </testsuite>
</testsuites>
