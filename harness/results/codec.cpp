#include "results/codec.hpp"

#include "results/names.hpp"
#include "support/described.hpp"
#include "support/json.hpp"

namespace harness {

void describe(auto& io, Parameter& p) {
  io.field("name", p.name);
  io.field("type", p.type);
  io.field("role", p.role);
  io.field("help", p.help);
  io.sparse("default", p.default_text);
  io.sparse("choices", p.choices);
  io.sparse("minimum", p.minimum);
  io.sparse("maximum", p.maximum);
  io.sparse("list", p.is_list);
  io.sparse("required", p.required);
  io.sparse("command", p.takes_command);
  io.sparse("folder", p.takes_folder);
}

void describe(auto& io, Metric& m) {
  io.field("name", m.name);
  io.field("unit", m.unit);
  io.field("help", m.help);
  io.field("better", m.better);
  io.field("noisy", m.noisy);
}

void describe(auto& io, Cause& c) {
  io.field("name", c.name);
  io.field("help", c.help);
  io.sparse("fails_comparison", c.fails_comparison);
}

void describe(auto& io, Description& d) {
  io.field("name", d.name);
  io.field("version", d.version);
  io.field("summary", d.summary);
  io.field("parameters", d.parameters);
  io.field("metrics", d.metrics);
  io.field("causes", d.causes);
}

void describe(auto& io, Cell& c) {
  io.field("id", c.id);
  io.field("params", c.params);
  io.field("given", c.given);
  io.field("base_folder", c.base_folder);
  io.field("scratch_folder", c.scratch_folder);
  io.field("timeout_s", c.timeout_s);
}

void describe(auto& io, Plan& p) {
  io.sparse("fresh_worker", p.fresh_worker);
  io.sparse("exclusive", p.exclusive);
  io.field("ranks", p.ranks);
  io.field("seconds", p.seconds);
  io.field("memory_bytes", p.memory_bytes);
  io.sparse("environment", p.environment);
  io.sparse("derived", p.derived);
  io.sparse("launched", p.launched);
  io.sparse("no_controls", p.no_controls);
  io.sparse("threads", p.threads);
  io.sparse("gpu_memory_bytes", p.gpu_memory_bytes);
  io.sparse("inputs", p.inputs);
  io.sparse("notice", p.notice);
  io.sparse("deterministic", p.deterministic);
}

void describe(auto& io, MetricChange& c) {
  io.field("metric", c.metric);
  io.field("change", c.comparison.change);
  io.field("ratio", c.comparison.ratio);
  io.field("low", c.comparison.interval.low);
  io.field("high", c.comparison.interval.high);
}

void describe(auto& io, CellResult& c) {
  io.field("id", c.cell.id);
  io.field("index", c.index);
  io.sparse("repeat", c.repeat);
  io.field("label", c.label);
  io.field("params", c.cell.params);
  io.field("given", c.cell.given);
  io.field("control", c.is_control);
  io.field("status", c.status);
  io.field("reason", c.reason);
  io.field("source", c.source);
  io.sparse("fallback", c.fallback);
  io.sparse("baseline", c.baseline_id);
  io.sparse("missing_baseline", c.missing_baseline);
  io.sparse("notes", c.notes);
  io.field("elapsed_s", c.elapsed_s);
  io.field("metrics", c.metrics);
  io.sparse("intervals", c.intervals);
  io.sparse("against_baseline", c.changes);
  io.field("series", c.series);
  io.field("facts", c.facts);
  io.field("tensors", c.tensors);
  io.sparse("files", c.files);
}

void describe(auto& io, Step& s) {
  io.field("ladder", s.ladder);
  io.field("position", s.position);
  io.field("label", s.label);
  io.field("change", s.change);
  io.field("share", s.share);
  io.field("gap_before", s.gap_before);
  io.field("gap_after", s.gap_after);
  io.sparse("unit", s.unit);
}

void describe(auto& io, Finding::Basis& p) {
  io.field("kind", p.kind);
  io.field("cells", p.cells);
  io.sparse("detail", p.detail);
}

void describe(auto& io, Finding& f) {
  io.field("cells", f.cells);
  io.field("cause", f.cause);
  io.field("verdict", f.verdict);
  io.sparse("proof", f.proof);
  if (f.step) io.derived("share", f.step->share);
  io.field("headline", f.headline);
  io.field("summary", f.summary);
  io.field("evidence", f.evidence);
  io.field("fix", f.fix);
  io.sparse("step", f.step);
  io.sparse("priority", f.priority);
  io.sparse("weight", f.weight);
}

void describe(auto& io, Axis& a) {
  io.sparse("label", a.label);
  io.sparse("unit", a.unit);
  io.sparse("log", a.logarithmic);
}

void describe(auto& io, Series& s) {
  io.field("name", s.name);
  io.sparse("x", s.x);
  io.field("y", s.y);
  io.sparse("low", s.low);
  io.sparse("high", s.high);
  io.sparse("labels", s.labels);
  io.sparse("guide", s.is_guide);
}

void describe(auto& io, Exhibit& e) {
  io.field("kind", e.kind);
  io.field("title", e.title);
  io.field("caption", e.caption);
  io.sparse("x", e.x);
  io.sparse("y", e.y);
  io.sparse("series", e.series);
  io.sparse("categories", e.categories);
  io.sparse("columns", e.columns);
  io.sparse("rows", e.rows);
  io.sparse("stacked", e.stacked);
}

void describe(auto& io, ExpectationResult& e) {
  io.field("text", e.text);
  io.field("outcome", e.outcome);
  io.field("detail", e.detail);
}

void describe(auto& io, Explanation& e) {
  io.field("findings", e.findings);
  io.field("exhibits", e.exhibits);
  io.sparse("notes", e.notes);
}

void describe(auto& io, ExperimentResult& e) {
  io.field("title", e.title);
  io.sparse("description", e.description);
  io.derived("plugin", e.plugin.name);
  io.field("plugin_description", e.plugin);
  io.field("cells", e.cells);
  describe(io, static_cast<Explanation&>(e));
  io.field("expectations", e.expectations);
  io.sparse("explain_failure", e.explain_failure);
  io.sparse("command", e.command);
}

void describe(auto& io, Shard& s) {
  io.field("number", s.number);
  io.field("count", s.count);
  io.sparse("run", s.run);
  io.sparse("files", s.files);
}

void describe(auto& io, Results& r) {
  io.derived("version", results_version);
  io.field("environment", r.environment);
  io.sparse("interrupted", r.interrupted);
  io.sparse("strict", r.strict);
  io.sparse("shard", r.shard);
  io.sparse("missing_shards", r.missing_shards);
  io.field("experiments", r.experiments);
}

namespace {

// Gives JSON with a line for each field, and for each item of a list of structs.
struct Streamer {
  Draft* file;
  std::string margin;
  const char* separator = "";

  void object(const auto& item) {
    file->write("{");
    Streamer inner{file, margin + " "};
    describe(inner, const_cast<std::remove_cvref_t<decltype(item)>&>(item));  // it only reads
    file->write(margin + "}");
  }

  template <class T>
  void field(const char* name, const T& item) {
    file->write(std::exchange(separator, ",") + margin + '"' + name + "\": ");
    if constexpr (described::is_a<T, std::vector>) {
      file->write("[");
      for (const auto& element : item) {
        file->write((&element == item.data() ? "" : ",") + margin + " ");
        if constexpr (std::is_same_v<T, std::vector<ExperimentResult>>) {
          Streamer{file, margin + " "}.object(element);
        } else {
          file->write(to_json_line(to_value(element)));
        }
      }
      file->write(item.empty() ? "]" : margin + "]");
    } else {
      file->write(to_json_line(to_value(item)));
    }
  }
  void derived(const char* name, const auto& item) { field(name, item); }
  template <class T>
  void sparse(const char* name, const T& item) {
    if (to_value(item) != to_value(T{})) field(name, item);
  }
};

}  // namespace

template <class T>
Value to_value(const T& item) {
  return described::write(item);
}

template <class T>
T from_value(const Value& value) {
  T item;
  described::read(value, item);
  return item;
}

void write_json(const Results& results, Draft& file) {
  Streamer{&file, "\n"}.object(results);
  file.write("\n");
}

template Value to_value(const Description&);
template Value to_value(const Cell&);
template Value to_value(const Plan&);
template Value to_value(const CellResult&);
template Value to_value(const std::vector<CellResult>&);
template Value to_value(const Explanation&);
template Value to_value(const Results&);
template Description from_value(const Value&);
template Cell from_value(const Value&);
template Plan from_value(const Value&);
template CellResult from_value(const Value&);
template std::vector<CellResult> from_value(const Value&);
template Finding from_value(const Value&);
template Explanation from_value(const Value&);
template Results from_value(const Value&);

}  // namespace harness
