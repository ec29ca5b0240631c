#include "multigpu-scaling/workloads/workloads.hpp"

#include <cmath>
#include <numeric>

#include "multigpu-scaling/ranks/team.hpp"
#include "multigpu-scaling/workloads/replica.hpp"
#include "tensor/difference.hpp"
#include "timing/statistics.hpp"

namespace harness::scaling {
namespace {

constexpr std::int64_t most_activations_at_once = 1 << 26;
constexpr std::size_t most_kept_samples = 1000;

double inverse(std::int64_t count) { return 1 / static_cast<double>(count); }

Exchange exchange_for(const Team& team, const Job& job, const mlp::Settings& model,
                      const Shard& shard) {
  if (job.ranks == 1) return {};
  Exchange exchange{.delay_s = team.group().rank() == job.ranks - 1 ? job.straggler_s : 0};
  if (!job.exchange) return exchange;
  exchange.communicator = &team.communicator();
  exchange.buckets = gradient_buckets(model, job.bucket_bytes);
  exchange.overlap = job.overlap.value_or(team.on_gpu());
  exchange.sample_weight =
      inverse(job.average_by_rank ? shard.rows * job.ranks : job.global_batch());
  return exchange;
}

// A batch that one device may not hold is taken in parts, which are added in fp64.
std::vector<double> one_ranks_gradient(Device& device, mlp::Settings model, const mlp::Start& start,
                                       const Job& job) {
  const std::int64_t row =
      std::accumulate(model.widths.begin(), model.widths.end(), std::int64_t{});
  const std::int64_t at_once = std::max(job.fullest_shard(), most_activations_at_once / row);
  model.input = mlp::Input::resident;
  std::vector<double> sum;
  for (std::int64_t first = 0; first < model.batch; first += at_once) {
    Replica part(device, model, start.with_rows(first, std::min(at_once, model.batch - first)),
                 {.sample_weight = inverse(model.batch)});
    const std::vector<double> values = part.gradient().values();
    sum.resize(values.size());
    std::ranges::transform(sum, values, sum.begin(), std::plus());
  }
  return sum;
}

// The worst of any rank.
double gradient_error(const Team& team, const Job& job, const mlp::Settings& model,
                      const mlp::Start& start, const Tensor& gradient) {
  Group& group = team.group();
  std::vector<double> reference = group.rank() == 0
                                      ? one_ranks_gradient(team.device(), model, start, job)
                                      : std::vector<double>(gradient.size());
  group.call(Collective::broadcast, reference.data(), reference.data(), reference.size(),
             DType::fp64);
  const Distance apart =
      distance(gradient, Tensor::view(DType::fp64, {std::ssize(reference)}, reference.data()));
  return group.largest({apart.non_finite > 0 ? not_a_number : apart.relative()}).front();
}

// The mean over all samples, whatever the gradient makes of them.
std::vector<double> global_losses(Group& group, const Job& job, const Shard& shard,
                                  std::vector<double> losses) {
  for (double& loss : losses)
    loss *= static_cast<double>(shard.rows) / static_cast<double>(job.global_batch());
  group.call(Collective::all_reduce, losses.data(), losses.data(), losses.size(), DType::fp64);
  return losses;
}

}  // namespace

void record_throughput(const Run& run, const Job& job, double step_s, double total_s) {
  run.metric("samples", job.samples());
  run.metric("samples_per_s", static_cast<double>(job.global_batch()) / step_s);
  run.metric("step_time_s", step_s);
  run.metric("total_s", total_s);
}

void record_steps(const Run& run, const Job& job, const StepSplit& split, bool devices_were_own) {
  const Estimate step = estimate_median(split.step_s);
  record_throughput(run, job, step.median,
                    std::accumulate(split.step_s.begin(), split.step_s.end(), 0.0));
  // Without an interval, the host compares no times.
  if (devices_were_own) run.interval("step_time_s", step.interval);
  run.series("step_time_s_samples",
             std::span(split.step_s).first(std::min(split.step_s.size(), most_kept_samples)));

  const RankSplit earliest = std::ranges::max(split.ranks, {}, &RankSplit::wait_s);
  const auto record = [&](const std::string& metric, double RankSplit::* part, double value) {
    std::vector<double> by_rank;
    for (const RankSplit& rank : split.ranks) by_rank.push_back(rank.*part);
    run.metric(metric, value);
    run.series(metric + "_by_rank", by_rank);
  };
  record("compute_s", &RankSplit::compute_s, earliest.compute_s);
  record("input_s", &RankSplit::input_s, earliest.input_s);
  record("wait_s", &RankSplit::wait_s, earliest.wait_s);
  run.metric("communication_s", earliest.communication_s);
  if (job.ranks == 1 || !job.exchange) return;
  record("backward_s", &RankSplit::backward_call_s, earliest.backward_call_s);
  record("arrived_last", &RankSplit::last_share,
         std::ranges::max(split.ranks, {}, &RankSplit::last_share).last_share);
}

void run_training(const Run& run, const Job& job) {
  Team team(run, job);
  Group& group = team.group();
  mlp::Settings model = read_model(run.cell().params);
  if (!team.on_gpu()) require_cpu_can_train(model);
  model.batch = job.global_batch();
  const mlp::Start start = mlp::seeded_start(model);
  const Shard shard = shard_of(model.batch, group.rank(), job.ranks);
  const Exchange exchange = exchange_for(team, job, model, shard);
  Replica replica(team.device(), model, start.with_rows(shard.first, shard.rows), exchange);

  // This pass also loads the kernels and connects the ranks, so it counts as start-up.
  const Tensor gradient = replica.gradient();
  run.metric("start_up_s", group.largest({team.age_s()}).front());
  if (job.exchange) run.metric("gradient_error", gradient_error(team, job, model, start, gradient));

  const std::unique_ptr<Marks> marks = team.marks();
  std::vector<StepTimes> steps;
  const bool devices_were_own = team.has_devices_to_itself([&] {
    group.barrier();
    steps = replica.train(job.steps, *marks, job.ranks > 1 ? Detail::parts : Detail::whole_steps);
  });
  record_steps(run, job, split_steps(group.gather_values(steps)), devices_were_own);
  run.series("loss", global_losses(group, job, shard, replica.losses()));
  if (exchange.communicator) run.fact("overlap", exchange.overlap);
  team.finish();
}

}  // namespace harness::scaling
