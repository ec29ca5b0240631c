#include "program/run.hpp"

#include <fmt/format.h>

#include "common/oplog/errors.hpp"
#include "common/oplog/reader.hpp"
#include "program/description.hpp"
#include "program/emulation.hpp"
#include "program/gap.hpp"
#include "program/gpu_facts.hpp"
#include "program/kept_log.hpp"
#include "program/names.hpp"
#include "program/ops/recording.hpp"
#include "program/python_changes.hpp"
#include "program/repeatability.hpp"
#include "program/speed_facts.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "timing/statistics.hpp"

namespace harness::program {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_remarks = 5;
constexpr std::size_t quoted_output_bytes = 500;

// One run of the command. Its files last as long as it does.
class Repeat {
 public:
  Repeat(const Run& run, const Job& job, std::int64_t number)
      : python(fs::path(run.cell().scratch_folder) / std::to_string(number) / "python"),
        folder_(fs::path(run.cell().scratch_folder) / std::to_string(number)) {
    fs::remove_all(folder_);  // what a killed run left
    fs::create_directories(folder_ / "out");
    fs::create_directories(folder_ / "trace");
    std::vector<Capture> captures;
    for (const auto& [name, pattern] : job.captures) captures.emplace_back(name, pattern);
    Printout printout(std::move(captures));
    exit = run_to_end(launch(job, run.cell().base_folder), printout, job.stop_after().seconds);
    const bool ended_early = std::ranges::count(python.marks(), "stopped") > 0;
    if (ended_early) exit.failure.clear();  // a launcher may take it amiss that its ranks ended
    printed = printout.kept();
    emulation = read_emulation(job, folder_ / "python");
    if (!printed.empty() && (number == 1 || (number > 1 && !exit.failure.empty())))
      run.fact("output", printed);
    if (!exit.failure.empty()) fail(job, number, trimmed(printed));

    const bool control_ended_it = ended_early && job.stop_after().steps == 0;
    std::vector<std::string> remarks;
    for (const Capture& capture : printout.captures()) {
      if (!capture.problem().empty() && !control_ended_it) remarks.push_back(capture.problem());
      if (!capture.values().empty()) numbers.set(capture.name(), capture.values());
    }
    numbers.update(metrics_in(folder_ / "out", remarks));
    const Measurements measurements(run.cell().params);
    outputs = tensors_in(folder_ / "out", measurements, remarks);
    add_numbers(numbers, measurements, outputs, exit.was_stopped);
    for (std::size_t i = 0; i < std::min(remarks.size(), most_remarks); ++i) run.note(remarks[i]);
    if (remarks.size() > most_remarks)
      run.note("More of the program's results are left out for such reasons.");
  }
  Repeat(const Repeat&) = delete;
  Repeat& operator=(const Repeat&) = delete;
  ~Repeat() {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  fs::path trace_folder() const { return folder_ / "trace"; }

  PythonSide python;
  Exit exit;
  std::string printed;
  Value emulation;  // a map, if the stand-in GPU was used
  Numbers numbers;
  Outputs outputs;

 private:
  Command launch(const Job& job, const std::string& base_folder) {
    Command launch{find_executable(job, base_folder), job.command, job.environment, base_folder};
    if (launch.executable.empty())
      throw std::runtime_error(fmt::format("there is no program '{}'", job.command.front()));
    launch.environment.merge(tracing_variables(job, folder_ / "trace"));
    launch.environment[out_variable] = folder_ / "out";
    launch.environment.emplace("PWD", fs::canonical(base_folder));
    python.prepare(job, launch);
    return launch;
  }

  [[noreturn]] void fail(const Job& job, std::int64_t number, std::string_view last) const {
    if (last.size() > quoted_output_bytes) {
      last.remove_prefix(last.size() - quoted_output_bytes);
      last.remove_prefix(last.find('\n') + 1);  // from a line's start, if there is one
    }
    const std::string reason =
        fmt::format("'{}' {}{}{}{}", job.command.front(), exit.failure,
                    emulation.is_map() ? " on the emulated GPU" : "",
                    job.repeats > 1 ? fmt::format(" in run {} of {}", number, job.repeats) : "",
                    last.empty() ? "" : "; its last output: " + printable(last));
    // What fails under one of our changes costs that control, and not the user's run.
    if (job.environment.contains(changes_variable)) throw Skip(reason);
    throw std::runtime_error(reason);
  }

  fs::path folder_;
};

// Masks, and the best value so far, hold infinities on purpose.
std::optional<Map> non_finite_in(const Output& output, const Tensor& values) {
  const Difference itself = difference(values, values);
  const NonFinite& counts = itself.in_values;
  const std::string name = lower_case(output.name);
  const bool on_purpose = name.find("mask") != std::string::npos || name.starts_with("best");
  if (counts.nans == 0 && (counts.infinities == 0 || on_purpose)) return std::nullopt;
  std::size_t first = 0;
  for (double x = 0; values.read(first, {&x, 1}), std::isfinite(x);) ++first;
  return Map{{output.is_tensor ? "first_tensor" : "first_result", output.name},
             {"nans", counts.nans},
             {"infinities", counts.infinities},
             {"values", itself.count},
             {"first_at", index_text(values.shape(), static_cast<std::int64_t>(first))}};
}

// As masked scores do, before a softmax.
bool is_spoiled_by_minus_infinity_alone(const Tensor& tensor) {
  const std::vector<double> values = tensor.values();
  return std::ranges::all_of(values, [](double x) { return std::isfinite(x) || x < 0; }) &&
         std::ranges::any_of(values, [](double x) { return std::isfinite(x); });
}

void record_results(const Run& run, const Repeat& first) {
  std::optional<Map> non_finite;
  std::optional<Map> masked;  // stands in only if nothing else is spoiled
  std::string previous;
  Map printed;
  for (const Output& output : first.outputs) {
    const Tensor values = output.load();
    if (output.is_tensor)
      run.tensor(output.name, traits(values.dtype()).name, values.shape(), values.data<void>());
    if (output.is_tensor && output.printed) printed.set(output.name, packed(*output.printed));
    if (non_finite) continue;
    std::optional<Map> found = non_finite_in(output, values);
    if (!found) {
      previous = output.name;
      if (masked) masked->set("finite_after", output.name);
      continue;
    }
    if (!previous.empty()) found->set("last_finite", previous);
    if (!output.is_tensor || !is_spoiled_by_minus_infinity_alone(values)) {
      non_finite = found;
    } else if (!masked) {
      masked = found;
    }
  }
  if (masked && non_finite && !masked->contains("finite_after")) non_finite = masked;
  if (non_finite || masked) run.fact("non_finite", non_finite ? *non_finite : *masked);
  if (!printed.empty()) run.fact(printed_digits_fact, printed);
  for (const auto& [name, values] : first.numbers) {
    if (Measurements(run.cell().params).has(name)) continue;
    run.metric(name, values.back());
    if (values.size() > 1) run.series(name, values);
  }
}

// A repeat's own lines, such as one time for each step, are not independent, so it gives one
// sample.
void add_samples(const Repeat& repeat, const Measurements& measurements, Numbers& samples) {
  const auto add = [&](const std::string& name, double value) {
    std::vector<double> all = samples.get(name);
    all.push_back(value);
    samples.set(name, std::move(all));
  };
  add("wall_s", repeat.exit.wall_s());
  add("cpu_s", repeat.exit.cpu_s);
  for (auto [name, values] : repeat.numbers) {
    std::erase_if(values, [](double x) { return std::isnan(x); });
    if (measurements.has(name) && !values.empty()) add(name, median(values));
  }
}

void record_measurements(const Run& run, const Job& job, const Repeat& first,
                         const Numbers& samples) {
  const Measurements measurements(run.cell().params);
  Map better;
  for (const auto& [name, values] : samples) {
    if (!is_own_measure(name)) better.set(name, measurements.is_rate(name) ? "higher" : "lower");
    const Estimate estimate = estimate_median(values);
    run.metric(name, estimate.median);
    run.series(name + "_samples", values);
    if (name != "cpu_s" && estimate.has_interval()) run.interval(name, estimate.interval);
  }
  if (!better.empty()) run.fact("better", better);
  run.metric("peak_rss_bytes", first.exit.peak_rss_bytes);
  if (const int threads = first.exit.tree.working_threads(); threads > 0)
    run.fact("working_threads", threads);
  const Trace trace = read_trace(first.trace_folder());
  record_gpu_facts(run, job, first.exit, trace);
  record_speed_facts(run, first.trace_folder(), first.exit, trace,
                     [&](std::string_view name) { return first.numbers.contains(name); });
}

// What the program's own clocks say is left out too.
void record_emulated(const Run& run, const Job& job, const Repeat& first) {
  if (const std::int64_t launches = read_trace(first.trace_folder()).launches(); launches > 0) {
    throw std::runtime_error(fmt::format(
        "{} ran on a real GPU beside the emulated one, which stands in for PyTorch's alone",
        counted(launches, "kernel")));
  }
  record_emulation(run, job, first.emulation.map(), !first.numbers.contains(exact_ops_metric));
}

// For record=ops. It is a run of its own, so that the cell's results and times stay the plain ones.
void record_ops(const Run& run, Job job, const Repeat& plain) {
  job.environment[changes_variable] += std::string(" record ") + spare_files;
  job.traced = false;
  job.repeats = 1;
  try {
    const Repeat recorded(run, job, 0);
    double error = 0;
    for (const fs::path& log : recorded.python.files(".oplog"))
      error = std::max(error, oplog::rounding_error(oplog::read_log(log)));
    if (recorded.python.files().empty()) return run.note("The recorder saw no op.");
    recorded.python.keep_files(run, true);
    if (!plain.numbers.contains("rounding_error")) {
      run.metric("rounding_error", error);
      run.fact(measured_rounding_fact, true);
    }
    const Moves moves =
        moves_between(plain.outputs, recorded.outputs, plain.printed, recorded.printed);
    if (moves.empty()) return;
    const Move worst = std::ranges::max(moves, {}, &Move::relative);
    run.fact(
        recording_moved_fact,
        Map{{"result", worst.name}, {"absolute", worst.absolute}, {"relative", worst.relative}});
  } catch (const std::runtime_error& error) {
    run.note(fmt::format("No op log was kept: {}", error.what()));
  }
}

}  // namespace

void run_cell(const Run& run) {
  const Job job = read_job(run.cell().params);
  if (!job.op_log().empty()) return import_kept_log(run, job);
  const Repeat first(run, job, 1);
  Numbers samples;
  const Measurements measurements(run.cell().params);
  add_samples(first, measurements, samples);
  Repeatability repeatability;
  for (std::int64_t number = 2; number <= job.repeats; ++number) {
    const Repeat again(run, job, number);
    add_samples(again, measurements, samples);
    repeatability.add(Gap(first.outputs, again.outputs));
  }

  if (first.emulation.is_map()) {
    record_emulated(run, job, first);
  } else {
    record_measurements(run, job, first, samples);
  }
  if (const List imports = first.python.imports(); !imports.empty())
    run.fact("files_read", imports);
  record_results(run, first);
  if (first.exit.was_stopped) run.fact(cut_off_fact, true);
  if (first.exit.tree.loaded_pytorch()) run.fact(pytorch_fact, true);
  if (!first.python.marks().empty()) run.fact(changes_fact, first.python.marks());
  first.python.keep_files(run, false);
  if (job.record() == Job::Record::ops) {
    if (first.exit.tree.loaded_pytorch()) record_ops(run, job, first);
    if (!first.exit.tree.loaded_pytorch())
      run.note("No op log was kept: no process loaded PyTorch.");
  }
  if (job.stop_after().steps > 0 && std::ranges::count(first.python.marks(), "stopped") == 0)
    run.note("stop_after did not end the run: no PyTorch optimizer took more steps than that.");
  const bool quick = median(samples.at("wall_s")) < quick_program_s;
  run.fact(std::string(control_runs_fact),
           job.max_control_runs().value_or(quick ? quick_control_runs : usual_control_runs));
  if (job.repeats > 1) run.fact(std::string(runs_fact), job.repeats);
  if (repeatability.is_known()) run.fact("repeatable", repeatability.holds());
  if (repeatability.is_known() && !repeatability.holds())
    run.fact("repeat_difference", repeatability.packed());
}

}  // namespace harness::program
