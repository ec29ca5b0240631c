#include "multigpu-scaling/plugin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "common/blame.hpp"
#include "common/parameters.hpp"
#include "multigpu-scaling/backends/backends.hpp"
#include "multigpu-scaling/logs/nccl_tests.hpp"
#include "multigpu-scaling/model/projection.hpp"
#include "multigpu-scaling/topology/topology.hpp"
#include "multigpu-scaling/workloads/collective.hpp"
#include "multigpu-scaling/workloads/replica.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness::scaling {
namespace {

using Names = std::initializer_list<const char*>;

constexpr double launch_s = 0.5;
constexpr double process_bytes = 30e6;
constexpr int most_ranks_on_a_machine = 16;  // for the memory estimate; more are taken to be spread

class Resolver {
 public:
  explicit Resolver(const Cell& cell)
      : given_(&cell.given), params_(with_derived(cell.params, mlp::derived_defaults(cell))) {}

  Map resolve() {
    // With its ranks and its scaling, a reported time is that of a run on those ranks.
    const bool is_run = has("reported_time") && has("scaling") && has_any({"ranks", "gpus"});
    if (!has("workload") &&
        (has_any({"link", "network", "fit_ranks"}) || (has("gradient_bytes") && !is_run)))
      params_.set("workload", "projection");
    if (!has("workload") && has_any({"collective", "bytes", "max_bytes", "log"}) &&
        (has("log") || params_.at("workload") != Value("projection")))
      params_.set("workload", "collective");
    const Workload workload = read_job(params_).workload;
    const bool is_imported = has_any({"reported_time", "log"});
    if (has("log") && (workload != Workload::collective || has_any({"reported_time", "bytes"})))
      throw Invalid("log",
                    "a log has a collective's sizes and times, so it takes no 'bytes', "
                    "'reported_time' or other 'workload'");
    if (workload != Workload::collective) drop({"collective", "bytes", "max_bytes"});
    if (workload != Workload::projection) {
      drop({"fit_ranks", "gpus_per_node"});
      if (!is_imported || params_.get("link") == Value("fitted")) drop({"link"});
      if (!is_imported || params_.get("network") == Value("none")) drop({"network"});
      if (!is_imported) drop({"gradient_bytes"});
    }
    if (params_.at("device") == Value("cpu")) drop({"gpus", "share_gpu"});

    if (workload == Workload::train) training();
    if (workload == Workload::collective) collective();
    if (workload == Workload::projection) projection();
    if (is_imported) {
      drop_defaults({"lr", "seed", "optimizer", "input", "threads", "share_gpu"});
      if (!params_.contains("fit_ranks")) drop_defaults({"device"});
    }
    return params_;
  }

 private:
  bool has(const char* name) const { return given_->contains(name); }
  bool has_any(Names names) const {
    return std::ranges::any_of(names, [&](const char* name) { return has(name); });
  }
  void drop(Names names) {
    for (const char* name : names) params_.erase(name);
  }
  void drop_defaults(Names names) {
    for (const char* name : names) {
      if (!has(name)) params_.erase(name);
    }
  }
  void default_to(const char* name, const Value& value) {
    if (!has(name)) params_.set(name, value);
  }
  int listed_gpus_or(int ranks) const {
    const Value* gpus = params_.find("gpus");
    return gpus && !gpus->list().empty() ? static_cast<int>(gpus->list().size()) : ranks;
  }

  void training() {
    default_to("ranks", listed_gpus_or(1));
    if (!has("reported_time")) return default_to("scaling", "weak");
    if (!has("scaling")) {
      throw Invalid("reported_time",
                    "a reported time needs 'scaling', which says how much work was done: weak if "
                    "'batch' is each rank's, as in PyTorch's DDP, or strong if it is shared out");
    }
    drop_defaults({"widths", "precision", "bucket_size", "exchange", "averaging", "straggler"});
  }

  void collective() {
    default_to("ranks", listed_gpus_or(2));
    drop({"batch", "steps", "lr", "seed", "optimizer", "input", "loader_threads", "threads",
          "scaling", "overlap", "exchange", "averaging", "straggler"});
    if (has_any({"bytes", "log"})) drop({"max_bytes"});
    if (has("log")) logged();
    if (has("reported_time") && !has("bytes"))
      throw Invalid("reported_time", "a collective's reported time needs 'bytes', its whole array");
  }

  void logged() {
    drop_defaults({"collective", "widths", "precision"});
    const int ranks = has_any({"ranks", "gpus"}) ? read_job(params_).ranks : 0;
    const LoggedSweep log = blaming("log", [&] {
      return read_nccl_tests(params_.at("log").text(), params_.get("collective", "").text(), ranks);
    });
    params_.set("ranks", log.ranks);
  }

  void projection() {
    default_to("ranks", most_projected_ranks);
    default_to("scaling", "weak");
    drop({"exchange", "averaging", "straggler"});
    const std::string link = params_.at("link").text();
    if (link != "fitted") drop({"fit_ranks"});
    if (link != "fitted" && !link_named(link).is_network) default_to("network", "infiniband-ndr");
    if (params_.get("network") == Value("none")) drop({"network"});
    if (!params_.contains("network")) drop({"gpus_per_node"});
    if (!has("reported_time")) {
      if (!has("gradient_bytes")) return;
      throw Invalid("gradient_bytes",
                    "'gradient_bytes' describes a model of your own, so give its "
                    "time on one rank as 'reported_time'");
    }
    if (!has("batch") || !has("steps") || !has_any({"gradient_bytes", "widths"})) {
      throw Invalid("reported_time",
                    "to project from a reported time, give the 'batch' and 'steps' "
                    "that one rank did in it, and 'gradient_bytes' or 'widths'");
    }
    if (has("gradient_bytes")) drop({"widths", "precision"});
  }

  const Map* given_;
  Map params_;
};

void check_gpus(const Job& job) {
  if (!job.share_gpu && std::set(job.gpus.begin(), job.gpus.end()).size() < job.gpus.size())
    throw Invalid("gpus", "'gpus' names a GPU twice; share_gpu=true lets ranks take turns on one");
  if (job.topology_file.empty()) return;
  const Topology topology = blaming("topology", [&] { return read_topology(job.topology_file); });
  for (const int gpu : job.gpus) {
    if (topology.position_of(gpu)) continue;
    throw Invalid("gpus", fmt::format("{} has no GPU{}: it lists {}", job.topology_file, gpu,
                                      counted(std::ssize(topology.gpus()), "GPU")));
  }
}

void check_sizes(const Job& job) {
  if (job.workload == Workload::collective) {
    const std::int64_t least = least_bytes(job.collective, job.ranks);
    if (job.bytes.value_or(job.max_bytes) >= least) return;
    throw Skip(fmt::format("{} among {} needs at least {} bytes, for one value in each part",
                           collective_name(job.collective), counted(job.ranks, "rank"), least));
  }
  if (job.global_batch() < job.ranks) {
    throw Skip(fmt::format("a batch of {} leaves some of {} ranks without a row",
                           grouped(job.batch), grouped(job.ranks)));
  }
}

void estimate(const Job& job, const Map& params, Plan& plan) {
  const double local_ranks = std::min(job.processes(), most_ranks_on_a_machine);
  double device_bytes = 0;
  double host_bytes = process_bytes;
  if (job.workload == Workload::collective) {
    plan.seconds = job.bytes ? 0.5 : 1.5;
    device_bytes = 2 * static_cast<double>(job.bytes.value_or(job.max_bytes));
    host_bytes += device_bytes / 2;
  } else if (params.contains("widths")) {
    mlp::Settings model = read_model(params);
    if (job.device == "cpu" && !job.reported_time_s) require_cpu_can_train(model);
    const bool trains = job.workload == Workload::train;
    if (trains) model.batch = job.fullest_shard();
    plan.seconds = !trains ? 1.5
                           : mlp::rough_seconds(job.device == "gpu" ? "cuda" : job.device, model) +
                                 job.straggler_s * static_cast<double>(job.steps);
    device_bytes = mlp::Memory(model, {}, nullptr).count.total();
    // The start's weights and whole batch, and the gradient beside its reference in fp64.
    host_bytes += 16 * static_cast<double>(model.parameter_count()) +
                  4 * static_cast<double>(trains ? job.global_batch() : job.batch) *
                      static_cast<double>(model.widths.front());
  }
  if (job.processes() > 1) plan.seconds += launch_s;
  plan.memory_bytes = local_ranks * (host_bytes + (job.device == "cpu" ? device_bytes : 0));
  if (job.device == "cuda") plan.gpu_memory_bytes = device_bytes;
}

}  // namespace

Map resolved_params(const Cell& cell) { return Resolver(cell).resolve(); }

Plan plan(const Cell& cell) {
  const Map params = resolved_params(cell);
  Plan plan{.derived = params};
  for (const auto& [name, ignored] : cell.params) {
    if (!params.contains(name)) plan.derived.set(name, {});
  }
  const Job job = read_job(params);
  if (params.contains("widths")) read_model(params);  // which checks them
  check_gpus(job);
  if (job.log_file.empty()) check_sizes(job);
  plan.no_controls = job.workload == Workload::projection;
  plan.deterministic = job.workload != Workload::projection;
  if (job.is_imported() && job.processes() == 1) return plan;

  estimate(job, params, plan);
  if (job.processes() > 1) mpi_backend();
  plan.ranks = job.processes();
  plan.threads = job.threads;
  plan.exclusive = true;
  // So that 'gpus' counts as the saved matrix does.
  if (!job.topology_file.empty()) plan.environment.set("CUDA_DEVICE_ORDER", "PCI_BUS_ID");
  // NCCL reads its variables once in a process's life.
  plan.fresh_worker = job.workload == Workload::collective && job.device != "cpu";
  return plan;
}

}  // namespace harness::scaling
