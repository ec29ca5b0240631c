#include "runner/worker/host_services.hpp"

#include <fmt/format.h>

#include "harness/sdk/from_c.hpp"
#include "harness/sdk/to_c.hpp"
#include "runner/worker/tensor_store.hpp"
#include "support/json.hpp"
#include "support/sha256.hpp"
#include "tensor/tensor_file.hpp"
#include "timing/sampler.hpp"

namespace harness {
namespace {

// Wraps a service for the C table. No exception may reach the plugin, so a failure is noted, fails
// the call when it ends, and gives the plugin `OnFailure` meanwhile.
template <auto Service, auto OnFailure = nullptr, class... Arguments>
auto served(const harness_host* host, Arguments... arguments) {
  auto& call = *static_cast<PluginCall*>(host->context);
  using Result = decltype(Service(call, arguments...));
  try {
    return Service(call, arguments...);
  } catch (const std::exception& error) {
    if (call.misuse.empty()) call.misuse = error.what();
    if constexpr (!std::is_void_v<Result>) return Result{OnFailure};
  }
}

std::string name_from(const char* name) {
  if (!name || *name == '\0') throw std::invalid_argument("the plugin gave a result with no name");
  return name;
}

harness_status stop(PluginCall& call, harness_status status, const char* parameter,
                    const char* reason) {
  if (reason && *reason != '\0') call.reason = reason;
  if (parameter && *parameter != '\0') call.parameter_at_fault = parameter;
  return status;
}

const harness_tensor* lend_tensor(PluginCall& call, const char* path) {
  try {
    auto& [tensor, view] =
        call.tensors.emplace_back(read_tensor(abi::from_c(path)), harness_tensor{});
    view = {HARNESS_HEADER(harness_tensor), traits(tensor.dtype()).name, tensor.shape().data(),
            tensor.shape().size(), tensor.data<void>()};
    return &view;
  } catch (const InputError& error) {
    call.reason = error.what();
    return nullptr;
  }
}

void release_tensor(PluginCall& call, const harness_tensor* view) {
  call.tensors.remove_if([&](const auto& lent) { return &lent.second == view; });
}

void plan(PluginCall& call, const harness_plan* c) { call.plan = abi::from_c(abi::adopt(c)); }

void metric(PluginCall& call, const char* name, double value) {
  call.result.metrics.set(name_from(name), value);
}

void interval(PluginCall& call, const char* name, double low, double high) {
  if (low <= high) call.result.intervals.set(name_from(name), {low, high});
}

void series(PluginCall& call, const char* name, const double* values, std::size_t count) {
  call.result.series.set(name_from(name), abi::from_c(values, count));
}

void fact(PluginCall& call, const char* name, const harness_value* value) {
  call.result.facts.set(name_from(name), abi::from_c(abi::adopt(value)));
}

harness_status store_tensor(PluginCall& call, const char* name, const harness_tensor* foreign) {
  if (call.run_folder.empty()) throw std::invalid_argument("only run can give tensors");
  const harness_tensor c = abi::adopt(foreign);
  const std::optional<DType> dtype = dtype_named(abi::from_c(c.dtype));
  if (!dtype || (c.rank > 0 && !c.shape)) {
    throw std::invalid_argument(
        fmt::format("the tensor '{}' has no known dtype or shape", name_from(name)));
  }
  const Shape shape(c.shape, c.shape + c.rank);
  const std::optional<std::size_t> size = byte_count(shape, traits(*dtype).bytes);
  if (!size || (*size > 0 && !c.data)) {
    throw std::invalid_argument(
        fmt::format("the tensor '{}' has an impossible shape, or no data", name_from(name)));
  }
  call.result.tensors.set(name_from(name),
                          store_in(call.run_folder, Tensor::view(*dtype, shape, c.data)));
  return HARNESS_OK;
}

harness_status keep_file(PluginCall& call, const char* name, const char* path,
                         std::uint32_t lasting) {
  if (call.run_folder.empty()) throw std::invalid_argument("only run can keep files");
  const std::filesystem::path source = abi::from_c(path);
  const std::string file =
      fmt::format("files/{}{}", sha256_of_file(source).substr(0, 32), source.extension().string());
  const std::filesystem::path target = std::filesystem::path(call.run_folder) / file;
  std::filesystem::create_directories(target.parent_path());
  std::filesystem::rename(source, target);
  call.result.files.set(name_from(name), {file, lasting != 0});
  return HARNESS_OK;
}

void source(PluginCall& call, std::uint32_t code) {
  call.result.source = abi::enumerator(code, Source::imported, "source");
}

void fallback(PluginCall& call, const char* what) { call.result.fallback = abi::from_c(what); }

const harness_timing* measure(PluginCall& call, const harness_timing_request* foreign) {
  struct GaveUp : std::exception {};
  const harness_timing_request request = abi::adopt(foreign);
  if (!request.sample) throw std::invalid_argument("a timing request has no sample function");
  if (call.before_timing) call.before_timing();
  const auto sample = [&] {
    double seconds = not_a_number;
    if (request.sample(request.user, &seconds) != 0) throw GaveUp();
    return seconds;
  };
  SamplingLimits limits;
  if (request.time_limit_s > 0) limits.time_s = request.time_limit_s;
  limits.least_time_s = std::max(limits.least_time_s, request.least_time_s);
  limits.time_s = std::max(limits.time_s, request.least_time_s);
  try {
    const bool warm_up = (request.flags & HARNESS_TIMING_NO_WARMUP) == 0;
    call.timings.emplace_back(take_samples(sample, warm_up, limits), harness_timing{});
  } catch (const GaveUp&) {
    return nullptr;
  }
  auto& [timing, view] = call.timings.back();
  if (request.metric) {
    const std::string name = name_from(request.metric);
    metric(call, request.metric, timing.median_s);
    interval(call, request.metric, timing.interval.low, timing.interval.high);
    call.result.series.set(name + "_samples", timing.samples);
    call.result.facts.set(name + "_stop", timing.stop_reason);
  }
  view = abi::ToC()(timing);
  return &view;
}

void note(PluginCall& call, const char* text) {
  std::vector<std::string>& notes = call.explanation.notes;
  if (text && std::ranges::find(notes, text) == notes.end()) notes.emplace_back(text);
}

void finding(PluginCall& call, const harness_finding* c) {
  Finding given = abi::from_c(abi::adopt(c));
  if (call.record_ids.empty()) {
    for (const Record& record : call.records) call.record_ids.insert(record.cell.id);
  }
  std::vector<std::string> named = given.cells;
  if (given.proof) std::ranges::copy(given.proof->cells, std::back_inserter(named));
  for (const std::string& id : named) {
    if (call.record_ids.contains(id)) continue;
    throw std::invalid_argument(
        fmt::format("the plugin gave a finding on the cell '{}', which does not exist", id));
  }
  call.explanation.findings.push_back(std::move(given));
}

void exhibit(PluginCall& call, const harness_exhibit* c) {
  call.explanation.exhibits.push_back(abi::from_c(abi::adopt(c)));
}

// Through text, so that a control's values are checked and spelled as a user's would be.
Value canonical(const Parameter& parameter, const std::string& name, const Value& value) {
  const Location where = Location::of("a control that the plugin asked for");
  if (!value.is_list()) return read_value(parameter, name, *scalar_node(to_text(value), where), {});
  Node list{Node::Kind::list, where};
  for (const Value& item : value.list()) list.items.push_back(scalar_node(to_text(item), where));
  return read_value(parameter, name, list, {});
}

std::int64_t control(PluginCall& call, std::size_t from, const harness_value* changes,
                     std::uint32_t repeat) {
  const Parameters& parameters = *call.parameters;
  if (call.record_by_key.empty()) {
    for (std::size_t i = 0; i < call.records.size(); ++i) {
      call.record_by_key.emplace(
          std::pair(parameters.key(call.records[i].cell.given), call.repeats[i]), i);
    }
  }
  if (from >= call.records.size())
    throw std::invalid_argument("the plugin asked for a control of a record that does not exist");
  Map given = call.records[from].cell.given;
  for (const auto& [name, value] : abi::map_from_c(changes)) {
    const Parameter& parameter = parameters.named(name, {});
    if (value.is_none()) {
      given.erase(name);
    } else {
      given.set(name, canonical(parameter, name, value));
    }
  }
  given = parameters.without_role(given, Role::observation);
  const auto [known, is_new] =
      call.record_by_key.emplace(std::pair(parameters.key(given), repeat), -1);
  if (is_new) call.wanted_controls.push_back({given, repeat});
  return known->second;
}

std::uint32_t can_run_controls(PluginCall& call) { return call.controls_can_run ? 1 : 0; }

}  // namespace

PluginCall::PluginCall(const Parameters& plugin_parameters) : parameters(&plugin_parameters) {
  host = {
      .header = HARNESS_HEADER(harness_host),
      .context = this,
      .stop = served<stop, HARNESS_FAILED>,
      .read_tensor = served<lend_tensor>,
      .release_tensor = served<release_tensor>,
      .plan = served<harness::plan>,
      .metric = served<metric>,
      .interval = served<interval>,
      .series = served<series>,
      .fact = served<fact>,
      .tensor = served<store_tensor, HARNESS_FAILED>,
      .source = served<source>,
      .fallback = served<fallback>,
      .measure = served<measure>,
      .note = served<note>,
      .finding = served<finding>,
      .exhibit = served<exhibit>,
      .control = served<control, -1>,
      .controls_can_run = served<can_run_controls, 0>,
      .keep_file = served<keep_file, HARNESS_FAILED>,
  };
}

}  // namespace harness
