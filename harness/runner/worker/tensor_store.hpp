// Where a cell's tensors wait until they are explained: in the run folder, named by their hash.
#pragma once

#include <filesystem>

#include "harness/sdk/record.hpp"
#include "tensor/tensor.hpp"

namespace harness {

StoredTensor store_in(const std::filesystem::path& run_folder, const Tensor& tensor);

}  // namespace harness
