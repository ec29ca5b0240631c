<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="harness" tests="31" failures="0" errors="0" skipped="0" time="11.415">
  <testsuite name="Why are two GPUs slower than one?" tests="5" failures="0" errors="0" skipped="0" time="0.001">
    <testcase classname="Why are two GPUs slower than one?.cells" name="ranks=1 gpus=[0] reported_time=35s" time="0.000"/>
    <testcase classname="Why are two GPUs slower than one?.cells" name="ranks=2 gpus=[0,1] reported_time=42s" time="0.000"/>
    <testcase classname="Why are two GPUs slower than one?.cells" name="ranks=2 gpus=[1,2] reported_time=43s" time="0.001"/>
    <testcase classname="Why are two GPUs slower than one?.expectations" name="more-work is confirmed where ranks=2" time="0.000"/>
    <testcase classname="Why are two GPUs slower than one?.expectations" name="topology is not confirmed" time="0.000"/>
    <system-out>more-work (confirmed): 2 GPUs did twice the work of 1 GPU, at 1.67 times the throughput. 2 GPUs did 4,000 steps of 200 samples in 42 s, and 1 GPU did 4,000 steps of 100 samples in 35 s. That is 19,048 against 11,429 samples a second: 1.67 times the throughput, and an efficiency of 83%.
communication (consistent): Each step on 2 GPUs loses 2 ms, which exchanging gradients can explain. A step takes 10.8 ms, where perfect scaling would give 8.75 ms. One time for the whole run cannot tell communication from waiting for a slow rank or for input.
</system-out>
  </testsuite>
  <testsuite name="Do the times in the thread's own log change that?" tests="3" failures="0" errors="0" skipped="0" time="0.000">
    <testcase classname="Do the times in the thread's own log change that?.cells" name="ranks=1 gpus=[0] reported_time=37.9s" time="0.000"/>
    <testcase classname="Do the times in the thread's own log change that?.cells" name="ranks=2 gpus=[0,1] reported_time=42.4s" time="0.000"/>
    <testcase classname="Do the times in the thread's own log change that?.cells" name="ranks=2 gpus=[1,2] reported_time=42.7s" time="0.000"/>
    <system-out>more-work (confirmed): 2 GPUs did twice the work of 1 GPU, at 1.79 times the throughput. 2 GPUs did 4,000 steps of 200 samples in 42.4 s, and 1 GPU did 4,000 steps of 100 samples in 37.9 s. That is 18,868 against 10,554 samples a second: 1.79 times the throughput, and an efficiency of 89%.
communication (consistent): Each step on 2 GPUs loses 1.2 ms, which exchanging gradients can explain. A step takes 10.7 ms, where perfect scaling would give 9.47 ms. One time for the whole run cannot tell communication from waiting for a slow rank or for input.
</system-out>
  </testsuite>
  <testsuite name="The same comparison on real ranks" tests="9" failures="0" errors="0" skipped="0" time="2.563">
    <testcase classname="The same comparison on real ranks.cells" name="scaling=weak ranks=1" time="0.107"/>
    <testcase classname="The same comparison on real ranks.cells" name="scaling=weak ranks=2" time="0.724"/>
    <testcase classname="The same comparison on real ranks.cells" name="scaling=weak ranks=4" time="0.511"/>
    <testcase classname="The same comparison on real ranks.cells" name="scaling=strong ranks=1" time="0.147"/>
    <testcase classname="The same comparison on real ranks.cells" name="scaling=strong ranks=2" time="0.526"/>
    <testcase classname="The same comparison on real ranks.cells" name="scaling=strong ranks=4" time="0.548"/>
    <testcase classname="The same comparison on real ranks.expectations" name="more-work is confirmed where scaling=weak ranks=2" time="0.000"/>
    <testcase classname="The same comparison on real ranks.expectations" name="more-work is not confirmed where scaling=strong" time="0.000"/>
    <testcase classname="The same comparison on real ranks.expectations" name="gradient_error is at most 1e-3" time="0.000"/>
    <system-out>more-work (confirmed): 4 ranks did 4 times the work of 1 rank, at 3.35 times the throughput. 4 ranks did 40 steps of 400 samples in 108 ms, and 1 rank did 40 steps of 100 samples in 90.8 ms. That is 150,091 against 44,813 samples a second in the median step: 3.35 times the throughput, and an efficiency of 84%. With the same work shared out, a step takes 1.63 ms against 2.23 ms on 1 rank: 1.37 times the speed.
small-batch (confirmed): A batch of 25 is too small to keep a rank busy. Alone, one rank computes for 2.84 ms on a batch of 100 and for 1.26 ms on 25, where an even share would be 711 µs. That costs 34% of the step on 4 ranks, before any gradient is sent.
communication (confirmed): Exchanging gradients takes 22% of each step on 4 ranks. A step of 1.63 ms spends 356 µs summing 1.03 MiB in 1 bucket. The efficiency is 43%. With the exchange left out, a step takes 1.21 ms.
start-up (confirmed): Starting 4 ranks takes 41% of so short a run. It takes 76.4 ms to reach the first step, against 7.25 ms on one rank, and the steps take 108 ms in all. No other figure here includes it. It is earned back after about 12 steps.
</system-out>
  </testsuite>
  <testsuite name="What does one late rank do to the others?" tests="2" failures="0" errors="0" skipped="0" time="1.417">
    <testcase classname="What does one late rank do to the others?.cells" name="straggler=0s" time="0.502"/>
    <testcase classname="What does one late rank do to the others?.cells" name="straggler=20ms" time="0.915"/>
    <system-out>straggler (confirmed): Rank 1 is late, and the others wait up to 20.9 ms for it in each step. Rank 1 came last to the all-reduce in 100% of the steps. It computes for 23.2 ms, and the quickest for 2.3 ms. A timer around the backward pass shows 21.6 ms to 22 ms on every rank, because the waiting hides inside the all-reduce, which itself takes 363 µs. Without the delay, the wait is 16.3 µs.
start-up (confirmed): Starting 2 ranks takes 52% of so short a run. It takes 53.7 ms to reach the first step, against 10.2 ms on one rank, and the steps take 50.4 ms in all. No other figure here includes it. It is earned back after about 15 steps.
</system-out>
  </testsuite>
  <testsuite name="Do unequal shards give the right gradient?" tests="4" failures="0" errors="0" skipped="0" time="0.902">
    <testcase classname="Do unequal shards give the right gradient?.cells" name="averaging=by-sample" time="0.450"/>
    <testcase classname="Do unequal shards give the right gradient?.cells" name="averaging=by-rank" time="0.451"/>
    <testcase classname="Do unequal shards give the right gradient?.expectations" name="mean-of-means is confirmed where averaging=by-rank" time="0.000"/>
    <testcase classname="Do unequal shards give the right gradient?.expectations" name="mean-of-means is not confirmed where averaging=by-sample" time="0.000"/>
    <system-out>mean-of-means (confirmed): Averaging the ranks' own means gives the wrong gradient. With shards of 33 or 34 rows, the first step's gradient is off by 0.011 of its norm from one rank's on the same 100 samples. A sample in a smaller shard counts 3% more than the others. With every sample weighted alike, it is off by 1.3e-7.
communication (confirmed): Exchanging gradients takes 26% of each step on 3 ranks. A step of 105 µs spends 27.2 µs summing 38 KiB in 1 bucket. The efficiency is 89%. With the exchange left out, a step takes 80.3 µs.
start-up (confirmed): Starting 3 ranks takes 97% of so short a run. It takes 56.7 ms to reach the first step, against 1.05 ms on one rank, and the steps take 1.66 ms in all. No other figure here includes it. It is earned back after about 470 steps.
jitter (consistent): The ranks take turns at being late, and every step waits for the last. On 3 ranks, a rank waits for 58.3 µs in a step of 163 µs, and no rank came last in more than 50% of the steps. Such waiting grows with the ranks.
</system-out>
  </testsuite>
  <testsuite name="The same on GPUs, through NCCL" tests="2" failures="0" errors="0" skipped="0" time="3.484">
    <testcase classname="The same on GPUs, through NCCL.cells" name="scaling=weak" time="1.844"/>
    <testcase classname="The same on GPUs, through NCCL.cells" name="scaling=strong" time="1.640"/>
    <system-out>more-work (confirmed): 2 ranks did twice the work of 1 rank. 2 ranks went through 4,000 samples, and 1 rank through 2,000. A device was shared, so their times are not compared.
shared-device (confirmed): Ranks took turns on one device, so their times are not scaling. While scaling=weak was timed, 2 ranks had 1 GPU. Its results are still checked, but no speed-up is drawn from its times.
</system-out>
  </testsuite>
  <testsuite name="How good is the model of a step?" tests="1" failures="0" errors="0" skipped="0" time="1.264">
    <testcase classname="How good is the model of a step?.cells" name="device=cpu widths=[784,256,256,10] batch=100 steps=40 link=fitted" time="1.264"/>
    <system-out>projection (consistent): Modelled: on the fitted link, 1,024 ranks reach 77% efficiency, and a second rank pays from a batch of 46. With a batch of 100 on each, the efficiency is 77%, and a step spends 643 µs on communication that nothing hides. A batch of 100 in all leaves ranks without a row. These ranks were not run: the compute times are measured on this CPU, at batches from 1 to 1,024, and the link is fitted to this run's all-reduces among 2 ranks. That link is taken to join any number of ranks.
model-error (consistent): On 4 ranks, which it was not fitted to, the model's step is 2.9% too long. It gives 2.59 ms, of which 478 µs is communication. The measured step takes 2.52 ms, with 351 µs of communication and 17.3 µs of waiting.
</system-out>
  </testsuite>
  <testsuite name="What would more GPUs give?" tests="2" failures="0" errors="0" skipped="0" time="1.783">
    <testcase classname="What would more GPUs give?.cells" name="link=pcie3" time="1.183"/>
    <testcase classname="What would more GPUs give?.cells" name="link=nvlink4" time="0.599"/>
    <system-out>projection (consistent): Modelled: on pcie3 and infiniband-ndr, 1,024 GPUs reach 11% efficiency, and a second GPU pays from a batch of 6,104. With a batch of 256 on each, the efficiency is 11%, and a step spends 2 ms on communication that nothing hides. A batch of 256 in all leaves ranks without a row. These ranks were not run: the compute times are measured on one NVIDIA H100 80GB HBM3, at batches from 1 to 8,192, and the link is 12 GB/s, going by NCCL's tuning model, which has 12 GB/s for PCIe 3.0 x16. Between machines of 8 GPUs it is 48 GB/s for each GPU, going by NCCL's tuning model, which has 12 GB/s for 100 Gbit/s.
</system-out>
  </testsuite>
  <testsuite name="And for a larger model on H100s?" tests="3" failures="0" errors="0" skipped="0" time="0.002">
    <testcase classname="And for a larger model on H100s?.cells" name="link=pcie5" time="0.001"/>
    <testcase classname="And for a larger model on H100s?.cells" name="link=nvlink4" time="0.001"/>
    <testcase classname="And for a larger model on H100s?.cells" name="link=infiniband-hdr" time="0.001"/>
    <system-out>projection (consistent): Modelled: on pcie5 and infiniband-ndr, 1,024 GPUs reach 41% efficiency, and a second GPU pays from a batch of 10,422. With a batch of 8,192 on each, the efficiency is 41%, and a step spends 8.6 ms on communication that nothing hides. With 8,192 in all, it is 0.05%. These ranks were not run: the compute times are the reported one, taken to grow in proportion to the batch, and the link is 48 GB/s, going by NCCL's tuning model, which has 12 GB/s for PCIe 3.0 x16. Between machines of 8 GPUs it is 48 GB/s for each GPU, going by NCCL's tuning model, which has 12 GB/s for 100 Gbit/s.
</system-out>
  </testsuite>
</testsuites>
