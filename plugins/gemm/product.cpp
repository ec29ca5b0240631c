#include "gemm/product.hpp"

#include <cstring>

#include "gemm/recent.hpp"

namespace harness::gemm {
namespace {

// The driver fills plain memory from one thread, which takes longer than most products.
void download(Device& device, char* to, const char* from, std::size_t bytes) {
  constexpr std::size_t stage_bytes = std::size_t{32} << 20;
  constexpr std::size_t share_bytes = std::size_t{2} << 20;  // a huge page
  if (bytes < stage_bytes || device.info().kind != DeviceInfo::Kind::cuda)
    return device.download(to, from, bytes);
  // Never destroyed, since CUDA may be gone before static destructors run.
  static const Buffer& pinned = *new Buffer(device.allocate_pinned(stage_bytes));
  char* const stage = static_cast<char*>(pinned.get());
  for (std::size_t done = 0; done < bytes; done += stage_bytes) {
    const std::size_t staged = std::min(stage_bytes, bytes - done);
    device.download(stage, from + done, staged);
#pragma omp parallel for
    for (std::size_t first = 0; first < staged; first += share_bytes)
      std::memcpy(to + done + first, stage + first, std::min(share_bytes, staged - first));
  }
}

}  // namespace

Product::Product(Device& device, const Inputs& inputs, Format precision, Format output,
                 const Problem* problem)
    : device_(&device), output_(output) {
  // cuBLASLt takes fp8 only with both operands laid out along k.
  const bool needs_transpose =
      precision >= Format::e4m3 && device.info().kind == DeviceInfo::Kind::cuda;
  gemm_ = {.m = inputs.a.shape()[0],
           .n = inputs.b.shape()[inputs.transpose_b ? 0 : 1],
           .k = inputs.a.shape()[1],
           .precision = precision,
           .output = device.gemm_output(precision, output),
           .transpose_b = inputs.transpose_b || needs_transpose,
           .scale = inputs.scale};
  if (problem && device.info().kind == DeviceInfo::Kind::cuda) {
    upload_unless_kept(inputs, *problem);
  } else {
    upload(inputs);
  }
  allocate_output();
}

void Product::upload_unless_kept(const Inputs& inputs, const Problem& problem) {
  constexpr double most_bytes = 0x1p31;
  // Never destroyed, since CUDA may be gone before static destructors run.
  static auto& recent =
      *new Recent<std::tuple<const Device*, Problem, DType>, std::pair<Buffer, Buffer>>(most_bytes);
  const double bytes = problem.bytes(gemm_.precision, gemm_.output);
  if (!problem.is_generated() || bytes > most_bytes) {
    recent.make_room(bytes);
    return upload(inputs);
  }
  std::tie(a_, b_) = recent.get({device_, problem, storage_of(gemm_.precision)}, bytes, [&] {
    upload(inputs);
    return std::pair(a_, b_);
  });
  gemm_.a = a_.get();
  gemm_.b = b_.get();
}

void Product::upload(const Inputs& inputs) {
  const auto send = [&](const Tensor& tensor, Buffer& buffer) {
    if (!buffer) buffer = device_->allocate(tensor.bytes().size());
    device_->upload(buffer.get(), tensor.data<void>(), tensor.bytes().size());
    return buffer.get();
  };
  gemm_.a = send(stored_as(inputs.a, gemm_.precision), a_);
  const Tensor b = stored_as(inputs.b, gemm_.precision);
  gemm_.b = send(gemm_.transpose_b == inputs.transpose_b ? b : transposed(b), b_);
  if (inputs.bias.empty()) return;
  gemm_.bias =
      send(stored_as(stored_as(Tensor::view(DType::fp64, {gemm_.n}, inputs.bias.data()), output_),
                     gemm_.output),
           bias_);
}

std::size_t Product::output_bytes() const {
  return gemm_.m * gemm_.n * traits(storage_of(gemm_.output)).bytes;
}

void Product::allocate_output() {
  c_.reset();
  c_ = device_->allocate(output_bytes());
  gemm_.c = c_.get();
}

Tensor Product::result() const {
  Tensor c(storage_of(gemm_.output), {gemm_.m, gemm_.n});
  download(*device_, c.data<char>(), static_cast<const char*>(c_.get()), c.bytes().size());
  return gemm_.output == Format::fp64 ? c.converted(storage_of(output_)) : stored_as(c, output_);
}

}  // namespace harness::gemm
