<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="13" failures="0" errors="0" skipped="0" time="3.230">
  <testsuite name="Why does one row give other numbers alone than in a batch?" tests="13" failures="0" errors="0" skipped="0" time="3.230">
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cuda precision=tf32 m=1" time="0.339"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cuda precision=tf32 m=32" time="0.186"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cuda precision=tf32 m=4096" time="0.219"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cuda precision=bf16 m=1" time="0.313"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cuda precision=bf16 m=32" time="0.259"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cuda precision=bf16 m=4096" time="0.251"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cuda precision=fp32 m=1" time="0.113"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cuda precision=fp32 m=32" time="0.115"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cuda precision=fp32 m=4096" time="0.166"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cpu precision=fp32 m=1" time="0.333"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cpu precision=fp32 m=32" time="0.187"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.cells" name="device=cpu precision=fp32 m=4096" time="0.748"/>
    <testcase classname="Why does one row give other numbers alone than in a batch?.expectations" name="beyond-rounding is not confirmed" time="0.000"/>
    <system-out>input-rounding (confirmed): TF32 explains the difference. The same row's outputs alone and in a batch of 4,096 differ by 2.9e-4 of their size, and by up to 0.052 in one output. device=cuda precision=tf32 m=4096: inputs rounded to TF32, Hopper-class tensor cores, K not split; all 65,536 sampled outputs reproduced exactly. device=cuda precision=tf32 m=1: an fp32 FMA chain in 16 interleaved sums added as a tree; all 1,024 sampled outputs reproduced exactly. TF32 is 98% of the difference.
accumulator-truncation (confirmed): Truncation in the tensor cores is 1.6% of the difference. Hopper-class tensor cores add 8 products at a time, and cut each off 25 bits below the largest. The error is biased toward zero, so it grows with K.
summation-order (confirmed): The order of summation is 0.27% of the difference. Each addition rounds, so another order gives other last bits. Neither order is wrong.
mode-ignored (confirmed): TF32 was allowed, and not used. At 1 × 2,048 × 2,048, every compared output of tf32 on cuda:0 is reproduced by an fp32 FMA chain in 16 interleaved sums added as a tree. The kernel was internal::gemvx::kernel.
</system-out>
  </testsuite>
</testsuites>
