// Spreads a long loop over the cores. The blocks are the same whatever their number, and so is
// any result that is put together in the blocks' order.
#pragma once

#include <cstddef>
#include <functional>

namespace harness {

struct Block {
  std::size_t number = 0;
  std::size_t first = 0;
  std::size_t length = 0;
};

constexpr std::size_t count_blocks(std::size_t total, std::size_t block_length) {
  return (total + block_length - 1) / block_length;
}

// A lone block starts no thread. What `work` throws is thrown again, once all threads have ended.
void for_each_block(std::size_t total, std::size_t block_length,
                    const std::function<void(Block)>& work);

}  // namespace harness
