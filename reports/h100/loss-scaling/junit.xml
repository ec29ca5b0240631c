<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="21" failures="0" errors="0" skipped="0" time="1.039">
  <testsuite name="Why does fp16 training need a loss scale?" tests="6" failures="0" errors="0" skipped="0" time="0.914">
    <testcase classname="Why does fp16 training need a loss scale?.cells" name="precision=fp32" time="0.328"/>
    <testcase classname="Why does fp16 training need a loss scale?.cells" name="precision=amp-fp16 loss_scale=none" time="0.234"/>
    <testcase classname="Why does fp16 training need a loss scale?.cells" name="precision=amp-fp16 loss_scale=dynamic" time="0.120"/>
    <testcase classname="Why does fp16 training need a loss scale?.cells" name="precision=amp-bf16" time="0.233"/>
    <testcase classname="Why does fp16 training need a loss scale?.expectations" name="gradient-underflow is confirmed where precision=amp-fp16 loss_scale=none" time="0.000"/>
    <testcase classname="Why does fp16 training need a loss scale?.expectations" name="gradient-underflow is not confirmed where loss_scale=dynamic" time="0.000"/>
    <system-out>gradient-underflow (confirmed): 3.7% of the gradients flush to zero in fp16. In step 3, with no loss scale, 3.7% of the gradients are zero in fp16 and not in fp32. Anything below 3e-8 becomes zero, and layer 1 loses 12%. With a loss scale of 1,048,576 it is 0%. The last loss is then 2.305 against 2.305.
</system-out>
  </testsuite>
  <testsuite name="What if the scale is too large?" tests="3" failures="0" errors="0" skipped="0" time="0.025">
    <testcase classname="What if the scale is too large?.cells" name="loss_scale=dynamic" time="0.020"/>
    <testcase classname="What if the scale is too large?.cells" name="loss_scale=8388608" time="0.005"/>
    <testcase classname="What if the scale is too large?.expectations" name="overflow is confirmed" time="0.000"/>
    <system-out>overflow (confirmed): Layer 2's bias gradient overflows fp16 in step 1. In fp32, from the same weights, its largest value is 0.0274, and fp16 ends at 65,504. The loss scale is 8,388,608, which makes that 229,708. With a dynamic scale, every step stays finite.
</system-out>
  </testsuite>
  <testsuite name="Why is my loss NaN in fp16, when bf16 is fine?" tests="4" failures="0" errors="0" skipped="0" time="0.031">
    <testcase classname="Why is my loss NaN in fp16, when bf16 is fine?.cells" name="precision=fp32" time="0.010"/>
    <testcase classname="Why is my loss NaN in fp16, when bf16 is fine?.cells" name="precision=amp-fp16" time="0.005"/>
    <testcase classname="Why is my loss NaN in fp16, when bf16 is fine?.cells" name="precision=amp-bf16" time="0.016"/>
    <testcase classname="Why is my loss NaN in fp16, when bf16 is fine?.expectations" name="overflow is confirmed where precision=amp-fp16" time="0.000"/>
    <system-out>overflow (confirmed): The input overflows fp16 in step 1. In fp32, from the same weights, its largest value is 79,816, and fp16 ends at 65,504. With amp-bf16, every step stays finite.
</system-out>
  </testsuite>
  <testsuite name="Why does model.bfloat16() stop learning?" tests="4" failures="0" errors="0" skipped="0" time="0.049">
    <testcase classname="Why does model.bfloat16() stop learning?.cells" name="precision=fp32" time="0.018"/>
    <testcase classname="Why does model.bfloat16() stop learning?.cells" name="precision=amp-bf16" time="0.016"/>
    <testcase classname="Why does model.bfloat16() stop learning?.cells" name="precision=bf16" time="0.016"/>
    <testcase classname="Why does model.bfloat16() stop learning?.expectations" name="lost-updates is confirmed where precision=bf16" time="0.000"/>
    <system-out>lost-updates (confirmed): 97% of the updates are lost, because the weights are bf16. The median weight is 0.059, where bf16 numbers lie 2.4e-4 apart, and the median update is 5.2e-6. An update of under half that spacing rounds back to the old weight. With fp32 master weights 0.011% are lost, and the last loss is 2.3007 against 2.3281.
</system-out>
  </testsuite>
  <testsuite name="Why does Adam give NaN after model.half()?" tests="4" failures="0" errors="0" skipped="0" time="0.020">
    <testcase classname="Why does Adam give NaN after model.half()?.cells" name="precision=fp32" time="0.007"/>
    <testcase classname="Why does Adam give NaN after model.half()?.cells" name="precision=amp-fp16" time="0.008"/>
    <testcase classname="Why does Adam give NaN after model.half()?.cells" name="precision=fp16" time="0.004"/>
    <testcase classname="Why does Adam give NaN after model.half()?.expectations" name="epsilon-underflow is confirmed where precision=fp16" time="0.000"/>
    <system-out>epsilon-underflow (confirmed): Adam's epsilon of 1e-8 is zero in fp16, and step 1 ruins the weights. The smallest fp16 number is 6e-8, so a weight whose gradient is zero, or squares to zero, is divided by zero. Layer 1's updated weights are the first to be infinite or NaN. With an epsilon of 1e-4, that step stays finite.
</system-out>
  </testsuite>
</testsuites>
