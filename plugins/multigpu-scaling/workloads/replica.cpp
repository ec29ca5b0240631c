#include "multigpu-scaling/workloads/replica.hpp"

#include <thread>

#include "harness/sdk/errors.hpp"

namespace harness::scaling {
namespace {

// Low enough that the first gradient, which is the one that is checked, does not overflow.
constexpr double first_loss_scale = 1024;

mlp::Settings with_batch(mlp::Settings model, std::int64_t batch) {
  model.batch = batch;
  return model;
}

}  // namespace

mlp::Settings read_model(const Map& params) {
  // A cell that does not train keeps only some of them.
  Map all{{"precision", "fp32"}, {"batch", 1},         {"steps", 1},
          {"seed", 0},           {"optimizer", "sgd"}, {"lr", 0}};
  all.update(params);
  mlp::Settings model = mlp::read_settings(all);
  model.master_gradients = true;
  if (model.precision.is_autocast() && model.precision.storage == Format::fp16) {
    model.loss_scale = first_loss_scale;
    model.dynamic_scale = true;
  }
  return model;
}

void require_cpu_can_train(const mlp::Settings& model) {
  const mlp::Precision& precision = model.precision;
  if (precision.products != Format::fp32 && precision.products != Format::fp64)
    throw Skip(std::string(precision.name) + " needs a GPU; ranks on the CPU have fp32 and fp64");
}

std::vector<Bucket> gradient_buckets(const mlp::Settings& model, std::int64_t limit) {
  std::vector<std::int64_t> layer_bytes;
  for (std::size_t layer = 0; layer < model.layers(); ++layer)
    layer_bytes.push_back(model.layer_size(layer) * element_bytes(model.precision.master));
  return buckets_of(layer_bytes, limit);
}

Replica::Replica(Device& device, mlp::Settings model, const mlp::Start& start, Exchange exchange)
    : device_(&device),
      model_(with_batch(std::move(model), start.x.shape().front())),
      ranges_(mlp::layer_ranges(model_)),
      trainer_(device, model_, start),
      exchange_(std::move(exchange)) {
  if (exchange_.sample_weight > 0) trainer_.set_sample_weight(exchange_.sample_weight);
}

Array Replica::gradients_in(const Bucket& bucket) const {
  const std::int64_t first = ranges_[bucket.first_layer].weight;
  return trainer_.gradients().part(first, ranges_[bucket.last_layer].end - first);
}

void Replica::backward() {
  if (!exchange_.communicator || !exchange_.overlap) return trainer_.backward();
  auto filling = exchange_.buckets.begin();
  trainer_.backward([&](std::size_t layer) {
    // The last bucket has nothing left to hide behind, and starts after the rank has arrived.
    if (layer != filling->first_layer || layer == 0) return;
    const Array part = gradients_in(*filling++);
    exchange_.communicator->start_sum(part.data, part.size, storage_of(part.type));
  });
}

void Replica::finish_exchange() {
  Communicator* const communicator = exchange_.communicator;
  if (!communicator) return;
  if (exchange_.overlap) communicator->join_sums();
  for (const Bucket& bucket : exchange_.buckets) {
    if (exchange_.overlap && bucket.first_layer > 0) continue;
    const Array part = gradients_in(bucket);
    communicator->call(Collective::all_reduce, part.data, part.data, part.size,
                       storage_of(part.type));
  }
}

Tensor Replica::gradient() {
  trainer_.load_input();
  trainer_.forward();
  backward();
  finish_exchange();
  return mlp::download(*device_, trainer_.gradients());
}

std::vector<StepTimes> Replica::train(std::int64_t steps, Marks& marks, Detail detail) {
  const bool loads = model_.input != mlp::Input::resident;
  const bool in_parts = detail == Detail::parts;
  const auto mark_if = [&](bool wanted) {
    if (wanted) marks.mark();
  };
  marks.mark();
  for (std::int64_t step = 0; step < steps; ++step) {
    trainer_.load_input();
    mark_if(loads);
    trainer_.forward();
    mark_if(in_parts);
    if (exchange_.delay_s > 0) {
      device_->synchronize();  // or work that is still queued would hide the delay
      std::this_thread::sleep_for(std::chrono::duration<double>(exchange_.delay_s));
    }
    backward();
    mark_if(in_parts);
    finish_exchange();
    mark_if(in_parts && exchange_.communicator);
    trainer_.update();
    marks.mark();
  }

  const std::vector<double> gaps = marks.take_gaps();
  auto next = gaps.begin();
  const auto gap_if = [&](bool marked) { return marked ? *next++ : 0.0; };
  std::vector<StepTimes> times;
  while (next != gaps.end()) {
    times.push_back({gap_if(loads), gap_if(in_parts), gap_if(in_parts),
                     gap_if(in_parts && exchange_.communicator), gap_if(true)});
  }
  return times;
}

}  // namespace harness::scaling
