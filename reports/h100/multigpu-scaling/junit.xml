<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="31" failures="0" errors="0" skipped="0" time="13.243">
  <testsuite name="Why are two GPUs slower than one?" tests="5" failures="0" errors="0" skipped="0" time="0.001">
    <testcase classname="Why are two GPUs slower than one?.cells" name="ranks=1 gpus=[0] reported_time=35s" time="0.001"/>
    <testcase classname="Why are two GPUs slower than one?.cells" name="ranks=2 gpus=[0,1] reported_time=42s" time="0.000"/>
    <testcase classname="Why are two GPUs slower than one?.cells" name="ranks=2 gpus=[1,2] reported_time=43s" time="0.000"/>
    <testcase classname="Why are two GPUs slower than one?.expectations" name="more-work is confirmed where ranks=2" time="0.000"/>
    <testcase classname="Why are two GPUs slower than one?.expectations" name="topology is not confirmed" time="0.000"/>
    <system-out>more-work (confirmed): 2 GPUs did twice the work of 1 GPU, at 1.67 times the throughput. 2 GPUs did 4,000 steps of 200 samples in 42 s, and 1 GPU did 4,000 steps of 100 samples in 35 s. That is 19,048 against 11,429 samples a second: 1.67 times the throughput, and an efficiency of 83%.
communication (consistent): Each step on 2 GPUs loses 2 ms, which exchanging gradients can explain. A step takes 10.8 ms, where perfect scaling would give 8.75 ms. One time for the whole run cannot tell communication from waiting for a slow rank or for input.
</system-out>
  </testsuite>
  <testsuite name="Do the times in the thread's own log change that?" tests="3" failures="0" errors="0" skipped="0" time="0.001">
    <testcase classname="Do the times in the thread's own log change that?.cells" name="ranks=1 gpus=[0] reported_time=37.9s" time="0.000"/>
    <testcase classname="Do the times in the thread's own log change that?.cells" name="ranks=2 gpus=[0,1] reported_time=42.4s" time="0.000"/>
    <testcase classname="Do the times in the thread's own log change that?.cells" name="ranks=2 gpus=[1,2] reported_time=42.7s" time="0.000"/>
    <system-out>more-work (confirmed): 2 GPUs did twice the work of 1 GPU, at 1.79 times the throughput. 2 GPUs did 4,000 steps of 200 samples in 42.4 s, and 1 GPU did 4,000 steps of 100 samples in 37.9 s. That is 18,868 against 10,554 samples a second: 1.79 times the throughput, and an efficiency of 89%.
communication (consistent): Each step on 2 GPUs loses 1.2 ms, which exchanging gradients can explain. A step takes 10.7 ms, where perfect scaling would give 9.47 ms. One time for the whole run cannot tell communication from waiting for a slow rank or for input.
</system-out>
  </testsuite>
  <testsuite name="The same comparison on real ranks" tests="9" failures="0" errors="0" skipped="0" time="3.714">
    <testcase classname="The same comparison on real ranks.cells" name="scaling=weak ranks=1" time="0.172"/>
    <testcase classname="The same comparison on real ranks.cells" name="scaling=weak ranks=2" time="1.342"/>
    <testcase classname="The same comparison on real ranks.cells" name="scaling=weak ranks=4" time="0.861"/>
    <testcase classname="The same comparison on real ranks.cells" name="scaling=strong ranks=1" time="0.196"/>
    <testcase classname="The same comparison on real ranks.cells" name="scaling=strong ranks=2" time="0.483"/>
    <testcase classname="The same comparison on real ranks.cells" name="scaling=strong ranks=4" time="0.660"/>
    <testcase classname="The same comparison on real ranks.expectations" name="more-work is confirmed where scaling=weak ranks=2" time="0.000"/>
    <testcase classname="The same comparison on real ranks.expectations" name="more-work is not confirmed where scaling=strong" time="0.000"/>
    <testcase classname="The same comparison on real ranks.expectations" name="gradient_error is at most 1e-3" time="0.000"/>
    <system-out>more-work (confirmed): 2 ranks did twice the work of 1 rank, at 1.76 times the throughput. 2 ranks did 40 steps of 200 samples in 163 ms, and 1 rank did 40 steps of 100 samples in 145 ms. That is 50,118 against 28,490 samples a second in the median step: 1.76 times the throughput, and an efficiency of 88%. With the same work shared out, a step takes 2.76 ms against 3.51 ms on 1 rank: 1.27 times the speed.
communication (confirmed): Exchanging gradients takes 15% of each step on 2 ranks. A step of 2.76 ms spends 409 µs summing 1.03 MiB in 1 bucket. The efficiency is 64%. With the exchange left out, a step takes 2.17 ms.
start-up (confirmed): Starting 2 ranks takes 39% of so short a run. It takes 105 ms to reach the first step, against 12.2 ms on one rank, and the steps take 163 ms in all. No other figure here includes it. It is earned back after about 31 steps.
shared-device (confirmed): Another process took time on this device. While scaling=weak ranks=4 was timed, on rank 1, its threads waited for a core 26% of the time. Its times may be too long. Its results are still checked, but no speed-up is drawn from its times.
</system-out>
  </testsuite>
  <testsuite name="What does one late rank do to the others?" tests="2" failures="0" errors="0" skipped="0" time="1.546">
    <testcase classname="What does one late rank do to the others?.cells" name="straggler=0s" time="0.507"/>
    <testcase classname="What does one late rank do to the others?.cells" name="straggler=20ms" time="1.039"/>
    <system-out>straggler (confirmed): Rank 1 is late, and the others wait up to 22.4 ms for it in each step. Rank 1 came last to the all-reduce in 100% of the steps. It computes for 25.8 ms, and the quickest for 3.83 ms. A timer around the backward pass shows 23.3 ms to 24.4 ms on every rank, because the waiting hides inside the all-reduce, which itself takes 619 µs. Without the delay, the wait is 404 µs.
shared-device (confirmed): Another process took time on this device. While ranks=1 was timed, on rank 0, its threads waited for a core 100% of the time. Its times may be too long. Its results are still checked, but no speed-up is drawn from its times.
</system-out>
  </testsuite>
  <testsuite name="Do unequal shards give the right gradient?" tests="4" failures="0" errors="0" skipped="0" time="1.205">
    <testcase classname="Do unequal shards give the right gradient?.cells" name="averaging=by-sample" time="0.503"/>
    <testcase classname="Do unequal shards give the right gradient?.cells" name="averaging=by-rank" time="0.701"/>
    <testcase classname="Do unequal shards give the right gradient?.expectations" name="mean-of-means is confirmed where averaging=by-rank" time="0.000"/>
    <testcase classname="Do unequal shards give the right gradient?.expectations" name="mean-of-means is not confirmed where averaging=by-sample" time="0.000"/>
    <system-out>mean-of-means (confirmed): Averaging the ranks' own means gives the wrong gradient. With shards of 33 or 34 rows, the first step's gradient is off by 0.011 of its norm from one rank's on the same 100 samples. A sample in a smaller shard counts 3% more than the others. With every sample weighted alike, it is off by 1.3e-7.
communication (confirmed): Exchanging gradients takes 28% of each step on 3 ranks. A step of 140 µs spends 38.8 µs summing 37.5 KiB in 1 bucket. The efficiency is 84%. With the exchange left out, a step takes 101 µs.
start-up (confirmed): Starting 3 ranks takes 99% of so short a run. It takes 143 ms to reach the first step, against 1.38 ms on one rank, and the steps take 1.87 ms in all. No other figure here includes it. It is earned back after about 820 steps.
</system-out>
  </testsuite>
  <testsuite name="The same on GPUs, through NCCL" tests="2" failures="0" errors="0" skipped="0" time="3.748">
    <testcase classname="The same on GPUs, through NCCL.cells" name="scaling=weak" time="1.957"/>
    <testcase classname="The same on GPUs, through NCCL.cells" name="scaling=strong" time="1.791"/>
    <system-out>more-work (confirmed): 2 ranks did twice the work of 1 GPU. 2 ranks went through 4,000 samples, and 1 GPU through 2,000. A device was shared, so their times are not compared.
shared-device (confirmed): Ranks took turns on one device, so their times are not scaling. While scaling=weak was timed, 2 ranks had 1 GPU. Its times may be too long. Its results are still checked, but no speed-up is drawn from its times.
</system-out>
  </testsuite>
  <testsuite name="How good is the model of a step?" tests="1" failures="0" errors="0" skipped="0" time="1.281">
    <testcase classname="How good is the model of a step?.cells" name="device=cpu widths=[784,256,256,10] batch=100 steps=40 link=fitted" time="1.281"/>
    <system-out>projection (consistent): Modelled: on the fitted link, 1,024 ranks reach 79% efficiency, and a second rank pays from a batch of 34. With a batch of 100 on each, the efficiency is 79%, and a step spends 898 µs on communication that nothing hides. A batch of 100 in all leaves ranks without a row. These ranks were not run: the compute times are measured on this CPU, at batches from 1 to 512, and the link is fitted to this run's all-reduces among 2 ranks. That link is taken to join any number of ranks.
model-error (consistent): On 4 ranks, which it was not fitted to, the model's step is 1.6% too long. It gives 4.14 ms, of which 670 µs is communication. The measured step takes 4.07 ms, with 550 µs of communication and 25.5 µs of waiting.
</system-out>
  </testsuite>
  <testsuite name="What would more GPUs give?" tests="2" failures="0" errors="0" skipped="0" time="1.745">
    <testcase classname="What would more GPUs give?.cells" name="link=pcie3" time="1.102"/>
    <testcase classname="What would more GPUs give?.cells" name="link=nvlink4" time="0.644"/>
    <system-out>projection (consistent): Modelled: on pcie3 and infiniband-ndr, 1,024 GPUs reach 10% efficiency, and a second GPU pays from a batch of 6,198. With a batch of 256 on each, the efficiency is 10%, and a step spends 2.2 ms on communication that nothing hides. A batch of 256 in all leaves ranks without a row. These ranks were not run: the compute times are measured on one NVIDIA H100 80GB HBM3, at batches from 1 to 8,192, and the link is 12 GB/s, going by NCCL's tuning model, which has 12 GB/s for PCIe 3.0 x16. Between machines of 8 GPUs it is 48 GB/s for each GPU, going by NCCL's tuning model, which has 12 GB/s for 100 Gbit/s.
</system-out>
  </testsuite>
  <testsuite name="And for a larger model on H100s?" tests="3" failures="0" errors="0" skipped="0" time="0.002">
    <testcase classname="And for a larger model on H100s?.cells" name="link=pcie5" time="0.001"/>
    <testcase classname="And for a larger model on H100s?.cells" name="link=nvlink4" time="0.001"/>
    <testcase classname="And for a larger model on H100s?.cells" name="link=infiniband-hdr" time="0.001"/>
    <system-out>projection (consistent): Modelled: on pcie5 and infiniband-ndr, 1,024 GPUs reach 41% efficiency, and a second GPU pays from a batch of 10,462. With a batch of 8,192 on each, the efficiency is 41%, and a step spends 8.61 ms on communication that nothing hides. With 8,192 in all, it is 0.05%. These ranks were not run: the compute times are the reported one, taken to grow in proportion to the batch, and the link is 48 GB/s, going by NCCL's tuning model, which has 12 GB/s for PCIe 3.0 x16. Between machines of 8 GPUs it is 48 GB/s for each GPU, going by NCCL's tuning model, which has 12 GB/s for 100 Gbit/s.
</system-out>
  </testsuite>
</testsuites>
