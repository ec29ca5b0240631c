#include "support/blocks.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace harness {
namespace {

std::size_t threads_for_blocks() {
  constexpr int most_threads = 16;  // these loops then wait for memory
  cpu_set_t cores{};
  sched_getaffinity(0, sizeof cores, &cores);
  return static_cast<std::size_t>(std::min(CPU_COUNT(&cores), most_threads));
}

}  // namespace

void for_each_block(std::size_t total, std::size_t block_length,
                    const std::function<void(Block)>& work) {
  const std::size_t count = count_blocks(total, block_length);
  const std::size_t threads = count > 1 ? std::min(threads_for_blocks(), count) : 1;
  std::atomic<std::size_t> next = 0;
  const auto take_blocks = [&] {
    for (std::size_t number = next++; number < count; number = next++) {
      const std::size_t first = number * block_length;
      work({number, first, std::min(block_length, total - first)});
    }
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < threads)  // with no launch policy, a lack of threads is no error
    helpers.push_back(std::async(take_blocks));
  take_blocks();
  for (std::future<void>& helper : helpers) helper.get();
}

}  // namespace harness
