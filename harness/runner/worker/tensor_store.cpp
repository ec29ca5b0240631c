#include "runner/worker/tensor_store.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <atomic>
#include <deque>
#include <future>
#include <random>

#include "support/blocks.hpp"
#include "support/files.hpp"
#include "support/sha256.hpp"
#include "tensor/npy.hpp"

namespace harness {
namespace {

// From here on, hashing takes milliseconds, and only one core can do it.
constexpr std::size_t large_tensor_bytes = std::size_t{4} << 20;
constexpr std::size_t most_hashes_remembered = 32;

// Equal bytes can come in several types and shapes, and each needs its own header.
std::string tensor_file_name(const std::string& hash, const Tensor& tensor) {
  return fmt::format("tensors/{}-{}-{}.npy", hash.substr(0, 32), traits(tensor.dtype()).name,
                     fmt::join(tensor.shape(), "x"));
}

bool file_ends_with(const std::filesystem::path& path, std::string_view bytes) {
  constexpr std::size_t cached_bytes = 1 << 16;
  const InputFile file(path);
  std::atomic<bool> same = file.size() >= bytes.size();
  for_each_block(bytes.size(), cached_bytes, [&](Block block) {
    if (same && file.read(file.size() - bytes.size() + block.first, block.length) !=
                    bytes.substr(block.first, block.length))
      same = false;
  });
  return same;
}

// These two give the hash.
std::string store_small(const std::filesystem::path& run_folder, const Tensor& tensor) {
  std::string hash = sha256(tensor.bytes());
  const std::filesystem::path path = run_folder / tensor_file_name(hash, tensor);
  if (!std::filesystem::exists(path)) write_npy(path, tensor);
  return hash;
}

// A repeated run mostly gives a tensor that is stored already, which all cores can see by
// comparing. A new one is written while it is hashed.
std::string store_large(const std::filesystem::path& run_folder, const Tensor& tensor) {
  static std::deque<std::string> remembered;
  for (const std::string& hash : remembered) {
    const std::filesystem::path path = run_folder / tensor_file_name(hash, tensor);
    if (std::filesystem::exists(path) && file_ends_with(path, tensor.bytes())) return hash;
  }
  std::future<std::string> hashing = std::async([&] { return sha256(tensor.bytes()); });
  const std::filesystem::path unnamed =
      run_folder / fmt::format("tensors/new-{}.npy", std::random_device()());
  write_npy(unnamed, tensor);
  remembered.push_front(hashing.get());
  remembered.resize(std::min(remembered.size(), most_hashes_remembered));
  std::filesystem::rename(unnamed, run_folder / tensor_file_name(remembered.front(), tensor));
  return remembered.front();
}

}  // namespace

StoredTensor store_in(const std::filesystem::path& run_folder, const Tensor& tensor) {
  const Tensor stored = as_numpy_holds_it(tensor);
  std::filesystem::create_directories(run_folder / "tensors");
  const std::string hash =
      (stored.bytes().size() < large_tensor_bytes ? store_small : store_large)(run_folder, stored);
  return {traits(tensor.dtype()).name, tensor.shape(), hash, tensor_file_name(hash, stored)};
}

}  // namespace harness
