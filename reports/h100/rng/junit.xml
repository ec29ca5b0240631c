<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="25" failures="0" errors="0" skipped="0" time="0.256">
  <testsuite name="Why does one seed give other numbers on the GPU?" tests="3" failures="0" errors="0" skipped="0" time="0.130">
    <testcase classname="Why does one seed give other numbers on the GPU?.cells" name="device=cpu" time="0.008"/>
    <testcase classname="Why does one seed give other numbers on the GPU?.cells" name="device=gpu" time="0.121"/>
    <testcase classname="Why does one seed give other numbers on the GPU?.expectations" name="different-generator is confirmed" time="0.000"/>
    <system-out>different-generator (confirmed): The CPU and the GPU have different generators, so one seed gives other values. One side uses PyTorch's CPU generator (MT19937), and the other PyTorch's CUDA generator (Philox). They were predicted to part at index 0, and they do. Drawn on the CPU (draw_on: cpu), the two are equal, bit for bit. Both have the same distribution (chi-square test, p = 0.34).
</system-out>
  </testsuite>
  <testsuite name="Why do two GPUs agree at first, and then part?" tests="11" failures="0" errors="0" skipped="0" time="0.012">
    <testcase classname="Why do two GPUs agree at first, and then part?.cells" name="n=40960 device=emulated:t4" time="0.001"/>
    <testcase classname="Why do two GPUs agree at first, and then part?.cells" name="n=40960 device=emulated:l4" time="0.001"/>
    <testcase classname="Why do two GPUs agree at first, and then part?.cells" name="n=40960 device=gpu" time="0.001"/>
    <testcase classname="Why do two GPUs agree at first, and then part?.cells" name="n=40961 device=emulated:t4" time="0.001"/>
    <testcase classname="Why do two GPUs agree at first, and then part?.cells" name="n=40961 device=emulated:l4" time="0.001"/>
    <testcase classname="Why do two GPUs agree at first, and then part?.cells" name="n=40961 device=gpu" time="0.001"/>
    <testcase classname="Why do two GPUs agree at first, and then part?.cells" name="n=100000 device=emulated:t4" time="0.002"/>
    <testcase classname="Why do two GPUs agree at first, and then part?.cells" name="n=100000 device=emulated:l4" time="0.002"/>
    <testcase classname="Why do two GPUs agree at first, and then part?.cells" name="n=100000 device=gpu" time="0.002"/>
    <testcase classname="Why do two GPUs agree at first, and then part?.expectations" name="launch-geometry is confirmed where n=40961 device=emulated:l4" time="0.000"/>
    <testcase classname="Why do two GPUs agree at first, and then part?.expectations" name="launch-geometry is not confirmed where n=40960" time="0.000"/>
    <system-out>launch-geometry (confirmed): The two GPUs agree on the first 40,960 elements, and then part, because one runs more threads. Each thread reads a subsequence of its own, and PyTorch launches as many as the GPU holds: 40,960 on the T4 and 89,088 on the L4. Past 40,960 elements, the smaller one's threads come round again. They were predicted to part at index 40,960, and they do. Drawn on the CPU (draw_on: cpu), the two are equal, bit for bit. Both have the same distribution (chi-square test, p = 0.68).
</system-out>
  </testsuite>
  <testsuite name="Why did adding a validation pass change the order of my training data?" tests="3" failures="0" errors="0" skipped="0" time="0.001">
    <testcase classname="Why did adding a validation pass change the order of my training data?.cells" name="drawn_before=[1000]" time="0.001"/>
    <testcase classname="Why did adding a validation pass change the order of my training data?.cells" name="drawn_before=[1000,200]" time="0.000"/>
    <testcase classname="Why did adding a validation pass change the order of my training data?.expectations" name="stream-position is confirmed" time="0.000"/>
    <system-out>stream-position (confirmed): An earlier draw moved the stream, so the same seed gives other values. Every call takes the next words of one shared stream, and this one starts at word 999 on one side and at word 1,198 on the other. They were predicted to part at index 0, and they do. Both have the same distribution (chi-square test, p = 0.37).
</system-out>
  </testsuite>
  <testsuite name="Why is randn(15) not the start of randn(16)?" tests="3" failures="0" errors="0" skipped="0" time="0.001">
    <testcase classname="Why is randn(15) not the start of randn(16)?.cells" name="n=15" time="0.000"/>
    <testcase classname="Why is randn(15) not the start of randn(16)?.cells" name="n=16" time="0.000"/>
    <testcase classname="Why is randn(15) not the start of randn(16)?.expectations" name="size-dependent-path is confirmed" time="0.000"/>
    <system-out>size-dependent-path (confirmed): randn(15) is not the start of randn(16). On the CPU, fewer than 16 normals are made one by one in fp64, and more are made in blocks of 16. They were predicted to part at index 0, and they do.
</system-out>
  </testsuite>
  <testsuite name="Do PyTorch, NumPy and cuRAND agree on one seed?" tests="5" failures="0" errors="0" skipped="0" time="0.112">
    <testcase classname="Do PyTorch, NumPy and cuRAND agree on one seed?.cells" name="generator=torch device=cpu" time="0.003"/>
    <testcase classname="Do PyTorch, NumPy and cuRAND agree on one seed?.cells" name="generator=numpy-legacy" time="0.004"/>
    <testcase classname="Do PyTorch, NumPy and cuRAND agree on one seed?.cells" name="generator=numpy" time="0.003"/>
    <testcase classname="Do PyTorch, NumPy and cuRAND agree on one seed?.cells" name="generator=curand-philox device=gpu" time="0.078"/>
    <testcase classname="Do PyTorch, NumPy and cuRAND agree on one seed?.cells" name="generator=curand-xorwow device=gpu" time="0.025"/>
    <system-out>different-generator (confirmed): The libraries turn one seed into other values. One side uses PyTorch's CPU generator (MT19937), and the other NumPy's RandomState (MT19937). Their 32-bit words are the same, but NumPy keeps the high bits and PyTorch the low ones. They were predicted to part at index 0, and they do. Given the same generator, the two are equal, bit for bit. Both have the same distribution (chi-square test, p = 0.3).
</system-out>
  </testsuite>
</testsuites>
