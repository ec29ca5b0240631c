// One rank's view of a running cell: its fellows, its device, and the way between them.
#pragma once

#include "common/device/device.hpp"
#include "harness/sdk/context.hpp"
#include "multigpu-scaling/job.hpp"
#include "multigpu-scaling/ranks/communicator.hpp"
#include "multigpu-scaling/ranks/marks.hpp"

namespace harness::scaling {

// Every rank makes the same calls, and every rank records the results; the host keeps rank 0's.
class Team {
 public:
  // Throws Skip where the machine lacks a library or a GPU.
  Team(const Run& run, const Job& job);

  Group& group() const { return *group_; }
  Device& device() const { return *device_; }
  bool on_gpu() const { return gpu_.has_value(); }
  // MPI on the CPU, and NCCL on GPUs.
  Communicator& communicator() const { return nccl_ ? *nccl_ : *group_; }
  std::unique_ptr<Marks> marks() const;

  // Since this began, with what opening the device cost even if an earlier cell paid it.
  double age_s() const;

  // How ranks share a GPU or cores, if they do.
  const std::optional<std::string>& crowding() const { return crowding_; }
  // Runs timed work. Returns false, and records why, if any rank's device was not its own
  // meanwhile.
  bool has_devices_to_itself(const Device::Work& work);

  // Records the routes that were used, and ends NCCL and MPI.
  void finish();

 private:
  void take_gpu(int local_rank, int visible);
  void connect_gpus(bool on_one_machine);
  void record_routes() const;
  void record_peer_access(int count) const;

  const Run* run_;
  const Job* job_;
  double born_s_;
  std::unique_ptr<Group> group_;
  std::optional<int> gpu_;
  std::shared_ptr<Device> device_;
  std::unique_ptr<Communicator> nccl_;
  std::string nccl_log_;
  bool shares_gpu_ = false;
  std::optional<std::string> crowding_;
};

}  // namespace harness::scaling
