#include "multigpu-scaling/ranks/team.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "common/device/devices.hpp"
#include "multigpu-scaling/backends/backends.hpp"
#include "multigpu-scaling/logs/nccl_log.hpp"
#include "multigpu-scaling/ranks/seats.hpp"
#include "support/files.hpp"
#include "support/text.hpp"
#include "timing/sampler.hpp"

namespace harness::scaling {
namespace {

constexpr std::size_t most_log_bytes = 64 << 20;

// 0 means the CPU.
int visible_gpus(const Run& run, const Job& job) {
  if (job.device == "cpu") return 0;
  std::string why_none;
  if (const int count = cuda_device_count(why_none)) return count;
  if (job.device != "gpu") throw Skip("there is no GPU: " + why_none);
  run.fallback("'gpu' ran as cpu, because " + why_none);
  return 0;
}

bool needs_nccl(const Job& job) {
  return job.processes() > 1 || job.workload == Workload::collective;
}

std::unique_ptr<Group> start_group(int ranks) {
  std::unique_ptr<Group> group = ranks == 1 ? lone_rank() : mpi_backend().start();
  if (group->size() == ranks) return group;
  throw std::runtime_error(
      fmt::format("MPI sees {} of the {} ranks: the launcher must belong to the MPI that harness "
                  "was built with ({}); srun may need --mpi=pmix",
                  group->size(), ranks, mpi_backend().version()));
}

void set_variable(const char* name, const std::string& value) { setenv(name, value.c_str(), 1); }

// NCCL fills in "%h" and "%p" in the name of its log.
std::string with_doubled_percent(const std::string& path) { return join(split(path, '%'), "%%"); }

}  // namespace

Team::Team(const Run& run, const Job& job) : run_(&run), job_(&job), born_s_(now_s()) {
  const int visible = visible_gpus(run, job);
  if (visible > 0 && needs_nccl(job)) nccl_backend();  // skips before anything has started
  group_ = start_group(job.processes());

  std::vector<Seat> seats;
  for (const std::string& bytes : group_->gather(to_bytes(this_seat())))
    seats.push_back(seat_from_bytes(bytes));
  std::set<std::string> machines;
  for (const Seat& seat : seats) machines.insert(seat.machine);
  run.fact("machines", machines.size());
  run.fact("device", visible > 0 ? "cuda" : "cpu");
  if (seats.size() > 1) crowding_ = shared_cores(seats, job.threads);

  if (visible == 0) {
    device_ = open_device("cpu").device;
    if (seats.size() > 1) run.fact("transport", mpi_backend().version());
    return;
  }
  const auto earlier = std::span(seats).first(group_->rank());
  const std::string& machine = seats[group_->rank()].machine;
  take_gpu(static_cast<int>(std::ranges::count(earlier, machine, &Seat::machine)), visible);
  if (needs_nccl(job)) connect_gpus(machines.size() == 1);
}

void Team::take_gpu(int local_rank, int visible) {
  gpu_ = gpu_of(local_rank, job_->gpus, visible);
  if (*gpu_ >= visible)
    throw Skip(
        fmt::format("there is no GPU {}: this machine has {}", *gpu_, counted(visible, "GPU")));
  if (const auto sharing = shared_gpus(group_->gather(gpu_backend().identity(*gpu_)))) {
    if (!job_->share_gpu) {
      throw Skip(
          fmt::format("each rank needs a GPU of its own, and {}; share_gpu=true lets them "
                      "take turns, which tests the code and not its speed",
                      *sharing));
    }
    shares_gpu_ = true;
    crowding_ = sharing;
  }
  const double start = now_s();
  device_ = open_device(fmt::format("cuda:{}", *gpu_)).device;

  const DeviceInfo& info = device_->info();
  born_s_ -= std::max(0.0, info.context_s + info.library_s - (now_s() - start));
  run_->fact("gpu", info.product);
  if (visible > 1) record_peer_access(visible);
}

void Team::connect_gpus(bool on_one_machine) {
  if (on_one_machine) {
    setenv("NCCL_SOCKET_IFNAME", "lo", shares_gpu_ ? 1 : 0);
    if (shares_gpu_) set_variable("NCCL_IB_DISABLE", "1");
  }
  // NCCL refuses two ranks on one GPU, unless it takes them for different machines.
  if (shares_gpu_) set_variable("NCCL_HOSTID", fmt::format("harness-rank-{}", group_->rank()));
  if (!std::getenv("NCCL_DEBUG_FILE")) {
    nccl_log_ = fmt::format("{}/nccl-{}.log", run_->cell().scratch_folder, group_->rank());
    set_variable("NCCL_DEBUG", "INFO");
    set_variable("NCCL_DEBUG_SUBSYS", "INIT,P2P,SHM");
    set_variable("NCCL_DEBUG_FILE", with_doubled_percent(nccl_log_));
  }
  nccl_ = nccl_backend().connect(*group_, *gpu_, device_->native_stream());
}

std::unique_ptr<Marks> Team::marks() const {
  return on_gpu() ? gpu_backend().marks(*gpu_, device_->native_stream())
                  : std::make_unique<HostMarks>();
}

double Team::age_s() const { return now_s() - born_s_; }

bool Team::has_devices_to_itself(const Device::Work& work) {
  std::optional<std::string> evidence = crowding_;
  if (crowding_) {
    work();
  } else {
    const Sharing sharing = device_->watch(work);
    const std::vector<std::string> seen = group_->gather(sharing.disturbed ? sharing.evidence : "");
    for (std::size_t rank = 0; rank < seen.size() && !evidence; ++rank) {
      if (!seen[rank].empty()) evidence = fmt::format("on rank {}, {}", rank, seen[rank]);
    }
  }
  if (evidence) {
    run_->fact(
        "shared_device",
        Map{{"disturbed", true}, {"by_ranks", crowding_.has_value()}, {"evidence", *evidence}});
  }
  return !evidence;
}

void Team::record_peer_access(int count) const {
  List rows;
  for (int gpu = 0; gpu < count; ++gpu) {
    List row;
    for (int peer = 0; peer < count; ++peer)
      row.emplace_back(gpu == peer || gpu_backend().can_access_peer(gpu, peer));
    rows.emplace_back(std::move(row));
  }
  run_->fact("peer_access", rows);
}

// NCCL connects ranks at their first collective, so the log is only complete now.
void Team::record_routes() const {
  const std::string log =
      std::filesystem::exists(nccl_log_) ? read_file(nccl_log_, most_log_bytes) : "";
  std::string own;
  for (const std::string& line : split(log, '\n')) {
    if (line.find(" via ") != std::string::npos) own += line + '\n';
  }
  List routes;
  std::set<std::string> transports;
  for (const Route& route : routes_in(join(group_->gather(own), ""))) {
    routes.emplace_back(List{route.from, route.to, route.transport});
    transports.insert(route.transport);
  }
  if (!routes.empty()) run_->fact("routes", routes);
  run_->fact("transport",
             fmt::format("{}, over {}", nccl_backend().version(),
                         routes.empty() ? "a transport that its log did not show"
                                        : listed({transports.begin(), transports.end()})));
}

void Team::finish() {
  if (nccl_) {
    if (group_->size() > 1) record_routes();
    nccl_->finish();
  }
  group_->finish();
}

}  // namespace harness::scaling
