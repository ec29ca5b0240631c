// gemm's causes that need a GPU, on records that an H100 made.
#include "common/device/gpu_models.hpp"
#include "gemm/description.hpp"
#include "gemm/explain.hpp"
#include "h100_records.hpp"

namespace harness::gemm_times_tests {
namespace {

using h100::Causes;

Causes confirmed(const h100::Edit& edit) {
  return h100::causes_in({"timing", "placement"}, gemm::description(), gemm::explain_cells, edit);
}

// On the recorded product that has a faster kernel.
Finding kernel_choice(const h100::Edit& edit) {
  const std::vector<Finding> findings =
      h100::findings_on(h100::experiments_in("timing").back().cells, gemm::description(),
                        gemm::explain_cells, [&](CellResult& cell) {
                          if (cell.cell.params.at("m") != Value(1)) cell.status = Status::skipped;
                          edit(cell);
                        });
  const auto found = std::ranges::find(findings, "kernel-choice", &Finding::cause);
  REQUIRE(found != findings.end());
  return *found;
}

}  // namespace

TEST_SUITE_BEGIN("gemm_times");

TEST_CASE("each timing mistake is confirmed by its control") {
  const Causes all{"timer-misses-work", "impossible-rate", "first-call",      "warm-cache",
                   "input-values",      "throttling",      "unaligned-shape", "not-on-gpu",
                   "transfer",          "allocation",      "kernel-choice"};
  CHECK(confirmed([](CellResult&) {}) == all);
}

TEST_CASE("none is confirmed once every cell takes as long as its control") {
  CHECK(confirmed([](CellResult& cell) {
          cell.metrics.update({{"time_s", 1}, {"flops_per_s", 1e12}});
          cell.intervals.set("time_s", {0.999, 1.001});
        }).empty());
}

TEST_CASE("a slower time is not enough without the sign of its cause") {
  const Causes causes = confirmed([](CellResult& cell) {
    cell.metrics.erase("gpu_kernels");
    if (cell.metrics.contains("sm_clock_hz")) cell.metrics.set("sm_clock_hz", 1.98e9);
  });
  CHECK(!causes.contains("not-on-gpu"));
  CHECK(!causes.contains("throttling"));
  CHECK(causes.contains("transfer"));
}

TEST_CASE("a faster kernel comes with its gain, what it does to the bits, and its name") {
  for (const bool changes_bits : {true, false}) {
    const Finding finding = kernel_choice([&](CellResult& cell) {
      const bool is_best = cell.facts.contains("algorithm");
      cell.tensors.set("c", {.sha256 = is_best && changes_bits ? "other" : "usual"});
    });
    CHECK(finding.verdict == Verdict::confirmed);
    CHECK(finding.evidence.at("gain").number() ==
          doctest::Approx(finding.evidence.at("control_time_s").number() /
                          finding.evidence.at("time_s").number()));
    CHECK(finding.evidence.at("changes_bits") == Value(changes_bits));
    CHECK(finding.fix.find("Gemm_Cublaslt_id_13_tile_0_stages_0_splitk_1_") != std::string::npos);
  }
}

TEST_CASE("a search without a winner rules the choice of kernel out, if it timed anything") {
  for (const int candidates : {20, 0}) {
    const Finding finding = kernel_choice([&](CellResult& cell) {
      if (cell.facts.contains("algorithm"))
        cell.facts.set("algorithm", Map{{"candidates", candidates}});
    });
    CHECK(finding.verdict == (candidates > 0 ? Verdict::ruled_out : Verdict::not_tested));
  }
}

TEST_CASE("repeats that ran another winner prove nothing of the one that is named") {
  const Finding finding = kernel_choice([](CellResult& cell) {
    if (cell.repeat == 2 && cell.facts.contains("algorithm"))
      cell.facts.set("algorithm", Map{{"candidates", 20}, {"settings", Map{{"ID", 0}}}});
  });
  CHECK(finding.verdict == Verdict::consistent);
}

TEST_CASE("a neighbour is confirmed only if it was seen to take time") {
  for (const bool disturbed : {true, false}) {
    const Causes causes = confirmed([&](CellResult& cell) {
      cell.facts.set("shared_device",
                     Map{{"disturbed", disturbed}, {"evidence", "a test says so"}});
    });
    CHECK(causes.contains("shared-device") == disturbed);
  }
}

TEST_CASE("no control confirms anything from one run of each side") {
  CHECK(confirmed([](CellResult& cell) {
          if (cell.repeat > 0) cell.status = Status::failed;
        }) == Causes{"impossible-rate"});
}

TEST_CASE("none is confirmed where runs of equal speed swing, however narrow their intervals") {
  for (std::size_t seed = 0; seed < 10; ++seed) {
    CHECK(confirmed([&](CellResult& cell) {
            const std::size_t luck = std::hash<std::string>()(cell.cell.id + std::to_string(seed));
            const double seconds = 1 + static_cast<double>(luck % 1000) / 2000;
            cell.metrics.update({{"time_s", seconds}, {"flops_per_s", 1e12}});
            cell.intervals.set("time_s", {0.999 * seconds, 1.001 * seconds});
          }).empty());
  }
}

TEST_CASE("a measured 16-bit product has no tensor cores only on a card without them") {
  for (const std::string gpu : {"NVIDIA GeForce GTX 1080", "NVIDIA H100 80GB HBM3"}) {
    const Causes causes = confirmed([&](CellResult& cell) {
      cell.facts.set("gpu", gpu);
      cell.metrics.set("flops_per_s", 7e12);
    });
    CHECK(causes.contains("no-tensor-cores") == gpu.ends_with("1080"));
  }
}

TEST_CASE("a card is not taken for a relative with other peaks") {
  const auto id = [](const char* driver_name) {
    const GpuModel* model = gpu_model_of_product(driver_name);
    return std::string(model ? model->id : "unknown");
  };
  CHECK(id("NVIDIA H100 80GB HBM3") == "h100");
  CHECK(id("NVIDIA H100 NVL") == "h100-nvl");
  CHECK(id("NVIDIA H100 PCIe") == "h100-pcie");
  CHECK(id("NVIDIA A100-SXM4-80GB") == "a100");
  CHECK(id("Tesla V100-SXM2-16GB") == "v100");
  CHECK(id("NVIDIA GeForce GTX 1080 Ti") == "gtx1080ti");
  for (const char* other : {"NVIDIA H200 NVL", "NVIDIA GH200 480GB", "NVIDIA GB200", "NVIDIA L40",
                            "NVIDIA RTX A1000", "NVIDIA GeForce RTX 3090 Ti",
                            "NVIDIA GeForce RTX 2060 SUPER", "NVIDIA GeForce RTX 4090 Laptop GPU"})
    CHECK(id(other) == "unknown");
}

TEST_SUITE_END();

}  // namespace harness::gemm_times_tests
