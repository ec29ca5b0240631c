<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="12" failures="0" errors="0" skipped="0" time="28.618">
  <testsuite name="Why does my PyTorch script give another loss on the GPU?" tests="4" failures="0" errors="0" skipped="0" time="8.445">
    <testcase classname="Why does my PyTorch script give another loss on the GPU?.cells" name="device=cpu" time="3.940"/>
    <testcase classname="Why does my PyTorch script give another loss on the GPU?.cells" name="device=cuda" time="4.505"/>
    <testcase classname="Why does my PyTorch script give another loss on the GPU?.expectations" name="different-generator is confirmed where device=cuda" time="0.000"/>
    <testcase classname="Why does my PyTorch script give another loss on the GPU?.expectations" name="different-computation is not confirmed" time="0.000"/>
    <system-out>different-generator (confirmed): The two runs draw other dropout masks in dropout, at my_results.py:47. The baseline draws from the CPU's Mersenne Twister and this run from the GPU's Philox. One seed gives them unrelated numbers. With the baseline's masks, the results go from 8.1e-3 to 1.2e-7 apart.
Place: /opt/harness/experiments/my_results.py:47, in dropout (native_dropout)
rounding (confirmed): The two runs compute the same, and differ by rounding. In fp64 their results are 1.2e-16 apart. The baseline's are 5.2e-8 from those of fp64, and this run's 9.5e-8. In this run, most is lost by mm in fp32 in the backward pass of blocks.2.down, at my_results.py:35.
Place: /opt/harness/experiments/my_results.py:35, in blocks.2.down (mm)
</system-out>
  </testsuite>
  <testsuite name="Is fused attention the same as mine?" tests="4" failures="0" errors="0" skipped="0" time="9.334">
    <testcase classname="Is fused attention the same as mine?.cells" name="attention=eager" time="4.714"/>
    <testcase classname="Is fused attention the same as mine?.cells" name="attention=sdpa" time="4.620"/>
    <testcase classname="Is fused attention the same as mine?.expectations" name="rounding is confirmed where attention=sdpa" time="0.000"/>
    <testcase classname="Is fused attention the same as mine?.expectations" name="different-computation is not confirmed" time="0.000"/>
    <system-out>rounding (confirmed): The two runs compute the same, and differ by rounding. In fp64 their results are 0 apart. The baseline's are 2.2e-4 from those of fp64, and this run's 3.1e-4. In this run, most is lost by mm in bf16 in the backward pass of blocks.0.down, at my_results.py:35. A replay gives the bits of the product at my_results.py:35: output rounded to bf16.
Place: /opt/harness/experiments/my_results.py:35, in blocks.0.down (mm)
</system-out>
  </testsuite>
  <testsuite name="Is my port right, or does bf16 hide a bug?" tests="4" failures="0" errors="0" skipped="0" time="10.839">
    <testcase classname="Is my port right, or does bf16 hide a bug?.cells" name="port=right" time="6.161"/>
    <testcase classname="Is my port right, or does bf16 hide a bug?.cells" name="port=wrong" time="4.678"/>
    <testcase classname="Is my port right, or does bf16 hide a bug?.expectations" name="different-computation is confirmed where port=wrong" time="0.000"/>
    <testcase classname="Is my port right, or does bf16 hide a bug?.expectations" name="rounding is not confirmed" time="0.000"/>
    <system-out>different-computation (confirmed): The two runs compute different things: they part in blocks.2.norm2, at my_results.py:35. native_layer_norm takes eps=1e-05 in the baseline, and eps=1e-06 here. In fp64 the results at my_results.py:60 are still 8.7e-9 apart, so it is not rounding, although rounding (9.3e-5) is larger and hides it.
Place: /opt/harness/experiments/my_results.py:35, in blocks.2.norm2 (native_layer_norm)
</system-out>
  </testsuite>
</testsuites>
