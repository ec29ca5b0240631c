#include "common/timeline/timeline.hpp"

#include <algorithm>
#include <array>

namespace harness::timeline {
namespace {

bool has_part(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts,
                             [&](auto part) { return name.find(part) != std::string_view::npos; });
}

bool has_start(std::string_view name, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](auto start) { return name.starts_with(start); });
}

std::string_view without_step_number(std::string_view name) {
  return name.substr(0, name.find_last_not_of("0123456789 _#:=-") + 1);
}

// "step", "Iteration 12", "train_step_3": how people mark steps for Nsight Systems.
bool is_step_label(std::string_view name) {
  constexpr std::array labels{"step",  "Step",  "iter",       "iteration",  "Iteration",
                              "batch", "Batch", "train_step", "train step", "training_step"};
  return std::ranges::find(labels, without_step_number(name)) != labels.end();
}

Span::Kind kind_of_span(std::string_view name) {
  using enum Span::Kind;
  if (name.starts_with("aten::")) return op;
  if (name.starts_with("ProfilerStep") || is_step_label(name)) return step;
  if (name.starts_with("Optimizer.step#")) return optimizer;
  if (has_start(name, {"enumerate(DataLoader)", "enumerate(DataPipe)"})) return loader;
  if (has_start(name, {"gloo:", "mpi:", "ucc:"})) return collective;
  if (name.ends_with("(dynamo_timed)") ||
      has_start(name, {"Lazy Function Loading", "Runtime Triggered Module Loading"}))
    return compiling;
  if (has_start(name, {"Activity Buffer Request", "Buffer Flush", "Instrumentation"}))
    return tracer;
  return label;
}

}  // namespace

Name Names::add(std::string_view text) {
  if (const auto known = index_.find(text); known != index_.end()) return known->second;
  const auto name = static_cast<Name>(texts_.size());
  index_.emplace(texts_.emplace_back(text), name);
  return name;
}

Call::Kind kind_of_call(std::string_view name) {
  using enum Call::Kind;
  if (has_part(name, {"Launch", "Memset"})) return has_part(name, {"HostFunc"}) ? other : launch;
  if (has_part(name, {"Memcpy"})) return has_part(name, {"Async"}) ? copy : blocking_copy;
  if (has_part(name, {"Synchronize"})) return wait;
  if (has_part(name, {"ModuleLoad", "LibraryLoad", "GraphInstantiate"})) return loading;
  const bool allocates = has_part(name, {"Malloc", "Alloc", "Free", "HostRegister", "MemMap",
                                         "MemUnmap", "MemCreate", "MemRelease"});
  return allocates ? allocation : other;
}

void Process::add_work(Work one, std::string_view name) {
  if (!one.is_sane()) return;
  one.name = names.add(name);
  work.push_back(one);
}

void Process::add_copy(Work copy, std::int64_t cupti_kind) {
  const auto add = [&](Work::Kind kind, const char* name) {
    copy.kind = kind;
    add_work(copy, name);
  };
  switch (cupti_kind) {  // plain, of an array, and of unified memory
    case 1:
    case 3:
    case 11: return add(Work::Kind::upload, "Memcpy HtoD");
    case 2:
    case 4:
    case 12: return add(Work::Kind::download, "Memcpy DtoH");
    case 10: return add(Work::Kind::peer_copy, "Memcpy PtoP");
    default: return add(Work::Kind::local_copy, copy.bytes > 0 ? "Memcpy DtoD" : "Memset");
  }
}

void Process::add_call(Call call, std::string_view name) {
  call.kind = kind_of_call(name);
  if (!call.is_sane() || call.kind == Call::Kind::other) return;
  call.name = names.add(name.substr(0, name.rfind("_v")));  // "cudaMemcpy_v3020"
  calls.push_back(call);
}

void Process::add_span(Span span, std::string_view name) {
  if (span.kind == Span::Kind::label) span.kind = kind_of_span(name);
  if (!span.is_sane() || span.kind == Span::Kind::label) return;
  if (span.kind == Span::Kind::step) name = without_step_number(name);
  span.name = names.add(name);
  spans.push_back(span);
}

}  // namespace harness::timeline
