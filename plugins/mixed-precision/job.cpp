#include "mixed-precision/job.hpp"

#include "common/device/devices.hpp"
#include "common/mlp/files.hpp"
#include "common/mlp/memory.hpp"
#include "common/parameters.hpp"
#include "support/scalars.hpp"

namespace harness::mixed {
namespace {

constexpr double first_dynamic_scale = 65536;  // as GradScaler's
constexpr Index timed_steps = 15;

void read_loss_scale(const std::string& given, mlp::Settings& model) {
  const std::string text = plain_word(given);
  if (text == "none") return;
  model.dynamic_scale = text == "dynamic";
  model.loss_scale = model.dynamic_scale ? first_dynamic_scale : parse_real(text).value_or(0);
  if (model.loss_scale > 0) return;
  throw Invalid("loss_scale",
                "'" + given + "' is no loss scale. Give none, dynamic or a positive number");
}

}  // namespace

Job read_job(const Map& params) {
  Job job{mlp::read_settings(params), params.get("device", "").text(), params.at("examine").text(),
          params.at("graph").flag()};
  mlp::Settings& model = job.model;
  read_loss_scale(params.at("loss_scale").text(), model);
  model.epsilon = params.get("epsilon", model.epsilon).number();
  model.tensor_cores = params.at("tensor_cores").flag();
  model.fused = params.at("fused").flag();
  model.input_scale = params.at("input_scale").number();
  if (const Value* time = params.find("reported_time")) job.reported_time_s = time->number();
  if (const Value* bytes = params.find("reported_memory")) job.reported_bytes = bytes->number();
  return job;
}

Plan plan(const Cell& cell) {
  Map derived = mlp::derived_defaults(cell);
  derived.update(mlp::derive_from_files(cell));
  const auto derive = [&](bool applies, const char* name, const Value& value) {
    if (applies && !cell.given.contains(name)) derived.set(name, value);
  };
  derive(cell.params.at("precision") == Value("amp-fp16"), "loss_scale", "dynamic");
  derive(cell.params.at("optimizer") != Value("adam"), "epsilon", {});
  derive(cell.params.contains("reported_time") || cell.params.contains("reported_memory"), "device",
         {});
  const Job job = read_job(with_derived(cell.params, derived));
  if (job.is_imported()) return {.derived = derived};

  const bool emulated = job.device != "cpu" && !is_real_gpu(job.device);
  if (job.graph && job.model.input != mlp::Input::resident)
    throw Invalid("graph",
                  "a graph cannot wait for a batch from the host, so it needs input=resident");
  if (emulated && job.examine == "speed")
    throw Skip("this cell is about time, which needs a real GPU");
  const bool timed = !emulated && job.examines("speed");
  mlp::Settings work = job.model;
  work.steps = (job.examines("range") ? work.steps + 2 : 0) + (timed ? timed_steps : 0);
  Plan plan = mlp::plan_model(job.device, work);
  plan.derived = derived;
  plan.deterministic = true;
  plan.no_controls = !cell.params.at("controls").flag();
  plan.exclusive = timed || is_real_gpu(job.device);  // others would spoil the driver's count too
  if (timed) plan.seconds += 0.4;
  if (job.examine == "memory") plan.memory_bytes = 0;
  if (job.examines("range") && job.model.precision.is_16_bit()) {  // an fp32 model runs beside it
    plan.memory_bytes *= 2;
    plan.gpu_memory_bytes *= 2.5;
  }
  return plan;
}

}  // namespace harness::mixed
