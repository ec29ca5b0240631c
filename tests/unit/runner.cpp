#include <doctest/doctest.h>

#include <atomic>
#include <cmath>
#include <fstream>

#include "runner/process/channel.hpp"
#include "runner/process/launcher.hpp"
#include "runner/process/machine.hpp"
#include "runner/schedule/side_by_side.hpp"
#include "runner/worker/tensor_store.hpp"
#include "support/sha256.hpp"
#include "tensor/tensor_file.hpp"

namespace harness::runner_tests {

namespace fs = std::filesystem;

TEST_SUITE_BEGIN("runner");

TEST_CASE("srun without --mpi is named when MPI cannot start") {
  const std::string abort = "Local abort before MPI_INIT completed";
  CHECK(Launcher("/usr/bin/srun -n {ranks}").advice(abort).ends_with("--mpi=pmix"));
  CHECK(Launcher("srun -n {ranks}").advice("out of memory").empty());
  CHECK(Launcher("srun --mpi=pmi2 -n {ranks}").advice(abort).empty());
  CHECK(Launcher().advice(abort).empty());
}

TEST_CASE("a launcher's words keep their quotes' contents, and get the counts") {
  const Launcher launcher(R"(srun  -n{ranks} -c {threads} --comment='a "b' x\ y "")");
  CHECK(launcher.command({.ranks = 8, .threads = 4}) ==
        std::vector<std::string>{"srun", "-n8", "-c", "4", "--comment=a \"b", "x y", ""});
  CHECK(!launcher.rank_environment({}).contains("NCCL_SOCKET_IFNAME"));
  CHECK(!launcher.own_environment({}).contains("OMPI_MCA_btl"));
  CHECK(Launcher().own_environment({}).at("OMPI_MCA_btl") == Value("self,vader"));
}

TEST_CASE("ranks get equal shares of the cores, or none") {
  CHECK(share_cores({0, 4, 1, 5, 2}, 2) == std::vector<std::vector<int>>{{0, 4}, {1, 5}});
  CHECK(share_cores({0, 1}, 3).empty());
}

TEST_CASE("the memory limit is the tightest of the machine's and its cgroups'") {
  std::string root = fs::temp_directory_path() / "harness-XXXXXX";
  REQUIRE(mkdtemp(root.data()));
  const auto put = [&](const fs::path& file, const char* text) {
    fs::create_directories(root / file.parent_path());
    std::ofstream(root / file) << text;
  };
  put("proc/meminfo", "MemTotal: 1000 kB\nMemFree: 1 kB\nMemAvailable: 500 kB\n");
  CHECK(usable_memory(root).limit_bytes == 1'024'000);
  CHECK(usable_memory(root).available_bytes == 512'000);
  put("proc/self/cgroup", "0::/job/step\n");
  put("sys/fs/cgroup/job/memory.max", "9000\n");
  put("sys/fs/cgroup/job/step/memory.max", "max\n");
  CHECK(usable_memory(root).available_bytes == 9000);
  put("proc/self/cgroup", "5:cpu:/other\n4:memory:/job\n");
  put("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "7000\n");
  CHECK(usable_memory(root).limit_bytes == 7000);
  fs::remove_all(root);
}

TEST_CASE("a task that fails ends those that wait, and starts no more") {
  std::atomic<int> started = 0;
  const auto run = [&](std::size_t task, std::size_t /*thread*/, const Checkpoint& checkpoint) {
    ++started;
    if (task == 1) throw std::runtime_error("full");
    while (true) checkpoint();
  };
  CHECK_THROWS_WITH(run_side_by_side({0, 0, 0, 0}, 2, run), "full");
  CHECK(started == 2);
}

TEST_CASE("large tensors share a file only if every byte is the same") {
  const fs::path folder = fs::temp_directory_path() / ("harness-store-" + std::to_string(getpid()));
  std::vector<float> values(3 << 20);
  const Tensor tensor = Tensor::view(DType::fp32, {std::ssize(values)}, values.data());
  for (const float last : {1.0F, 2.0F, 1.0F}) {
    values.back() = last;
    const StoredTensor stored = store_in(folder, tensor);
    CHECK(stored.sha256 == sha256(tensor.bytes()));
    const Tensor read = read_tensor(folder / stored.file);
    CHECK((read.bytes() == tensor.bytes()));
  }
  CHECK(std::distance(fs::directory_iterator(folder / "tensors"), {}) == 2);
  fs::remove_all(folder);
}

TEST_CASE("a message arrives whole or not at all, and noise is refused at once") {
  const Map message{{"big", ~std::uint64_t{0}}, {"odd", List{INFINITY * 1.0, "\xff", Map()}}};
  std::string received;
  for (const char byte : framed(message)) {
    REQUIRE(!take_message(received));
    received += byte;
  }
  CHECK(take_message(received) == message);
  received = "x";
  CHECK_THROWS_AS(take_message(received), std::invalid_argument);
}

TEST_CASE("of a repeated JSON key the last value counts, and depth is limited") {
  CHECK(to_json_line(parse_json(R"({"a": 1, "b": [{}], "a": 2.0})")) == R"({"a":2.0,"b":[{}]})");
  CHECK_THROWS_AS(parse_json(std::string(100'000, '[')), std::invalid_argument);
}

TEST_SUITE_END();

}  // namespace harness::runner_tests
