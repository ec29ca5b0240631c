<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="18" failures="0" errors="0" skipped="0" time="2.236">
  <testsuite name="Why do two correct fp32 products differ?" tests="4" failures="0" errors="0" skipped="0" time="0.060">
    <testcase classname="Why do two correct fp32 products differ?.cells" name="result=cpu.npy" time="0.028"/>
    <testcase classname="Why do two correct fp32 products differ?.cells" name="result=gpu-fp32.npy" time="0.031"/>
    <testcase classname="Why do two correct fp32 products differ?.expectations" name="summation-order is confirmed" time="0.000"/>
    <testcase classname="Why do two correct fp32 products differ?.expectations" name="replay_match is at least 100%" time="0.000"/>
    <system-out>summation-order (confirmed): The order of summation explains the difference. The result of cpu.npy is 1.7 times further from the exact product than that of gpu-fp32.npy (2.9e-7 against 1.7e-7). gpu-fp32.npy: an fp32 FMA chain in blocks of 68; all 256 outputs reproduced exactly. cpu.npy: an fp32 FMA chain in blocks of 196; all 256 outputs reproduced exactly.
</system-out>
  </testsuite>
  <testsuite name="Why is x·y - x·y not zero?" tests="3" failures="0" errors="0" skipped="0" time="0.048">
    <testcase classname="Why is x·y - x·y not zero?.cells" name="result=fma.safetensors#separate" time="0.033"/>
    <testcase classname="Why is x·y - x·y not zero?.cells" name="result=fma.safetensors#fused" time="0.015"/>
    <testcase classname="Why is x·y - x·y not zero?.expectations" name="fma-contraction is confirmed" time="0.000"/>
    <system-out>fma-contraction (confirmed): Fused multiply-add explains the difference. The results differ by up to 0.018 in one output. fma.safetensors#fused: an fp32 FMA chain; its one output reproduced exactly. fma.safetensors#separate: fp32 products rounded before they are added; its one output reproduced exactly.
cancellation (confirmed): Cancellation magnifies the error. The terms cancel to exactly zero, where random signs would give about 0.91. Each rounding is relative to the terms, so fma.safetensors#fused is off by up to 0.018, and is still correct.
</system-out>
  </testsuite>
  <testsuite name="Does the library split K?" tests="3" failures="0" errors="0" skipped="0" time="0.628">
    <testcase classname="Does the library split K?.cells" name="device=emulated:h100" time="0.021"/>
    <testcase classname="Does the library split K?.cells" name="device=cpu" time="0.254"/>
    <testcase classname="Does the library split K?.cells" name="device=cuda" time="0.353"/>
    <system-out>summation-order (confirmed): The order of summation explains the difference. The result of fp32 on emulated:h100 is 6.3 times further from the exact product than that of fp32 on cpu (1.6e-6 against 2.5e-7). fp32 on cpu: an fp32 FMA chain in blocks of 320 (in some parts of C, each in 2 interleaved sums); all 4,096 outputs reproduced exactly. fp32 on emulated:h100: an fp32 FMA chain.
</system-out>
  </testsuite>
  <testsuite name="Does the thread count change the result?" tests="3" failures="0" errors="0" skipped="0" time="0.392">
    <testcase classname="Does the thread count change the result?.cells" name="threads=1" time="0.125"/>
    <testcase classname="Does the thread count change the result?.cells" name="threads=2" time="0.092"/>
    <testcase classname="Does the thread count change the result?.cells" name="threads=4" time="0.175"/>
    <system-out>summation-order (confirmed): The order of summation explains the difference. The results differ by 1.3e-7 of their size, and by up to 6.9e-5 in one output. Their errors against the exact product are 2.9e-7 (threads=2) and 2.9e-7 (threads=1). threads=2: an fp32 FMA chain in blocks of 320 (in some parts of C, each in 2 interleaved sums); all 62,500 outputs reproduced exactly. threads=1: an fp32 FMA chain in blocks of 320 (in some parts of C, each in 2 interleaved sums); all 62,500 outputs reproduced exactly.
</system-out>
  </testsuite>
  <testsuite name="Does a second run give the same bits?" tests="5" failures="0" errors="0" skipped="0" time="1.108">
    <testcase classname="Does a second run give the same bits?.cells" name="device=cpu" time="0.461"/>
    <testcase classname="Does a second run give the same bits?.cells" name="device=cpu (run 2)" time="0.510"/>
    <testcase classname="Does a second run give the same bits?.cells" name="device=cuda" time="0.071"/>
    <testcase classname="Does a second run give the same bits?.cells" name="device=cuda (run 2)" time="0.066"/>
    <testcase classname="Does a second run give the same bits?.expectations" name="summation-order is not confirmed" time="0.000"/>
    <system-out>summation-order (ruled-out): The results are identical. device=cpu (run 2) and device=cpu agree in every one of 4,096 outputs. device=cpu (run 2): an fp32 FMA chain in blocks of 320 (in some parts of C, each in 2 interleaved sums); all 4,096 outputs reproduced exactly.
</system-out>
  </testsuite>
</testsuites>
