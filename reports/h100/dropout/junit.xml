<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="13" failures="0" errors="0" skipped="0" time="0.140">
  <testsuite name="Why does one seed give other dropout masks on the GPU?" tests="3" failures="0" errors="0" skipped="0" time="0.122">
    <testcase classname="Why does one seed give other dropout masks on the GPU?.cells" name="device=cpu" time="0.004"/>
    <testcase classname="Why does one seed give other dropout masks on the GPU?.cells" name="device=gpu" time="0.118"/>
    <testcase classname="Why does one seed give other dropout masks on the GPU?.expectations" name="different-generator is confirmed" time="0.000"/>
    <system-out>different-generator (confirmed): The CPU and the GPU have different generators, so one seed gives other masks. One side uses PyTorch's CPU generator (MT19937), and the other PyTorch's CUDA generator (Philox). They were predicted to part at index 0, and they do. From there on they agree on 50% of the elements, where chance gives 50%. Drawn on the CPU (masks: cpu), the two are equal, bit for bit. Both have the same distribution (chi-square test, p = 0.58).
</system-out>
  </testsuite>
  <testsuite name="Why does autocast change the mask on one GPU?" tests="4" failures="0" errors="0" skipped="0" time="0.005">
    <testcase classname="Why does autocast change the mask on one GPU?.cells" name="dtype=fp32" time="0.003"/>
    <testcase classname="Why does autocast change the mask on one GPU?.cells" name="dtype=fp16" time="0.002"/>
    <testcase classname="Why does autocast change the mask on one GPU?.expectations" name="vector-width is confirmed" time="0.000"/>
    <testcase classname="Why does autocast change the mask on one GPU?.expectations" name="shared-random-numbers is confirmed" time="0.000"/>
    <system-out>vector-width (confirmed): Autocast changes the dropout mask, even on one GPU with one seed. CUDA's dropout takes as many neighbours at once as fit 16 aligned bytes and divide the size: 8 for fp16, against 4 for fp32. The width decides which random word each element gets. They were predicted to part at index 4, and first differ at 5, as chance allows. From there on they agree on 50% of the elements, where chance gives 50%. Drawn on the CPU (masks: cpu), the two are equal, bit for bit. Both have the same distribution (chi-square test, p = 0.72).
shared-random-numbers (confirmed): Two successive fp16 dropouts share random numbers. At width 8, each thread reads more random words than the call reserves, and the next call reads them again. At the 32,768 places where that happens, of 65,536, the second mask agrees with the first 100% of the time, where chance gives 50%. In fp32 the same places agree 50% of the time.
</system-out>
  </testsuite>
  <testsuite name="Why does a slice or a transpose change the mask?" tests="4" failures="0" errors="0" skipped="0" time="0.009">
    <testcase classname="Why does a slice or a transpose change the mask?.cells" name="layout=contiguous" time="0.003"/>
    <testcase classname="Why does a slice or a transpose change the mask?.cells" name="layout=offset" time="0.002"/>
    <testcase classname="Why does a slice or a transpose change the mask?.cells" name="layout=strided" time="0.001"/>
    <testcase classname="Why does a slice or a transpose change the mask?.cells" name="layout=transposed" time="0.003"/>
    <system-out>vector-width (confirmed): The mask depends on how many elements a GPU thread takes at once. CUDA's dropout takes as many neighbours at once as fit 16 aligned bytes and divide the size: 1 for fp32 that starts 1 element into its buffer, against 4 for fp32. The width decides which random word each element gets. They were predicted to part at index 1, and first differ at 2, as chance allows. From there on they agree on 50% of the elements, where chance gives 50%. Drawn on the CPU (masks: cpu), the two are equal, bit for bit. Both have the same distribution (chi-square test, p = 0.81).
memory-order (confirmed): A transposed tensor gets the same mask in another order. The mask is laid over the elements as they lie in memory. They were predicted to part at index 1, and they do. From there on they agree on 50% of the elements, where chance gives 50%. Both have the same distribution (chi-square test, p = 1).
</system-out>
  </testsuite>
  <testsuite name="Why did upgrading past PyTorch 2.6 change my CPU masks?" tests="2" failures="0" errors="0" skipped="0" time="0.004">
    <testcase classname="Why did upgrading past PyTorch 2.6 change my CPU masks?.cells" name="cpu_masks=mkl" time="0.002"/>
    <testcase classname="Why did upgrading past PyTorch 2.6 change my CPU masks?.cells" name="cpu_masks=mt19937" time="0.002"/>
    <system-out>different-generator (confirmed): PyTorch 2.7 changed how the CPU draws masks, so one seed gives other ones. One side uses MKL's MCG31m1, as PyTorch did up to 2.6, and the other PyTorch's CPU generator (MT19937). They were predicted to part at index 0, and they do. From there on they agree on 50% of the elements, where chance gives 50%. Given the same generator, the two are equal, bit for bit. Both have the same distribution (chi-square test, p = 0.56).
</system-out>
  </testsuite>
</testsuites>
