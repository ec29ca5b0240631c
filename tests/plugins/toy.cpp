// A plugin whose outputs are simple functions of its parameters, and that misbehaves on request.
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <fstream>

#include "harness/plugin.hpp"

using namespace harness;

namespace {

std::string log_of(const Record& record) {
  std::string text;
  std::ifstream(record.files.at("log").file) >> text;
  return text;
}

struct Toy {
  static Description describe() {
    return {.name = "toy",
            .parameters = {{"x", Type::real, Role::work, "", "1"},
                           {"add", Type::real, Role::method, "", "0"},
                           {"factor", Type::real, Role::method, "", "1"},
                           {"idle", Type::integer, Role::method, "", "0"},
                           {"seconds", Type::duration, Role::method},
                           {"act",
                            Type::choice,
                            Role::work,
                            "",
                            "behave",
                            {"behave", "crash", "throw", "exit", "hang", "chatter", "drift",
                             "waver", "fresh", "ask", "ask-for-a-hang", "keep", "crash-in-plan",
                             "crash-in-explain"}},
                           {"seen", Type::real, Role::observation}},
            .metrics = {{"y"},
                        {"pid", "", "", Better::neither, true},
                        {"time_s", "s", "", Better::lower, true}},
            .causes = {{"other-log", "", true}}};
  }

  static Plan plan(const Cell& cell) {
    const std::string& act = cell.params.at("act").text();
    if (act == "crash-in-plan") std::abort();
    if (cell.params.at("x").number() < 0) throw Invalid("x", "x must not be negative");
    if (cell.params.at("add").number() == 7 && cell.params.at("factor").number() == 1)
      throw Skip("7 needs a factor");
    if (act == "waver") return {.no_controls = true};
    return act == "fresh" ? Plan{.fresh_worker = true, .environment = {{"TOY", "set"}}} : Plan();
  }

  static void run(Run& run) {
    const std::string& act = run.param("act").text();
    if (act == "crash" && std::puts("last words") >= 0) {
      static_cast<void>(std::signal(SIGSEGV, SIG_DFL));  // a sanitizer would catch it
      static_cast<void>(std::raise(SIGSEGV));
    }
    if (act == "throw") throw std::runtime_error("thrown on request");
    if (act == "exit") std::exit(0);
    if (act == "hang") pause();
    for (int line = 0; act == "chatter" && line < 100'000; ++line) std::puts("{\"status\": 3}");

    const double y =
        run.param("x").number() * run.param("factor").number() + run.param("add").number();
    run.metric("y", y);
    run.metric("pid", getpid());
    run.tensor("t", "fp64", {1}, &y);
    run.fact("variable", std::getenv("TOY") != nullptr);
    if (const char* content = std::getenv("TOY_KEEPS"); content && act == "keep") {
      for (const std::string name : {"log", "draft"}) {
        const std::string file = run.cell().scratch_folder + "/" + name;
        std::ofstream(file) << name << content;
        run.keep_file(name, file, name == "log");
      }
    }
    if (const Value* seconds = run.cell().params.find("seconds")) {
      static int cells = 0;  // with `drift`, each cell in this worker reads slower than the last
      const double reading = seconds->number() * (act == "drift" ? 1 + 0.1 * cells++ : 1);
      int samples = 0;
      run.measure("time_s", [&] { return reading * (act == "waver" ? 1 + samples++ % 2 : 1); });
    }
  }

  static void explain(Explain& explain) {
    for (const Record& record : explain.records()) {
      const std::string& act = record.cell.params.at("act").text();
      if (act == "crash-in-explain") std::abort();
      const Record* baseline = explain.baseline_of(record);
      if (act == "keep" && baseline) {
        const bool differs = log_of(*baseline) != log_of(record);
        explain.add(Finding{.cells = {baseline->cell.id, record.cell.id},
                            .cause = "other-log",
                            .verdict = differs ? Verdict::confirmed : Verdict::ruled_out,
                            .evidence = {{"file", "toy.py"}, {"line", 7}}});
      }
      if (act == "ask-for-a-hang") explain.control(record, {{"act", "hang"}});
      if (act != "ask" || record.is_control) continue;
      const Record* control = explain.control(record, {{"factor", "1e1"}});
      if (!control) continue;
      const double t =
          *static_cast<const double*>(explain.read_tensor(control->tensors.at("t").file)->data);
      explain.add(Finding{.cells = {record.cell.id},
                          .cause = "asked",
                          .verdict = Verdict::confirmed,
                          .evidence = {{"t", t}}});
      explain.add(Exhibit{.title = "A table", .columns = {{"Time", "s"}}, .rows = {{0.002}}});
    }
  }
};

}  // namespace

HARNESS_PLUGIN(Toy)
