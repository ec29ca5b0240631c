<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="23" failures="0" errors="0" skipped="0" time="4.400">
  <testsuite name="Why does my matrix product differ between CPU and GPU?" tests="23" failures="0" errors="0" skipped="0" time="4.400">
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=128 device=cpu precision=fp32" time="0.075"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=128 device=gpu precision=fp32" time="0.402"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=128 device=gpu precision=tf32" time="0.118"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=128 device=gpu precision=fp16" time="0.217"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=128 device=gpu precision=bf16" time="0.212"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=256 device=cpu precision=fp32" time="0.096"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=256 device=gpu precision=fp32" time="0.092"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=256 device=gpu precision=tf32" time="0.116"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=256 device=gpu precision=fp16" time="0.107"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=256 device=gpu precision=bf16" time="0.165"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=512 device=cpu precision=fp32" time="0.511"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=512 device=gpu precision=fp32" time="0.109"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=512 device=gpu precision=tf32" time="0.118"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=512 device=gpu precision=fp16" time="0.127"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=512 device=gpu precision=bf16" time="0.181"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=1024 device=cpu precision=fp32" time="0.765"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=1024 device=gpu precision=fp32" time="0.222"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=1024 device=gpu precision=tf32" time="0.226"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=1024 device=gpu precision=fp16" time="0.255"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.cells" name="size=1024 device=gpu precision=bf16" time="0.284"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.expectations" name="rel_error is at most 1e-5 where precision=fp32" time="0.000"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.expectations" name="rel_error is at most 1e-3 where precision=tf32" time="0.000"/>
    <testcase classname="Why does my matrix product differ between CPU and GPU?.expectations" name="beyond-rounding is not confirmed" time="0.000"/>
    <system-out>input-rounding (confirmed): TF32 explains the difference. The result of tf32 on cuda:0 is 1,000 times further from the exact product than that of fp32 on cpu (2.9e-4 against 2.9e-7). tf32 on cuda:0: inputs rounded to TF32, Hopper-class tensor cores, K not split; all 1,048,576 outputs reproduced exactly. fp32 on cpu: an fp32 FMA chain in blocks of 320 (in some parts of C, each in 2 interleaved sums); all 1,048,576 outputs reproduced exactly. TF32 is 99% of the difference.
accumulator-truncation (confirmed): Truncation in the tensor cores is 0.84% of the difference. Hopper-class tensor cores add 8 products at a time, and cut each off 25 bits below the largest. The error is biased toward zero, so it grows with K.
summation-order (confirmed): The order of summation is 0.2% of the difference. Each addition rounds, so another order gives other last bits. Neither order is wrong.
output-rounding (confirmed): Rounding the output to fp16 is 41% of the difference. fp16 keeps 10 mantissa bits of the result.
</system-out>
  </testsuite>
</testsuites>
