// One rank's step as multigpu-scaling times it, over that of the bare model. Takes cpu or cuda.
#include "multigpu-scaling/workloads/replica.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "common/device/cpu/cpu_device.hpp"
#include "common/device/devices.hpp"
#include "multigpu-scaling/backends/backends.hpp"
#include "support/numbers.hpp"
#include "timing/sampler.hpp"
#include "timing/statistics.hpp"

using namespace harness;
using namespace harness::scaling;

namespace {

constexpr int rounds = 41;
constexpr double round_s = 0.005;

void compare(Device& device, Marks& marks, const mlp::Settings& model) {
  const mlp::Start start = mlp::seeded_start(model);
  mlp::Trainer trainer(device, model, start);
  Replica replica(device, model, start);
  const auto bare_seconds = [&](std::int64_t steps) {
    const double before = now_s();
    for (std::int64_t step = 0; step < steps; ++step) trainer.step();
    device.synchronize();
    return (now_s() - before) / static_cast<double>(steps);
  };
  const auto plugin_seconds = [&](std::int64_t steps) {
    double sum = 0;
    for (const StepTimes& step : replica.train(steps, marks, Detail::whole_steps))
      sum += step.step_s();
    return sum / static_cast<double>(steps);
  };
  bare_seconds(1);
  const auto steps = 1 + static_cast<std::int64_t>(round_s / bare_seconds(3));
  std::vector<double> bare;
  std::vector<double> ratios;
  for (int round = 0; round < rounds; ++round) {
    bare.push_back(bare_seconds(steps));
    ratios.push_back(plugin_seconds(steps) / bare.back());
  }
  fmt::print("widths {}, batch {}: bare {}, the plugin {:.3f} times that\n", model.widths,
             model.batch, quantity(median(bare), "s"), median(ratios));
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape)
  const std::shared_ptr<Device> device = open_device(count > 1 ? arguments[1] : "cpu").device;
  const ThreadCount one_thread(1);
  void* const stream = device->native_stream();
  const std::unique_ptr<Marks> marks =
      stream ? gpu_backend().marks(0, stream) : std::make_unique<HostMarks>();
  fmt::print("one rank's step on {}, medians of {} alternating rounds\n", device->info().name,
             rounds);
  compare(*device, *marks, {.widths = {64, 128, 10}, .batch = 256});
  compare(*device, *marks, {.widths = {784, 512, 512, 10}, .batch = 100});
  if (stream) compare(*device, *marks, {.widths = {2048, 2048, 2048, 10}, .batch = 1024});
}
