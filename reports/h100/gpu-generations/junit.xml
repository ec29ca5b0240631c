<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="13" failures="0" errors="0" skipped="0" time="0.589">
  <testsuite name="Does the same product give the same bits on every GPU?" tests="9" failures="0" errors="0" skipped="0" time="0.428">
    <testcase classname="Does the same product give the same bits on every GPU?.cells" name="device=emulated:v100" time="0.024"/>
    <testcase classname="Does the same product give the same bits on every GPU?.cells" name="device=emulated:t4" time="0.011"/>
    <testcase classname="Does the same product give the same bits on every GPU?.cells" name="device=emulated:a100" time="0.009"/>
    <testcase classname="Does the same product give the same bits on every GPU?.cells" name="device=emulated:rtx4090" time="0.011"/>
    <testcase classname="Does the same product give the same bits on every GPU?.cells" name="device=emulated:h100" time="0.012"/>
    <testcase classname="Does the same product give the same bits on every GPU?.cells" name="device=emulated:b200" time="0.009"/>
    <testcase classname="Does the same product give the same bits on every GPU?.cells" name="device=cuda" time="0.352"/>
    <testcase classname="Does the same product give the same bits on every GPU?.expectations" name="accumulator-truncation is confirmed where device=emulated:v100" time="0.000"/>
    <testcase classname="Does the same product give the same bits on every GPU?.expectations" name="accumulator-truncation is not confirmed where device=emulated:b200" time="0.000"/>
    <system-out>accumulator-truncation (confirmed): The tensor cores' generation explains the difference. The results differ by 4.5e-6 of their size, and by up to 1.5e-3 in one output. Their errors against the exact product are 2.9e-4 (fp16 on emulated:v100) and 2.9e-4 (fp16 on emulated:h100). fp16 on emulated:v100: inputs rounded to fp16, Volta-class tensor cores, K not split. fp16 on emulated:h100: inputs rounded to fp16, Hopper-class tensor cores, K not split.
summation-order (confirmed): The order of summation explains the difference. The results differ by 3.6e-6 of their size, and by up to 1.1e-3 in one output. Their errors against the exact product are 2.9e-4 (fp16 on cuda:0) and 2.9e-4 (fp16 on emulated:h100). fp16 on cuda:0: inputs rounded to fp16, Hopper-class tensor cores, K split 3 ways; all 16,384 outputs reproduced exactly. fp16 on emulated:h100: inputs rounded to fp16, Hopper-class tensor cores, K not split.
</system-out>
  </testsuite>
  <testsuite name="And in fp8?" tests="4" failures="0" errors="0" skipped="0" time="0.161">
    <testcase classname="And in fp8?.cells" name="device=emulated:b200" time="0.017"/>
    <testcase classname="And in fp8?.cells" name="device=emulated:rtx4090" time="0.008"/>
    <testcase classname="And in fp8?.cells" name="device=emulated:h100" time="0.007"/>
    <testcase classname="And in fp8?.cells" name="device=cuda" time="0.130"/>
    <system-out>accumulator-truncation (confirmed): The tensor cores' generation explains the difference. The result of e4m3 on emulated:rtx4090 is 99 times further from the exact product than that of e4m3 on emulated:b200 (0.066 against 6.7e-4). e4m3 on emulated:rtx4090: inputs rounded to e4m3, Ada-class tensor cores, K not split. e4m3 on emulated:b200: inputs rounded to e4m3, Blackwell-class tensor cores, K not split.
summation-order (confirmed): The order of summation is 0.1% of the difference. Each addition rounds, so another order gives other last bits. Neither order is wrong.
</system-out>
  </testsuite>
</testsuites>
