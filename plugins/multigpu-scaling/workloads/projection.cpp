#include "multigpu-scaling/workloads/workloads.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <set>

#include "multigpu-scaling/ranks/team.hpp"
#include "multigpu-scaling/workloads/collective.hpp"
#include "multigpu-scaling/workloads/replica.hpp"
#include "support/numbers.hpp"
#include "timing/statistics.hpp"

namespace harness::scaling {
namespace {

constexpr double ladder_time_s = 0.02;  // for each batch but the cell's own
constexpr double own_time_s = 0.25;
// A step this long keeps any device busy, so from there on time grows with the batch.
constexpr double saturated_step_s = 0.01;
constexpr std::int64_t most_activations = 1 << 26;

// A step's time does not depend on its rows being distinct, and drawing them is slow.
mlp::Start with_rows_repeated(const mlp::Start& start, std::int64_t rows) {
  const auto repeated = [&](const Tensor& tensor) {
    Shape shape = tensor.shape();
    shape.front() = rows;
    Tensor longer(tensor.dtype(), shape);
    const std::string_view from = tensor.bytes();
    for (std::size_t at = 0; at < longer.bytes().size(); at += from.size())
      from.copy(longer.data<char>() + at, longer.bytes().size() - at);
    return longer;
  };
  return {start.parameters, repeated(start.x), repeated(start.labels)};
}

ComputeTime time_batch(const Team& team, Marks& marks, const mlp::Settings& model,
                       const mlp::Start& start, std::int64_t batch) {
  Replica replica(team.device(), model, with_rows_repeated(start, batch));
  const double rough_s = replica.train(2, marks, Detail::parts).back().step_s();
  const double count = (batch == model.batch ? own_time_s : ladder_time_s) / rough_s;
  const std::vector<StepTimes> steps =
      replica.train(std::llround(std::clamp(count, 3.0, 1000.0)), marks, Detail::parts);
  const auto median_of = [&](double StepTimes::* part) {
    std::vector<double> seconds;
    for (const StepTimes& step : steps) seconds.push_back(step.*part);
    return median(seconds);
  };
  return {static_cast<double>(batch),
          median_of(&StepTimes::input_s) + median_of(&StepTimes::forward_s),
          median_of(&StepTimes::backward_s), median_of(&StepTimes::update_s)};
}

// The cell's batch, and each power of two up to one that saturates the device.
std::vector<ComputeTime> time_batches(const Team& team, const mlp::Settings& model) {
  if (!team.on_gpu()) require_cpu_can_train(model);
  const mlp::Start start = mlp::seeded_start(model);
  const std::unique_ptr<Marks> marks = team.marks();
  const std::int64_t row =
      std::accumulate(model.widths.begin(), model.widths.end(), std::int64_t{});
  std::vector<ComputeTime> times;
  for (std::int64_t batch = 1; batch < model.batch || batch * row <= most_activations; batch *= 2) {
    if (batch == model.batch) continue;
    times.push_back(time_batch(team, *marks, model, start, batch));
    const double step_s = times.back().step_s();
    if (batch > model.batch && step_s >= std::max(saturated_step_s, 4 * times.front().step_s()))
      break;
  }
  times.push_back(time_batch(team, *marks, model, start, model.batch));
  return times;
}

// A backward pass has two products for each one of the forward pass.
ComputeTime reported_compute(const Job& job) {
  const double step_s = *job.reported_time_s / static_cast<double>(job.steps);
  return {static_cast<double>(job.batch), step_s / 3, step_s * 2 / 3, 0};
}

Link fit_link(const Team& team, double largest_bucket) {
  constexpr double time_limit_s = 0.05;
  constexpr std::int64_t least_top = 4096;
  std::vector<double> bytes;
  std::vector<double> seconds;
  for (const std::int64_t size :
       sweep_sizes(4, std::max(least_top, std::int64_t(largest_bucket)))) {
    const CollectiveCall call(team.group(), team.communicator(), team.device(),
                              Collective::all_reduce, size);
    bytes.push_back(static_cast<double>(call.bytes()));
    seconds.push_back(call.measure(time_limit_s).median_s);
  }
  return fitted_link(fit_line(bytes, seconds).value(), team.group().size());
}

std::set<int> projected_ranks(const Job& job) {
  std::set counts{3, 6, job.ranks, std::max(job.fit_ranks, 1), std::max(2 * job.fit_ranks, 1)};
  for (int ranks = 1; ranks <= most_projected_ranks; ranks *= 2) counts.insert(ranks);
  return counts;
}

}  // namespace

void record_projection(const Run& run, const Job& job, const Projection& projection) {
  const auto batch = static_cast<double>(job.batch);
  const auto record = [&](const char* name, auto of_ranks) {
    std::vector<double> values;
    for (const int ranks : projected_ranks(job)) values.push_back(of_ranks(ranks));
    run.series(name, values);
  };
  record("efficiency_ranks", [](int ranks) { return ranks; });
  record("efficiency_weak", [&](int ranks) { return projection.weak_efficiency(ranks, batch); });
  record("efficiency_strong",
         [&](int ranks) { return projection.strong_efficiency(ranks, batch); });
  record("step_time_s_weak", [&](int ranks) { return projection.step_s(ranks, batch); });
  record("communication_s_weak",
         [&](int ranks) { return projection.communication_s(ranks, batch); });

  const auto rows = static_cast<double>(job.fullest_shard());
  const double step_s = projection.step_s(job.ranks, rows);
  const std::optional<std::int64_t> break_even = projection.break_even_batch();
  run.source(Source::modelled);
  run.metric("efficiency", job.strong ? projection.strong_efficiency(job.ranks, batch)
                                      : projection.weak_efficiency(job.ranks, batch));
  run.metric("break_even_batch", break_even ? static_cast<double>(*break_even) : HUGE_VAL);
  run.metric("samples_per_s", static_cast<double>(job.global_batch()) / step_s);
  run.metric("step_time_s", step_s);
  run.metric("compute_s", projection.compute.at(rows).step_s());
  run.metric("communication_s", projection.communication_s(job.ranks, rows));
  const Cluster& cluster = projection.cluster;
  run.metric("busbw", cluster.link.bandwidth);
  run.fact("overlap", projection.overlap);
  run.fact("link_from", cluster.link.source);
  if (cluster.network) run.fact("network_from", cluster.network->source);
}

void run_projection(const Run& run, const Job& job, const std::vector<double>& bucket_bytes) {
  const Map& params = run.cell().params;
  Cluster cluster{job.fit_ranks > 0 ? Link() : link_named(job.link)};
  if (const Value* network = params.find("network")) {
    cluster.network = link_named(network->text());
    cluster.gpus_per_node = static_cast<int>(params.at("gpus_per_node").integer());
  }
  std::vector<ComputeTime> times;
  bool on_gpu = job.device != "cpu";
  if (job.fit_ranks > 0 || !job.reported_time_s) {
    Team team(run, job);
    if (team.crowding())
      throw Skip(fmt::format("no link can be fitted on a shared device, and {}", *team.crowding()));
    on_gpu = team.on_gpu();
    team.has_devices_to_itself([&] {
      if (job.fit_ranks > 0) cluster.link = fit_link(team, std::ranges::max(bucket_bytes));
      if (team.group().rank() == 0 && !job.reported_time_s)
        times = time_batches(team, read_model(params));
    });
    team.finish();
    if (team.group().rank() > 0) return;
    if (!times.empty()) {
      run.fact("compute_from",
               fmt::format("measured on {}, at batches from 1 to {}",
                           on_gpu ? "one " + team.device().info().product : "this CPU",
                           quantity(std::ranges::max(times, {}, &ComputeTime::batch).batch, "")));
    }
  }
  if (!on_gpu && job.fit_ranks == 0 && !job.reported_time_s) {
    run.note(
        "The projection's compute times are a CPU's. A GPU computes far faster over the same link, "
        "so its efficiency would be lower and its break-even batch larger.");
  }
  if (job.reported_time_s) {
    times = {reported_compute(job)};
    run.fact("compute_from", "the reported one, taken to grow in proportion to the batch");
  }
  record_projection(run, job,
                    {ComputeCurve(times), cluster, bucket_bytes, job.overlap.value_or(on_gpu)});
}

}  // namespace harness::scaling
