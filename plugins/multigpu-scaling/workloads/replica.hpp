// One rank's copy of the model, which sums its gradients with the other ranks'.
#pragma once

#include "common/mlp/trainer.hpp"
#include "multigpu-scaling/model/shards.hpp"
#include "multigpu-scaling/model/step_split.hpp"
#include "multigpu-scaling/ranks/communicator.hpp"
#include "multigpu-scaling/ranks/marks.hpp"

namespace harness::scaling {

// The model's settings from a cell's parameters, as data-parallel training needs them.
mlp::Settings read_model(const Map& params);

// Throws Skip unless the CPU has the products of this precision.
void require_cpu_can_train(const mlp::Settings& model);

std::vector<Bucket> gradient_buckets(const mlp::Settings& model, std::int64_t limit);

struct Exchange {
  Communicator* communicator = nullptr;  // null keeps the gradients on this rank
  std::vector<Bucket> buckets;
  bool overlap = false;
  double sample_weight = 0;  // 0 takes the mean over this rank's rows
  double delay_s = 0;        // inside each backward pass
};

// Each mark costs a GPU's step a few microseconds, so a step is only split where that is needed.
enum class Detail : std::uint8_t { whole_steps, parts };

class Replica {
 public:
  // Its batch is all the rows of `start`.
  Replica(Device& device, mlp::Settings model, const mlp::Start& start, Exchange exchange = {});

  // The summed gradient at the present weights, which stay as they are.
  Tensor gradient();
  // With whole steps, all but the input's time counts as the update's.
  std::vector<StepTimes> train(std::int64_t steps, Marks& marks, Detail detail);
  std::vector<double> losses() const { return trainer_.losses(); }

 private:
  void backward();
  void finish_exchange();
  Array gradients_in(const Bucket& bucket) const;

  Device* device_;
  mlp::Settings model_;
  std::vector<mlp::LayerRange> ranges_;
  mlp::Trainer trainer_;
  Exchange exchange_;
};

}  // namespace harness::scaling
