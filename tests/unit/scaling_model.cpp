// The arithmetic of data-parallel steps: shards, buckets, links, projections and checked results.
#include <doctest/doctest.h>

#include <cmath>
#include <cstring>

#include "common/device/cpu/cpu_device.hpp"
#include "multigpu-scaling/model/projection.hpp"
#include "multigpu-scaling/model/shards.hpp"
#include "multigpu-scaling/model/step_split.hpp"
#include "multigpu-scaling/workloads/collective.hpp"
#include "multigpu-scaling/workloads/replica.hpp"

namespace harness::scaling::scaling_model_tests {

namespace {

doctest::Approx near(double value) { return doctest::Approx(value).epsilon(1e-6).scale(0); }

// 1 µs for each sample forward and 2 µs backward, 10 µs to update, and 1 MB a bucket at 1 GB/s.
Projection simple(bool overlap, std::size_t buckets) {
  return {ComputeCurve({{1000, 1e-3, 2e-3, 10e-6}}),
          {Link{.bandwidth = 1e9}},
          std::vector(buckets, 1e6),
          overlap};
}

// Copies all but the last value.
class Lossy : public Communicator {
 public:
  void call(Collective /*collective*/, const void* in, void* out, std::size_t count,
            DType /*type*/) override {
    std::memcpy(out, in, (count - 1) * sizeof(float));
  }
  void start_sum(void* /*values*/, std::size_t /*count*/, DType /*type*/) override {}
  void join_sums() override {}
  void finish() override {}
};

}  // namespace

TEST_SUITE_BEGIN("scaling_model");

TEST_CASE("shards cover the batch once") {
  for (const int ranks : {1, 3, 7, 100}) {
    std::int64_t next = 0;
    for (int rank = 0; rank < ranks; ++rank) {
      const Shard shard = shard_of(100, rank, ranks);
      CHECK(shard.first == next);
      CHECK(std::abs(shard.rows * ranks - 100) < ranks);
      next += shard.rows;
    }
    CHECK(next == 100);
  }
}

TEST_CASE("buckets fill from the last layer") {
  const std::vector<std::int64_t> layers{10, 50, 30, 5};
  const std::vector<Bucket> buckets = buckets_of(layers, 32);
  REQUIRE(buckets.size() == 3);
  CHECK((buckets[0].first_layer == 2 && buckets[0].last_layer == 3 && buckets[0].bytes == 35));
  CHECK((buckets[1].bytes == 50 && buckets[2].bytes == 10));
  CHECK(buckets_of(layers, 1000).size() == 1);
  CHECK(buckets_of(layers, 1).size() == 4);
}

TEST_CASE("a bucket counts the gradients, and not the gaps between their arrays") {
  CHECK(gradient_buckets({.widths = {2, 2}}, 1 << 20).front().bytes == (2 * 2 + 2) * 4);
}

TEST_CASE("waiting is told from communication by who came last") {
  const StepTimes early{0, 1, 2, 5.5, 1};
  const StepTimes late{0, 1, 7, 0.5, 1};
  std::vector by_rank{std::vector(8, early), std::vector(8, late)};
  by_rank[0][3].forward_s = by_rank[1][3].forward_s = 100;  // one slow step changes nothing
  const StepSplit split = split_steps(by_rank);
  CHECK((split.ranks[0].wait_s == 5 && split.ranks[1].wait_s == 0));
  CHECK((split.ranks[0].communication_s == 0.5 && split.ranks[0].compute_s == 4));
  CHECK(split.ranks[0].backward_call_s == split.ranks[1].backward_call_s);
  CHECK(split.ranks[1].last_share == 1);
  for (const std::size_t steps : {1, 2, 3})
    CHECK(split_steps({std::vector(steps, late)}).ranks[0].compute_s == 9);
}

TEST_CASE("busbw is as nccl-tests defines it") {
  CHECK(bus_factor(Collective::all_reduce, 8) == 1.75);
  CHECK(bus_factor(Collective::all_gather, 8) == 0.875);
  CHECK(bus_factor(Collective::reduce_scatter, 4) == 0.75);
  CHECK(bus_factor(Collective::broadcast, 8) == 1);
}

TEST_CASE("the fit finds a latency beside times a thousand times as long") {
  std::vector<double> bytes;
  std::vector<double> seconds;
  for (const std::int64_t size : sweep_sizes(4, 1 << 28)) {
    bytes.push_back(static_cast<double>(size));
    seconds.push_back(7e-6 + bytes.back() / 12e9);
  }
  const LineFit exact = *fit_line(bytes, seconds);
  CHECK((exact.latency_s == near(7e-6) && exact.bandwidth == near(12e9) &&
         exact.worst_misfit < 1e-9));
  CHECK(fitted_link(exact, 2).all_reduce_s(1e6, 2) == near(exact.seconds(1e6)));
  seconds.back() *= 1.1;
  CHECK(fit_line(bytes, seconds)->latency_s == doctest::Approx(7e-6).epsilon(0.01).scale(0));
}

TEST_CASE("the fit has no negative term, and needs two sizes") {
  const std::vector sizes{1e3, 2e3, 4e3};
  CHECK(std::isinf(fit_line(sizes, std::vector{3.0, 2.0, 1.0})->bandwidth));
  CHECK(fit_line(sizes, std::vector{1.0, 4.0, 16.0})->latency_s == 0);
  CHECK(!fit_line(std::vector{8.0, 8.0}, std::vector{1.0, 2.0}));
}

TEST_CASE("large arrays take the ring, and many ranks the tree") {
  const Link link{.call_s = 3e-6, .hop_s = 1e-6, .bandwidth = 1e9, .is_network = true};
  CHECK(link.all_reduce_s(1e9, 1) == 0);
  CHECK(link.all_reduce_s(1e9, 4) == near(9e-6 + 1.5));
  CHECK(link.all_reduce_s(0, 1024) == near(23e-6));
}

TEST_CASE("latencies are those of NCCL's tuning model") {
  CHECK(link_named("nvlink3").all_reduce_s(0, 8) == near(6.8e-6 + 14 * 0.6e-6));
  CHECK(link_named("pcie4").all_reduce_s(0, 8) == near(6.8e-6 + 14e-6));
  const Cluster four_each{link_named("nvlink3"), link_named("infiniband-edr"), 4};
  CHECK(four_each.all_reduce_s(0, 8) == near(6.8e-6 + 12 * 0.6e-6 + 2 * 2.7e-6));  // the ring
  CHECK(four_each.all_reduce_s(0, 1024) == near(6.8e-6 + 2 * (3 * 0.6e-6 + 8 * 5e-6)));
}

TEST_CASE("between machines, the slower of the link and the cards sets the rate") {
  const auto busbw = [](const char* link, const char* network, int each, int ranks) {
    const Cluster cluster{link_named(link), link_named(network), each};
    return bus_factor(Collective::all_reduce, ranks) * 1e18 / cluster.all_reduce_s(1e18, ranks);
  };
  CHECK(busbw("nvlink4", "infiniband-edr", 8, 8) == near(18 * 20.6e9));
  CHECK(busbw("nvlink4", "infiniband-edr", 8, 32) == near(8 * 12e9));
  CHECK(busbw("nvlink4", "infiniband-ndr", 8, 32) == near(18 * 20.6e9));
  CHECK(busbw("pcie3", "infiniband-ndr", 4, 8) == near(12e9));
  CHECK(busbw("nvlink4", "infiniband-edr", 4, 8) == near(1.75 * 4 * 12e9));
}

TEST_CASE("compute times are interpolated, and never fall with the batch") {
  const ComputeCurve curve({{8, 4, 0, 1}, {2, 9, 0, 1}, {4, 2, 0, 1}});
  CHECK(curve.at(2).step_s() == 3);
  CHECK(curve.at(6).step_s() == 4);
  CHECK(curve.at(16).step_s() == 9);
}

TEST_CASE("overlap hides all but the last bucket of a long backward pass") {
  CHECK(simple(false, 4).communication_s(2, 10'000) == near(4e-3));
  CHECK(simple(true, 4).communication_s(2, 10'000) == near(1e-3));
  CHECK(simple(true, 4).communication_s(2, 1000) == near(4e-3 - 1.5e-3));
  CHECK(simple(true, 4).weak_efficiency(1, 100) == 1);
}

TEST_CASE("a second rank pays once half the compute outweighs the exchange") {
  const Projection projection = simple(false, 1);
  CHECK(projection.break_even_batch() == 668);  // 3 µs · 334 > 1 ms
  CHECK(projection.strong_efficiency(2, 668) > 0.5);
  CHECK(projection.strong_efficiency(2, 666) < 0.5);

  Projection launch_bound = projection;  // flat up to a batch of 4,096
  launch_bound.compute = ComputeCurve({{1, 1e-3, 2e-3, 0}, {4096, 1e-3, 2e-3, 0}});
  CHECK(*launch_bound.break_even_batch() == doctest::Approx(4096.0 * 4 / 3).epsilon(0.01));
  launch_bound.cluster.link.bandwidth = 1;
  CHECK(!launch_bound.break_even_batch());
}

TEST_CASE("a collective's wrong value is caught") {
  const std::unique_ptr<Group> group = lone_rank();
  const std::shared_ptr<Device> cpu = cpu_device();
  Lossy lossy;
  const CollectiveCall sound(*group, *group, *cpu, Collective::all_reduce, 4099);
  const CollectiveCall faulty(*group, lossy, *cpu, Collective::all_reduce, 4096);
  CHECK(sound.bytes() == 4096);
  CHECK(sound.measure(0.01).median_s > 0);
  CHECK_THROWS_WITH(faulty.measure(0.01),
                    "the all-reduce of 4 KiB is wrong: value 1023 is nan, and should be 48");
}

TEST_SUITE_END();

}  // namespace harness::scaling::scaling_model_tests
