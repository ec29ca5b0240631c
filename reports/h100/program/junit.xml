<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="2" failures="0" errors="0" skipped="0" time="21.561">
  <testsuite name="program device=cpu,cuda python3 tests/programs/torch/convnet.py --device {device}" tests="2" failures="0" errors="0" skipped="0" time="21.561">
    <testcase classname="program device=cpu,cuda python3 tests/programs/torch/convnet.py --device {device}.cells" name="device=cpu" time="12.899"/>
    <testcase classname="program device=cpu,cuda python3 tests/programs/torch/convnet.py --device {device}.cells" name="device=cuda" time="8.662"/>
    <system-out>hidden-tf32 (confirmed): TF32 rounds the inputs of convolution in conv1, at convnet.py:29. It keeps 10 of fp32's 23 fraction bits, and that first such op is off by 3e-4. With NVIDIA_TF32_OVERRIDE=0, the results go from 2.4e-4 to 7.6e-7 apart.
Place: tests/programs/torch/convnet.py:29, in conv1 (convolution)
rounding (confirmed): The two runs compute the same, and differ by rounding. In fp64 their results are 1.2e-15 apart. The baseline's are 4.1e-7 from those of fp64, and this run's 5.9e-7. In this run, most is lost by convolution in fp32 with TF32 allowed, in conv1, at convnet.py:29.
Place: tests/programs/torch/convnet.py:29, in conv1 (convolution)
</system-out>
  </testsuite>
</testsuites>
