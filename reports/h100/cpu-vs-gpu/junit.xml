<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="5" failures="0" errors="0" skipped="0" time="0.317">
  <testsuite name="Same seed, same data, same classifier. Why do CPU and GPU give different results?" tests="5" failures="0" errors="0" skipped="0" time="0.317">
    <testcase classname="Same seed, same data, same classifier. Why do CPU and GPU give different results?.cells" name="device=cpu precision=fp32" time="0.071"/>
    <testcase classname="Same seed, same data, same classifier. Why do CPU and GPU give different results?.cells" name="device=gpu precision=tf32 init=device" time="0.246"/>
    <testcase classname="Same seed, same data, same classifier. Why do CPU and GPU give different results?.expectations" name="initial-weights is confirmed" time="0.000"/>
    <testcase classname="Same seed, same data, same classifier. Why do CPU and GPU give different results?.expectations" name="dropout-mask is confirmed" time="0.000"/>
    <testcase classname="Same seed, same data, same classifier. Why do CPU and GPU give different results?.expectations" name="input-rounding is confirmed" time="0.000"/>
    <system-out>initial-weights (confirmed): Nearly all of the gap comes from other starting weights and other dropout masks. The two losses differ by up to 0.072, and 74 of 256 predictions differ. The two sides draw their weights from different random streams, so they start as different models. The two sides draw their masks from different random streams, so one seed drops other units on each. In tf32, the products' inputs keep 10 of fp32's 23 mantissa bits. Without these, 2.4e-7 is left.
dropout-mask (confirmed): A gap of 0.057 comes from other dropout masks. The two sides draw their masks from different random streams, so one seed drops other units on each. Removing that takes the gap from 0.057 to 3.2e-5.
input-rounding (confirmed): A gap of 3.2e-5 comes from TF32. In tf32, the products' inputs keep 10 of fp32's 23 mantissa bits. Removing that takes the gap from 3.2e-5 to 2.4e-7.
summation-order (confirmed): With rounding alone, the losses differ by up to 2.4e-7. With the same weights, masks and precision, each device still adds in its own order and has its own exp and log. The first array to differ is layer 1's output. With both sides in fp64 the gap is 2.2e-15.
</system-out>
  </testsuite>
</testsuites>
