// One product with its operands in place on a device, ready to be called again and again.
#pragma once

#include "gemm/inputs.hpp"

namespace harness::gemm {

class Product {
 public:
  // Given their problem, a GPU keeps up to 2 GiB of generated operands for later cells.
  Product(Device& device, const Inputs& inputs, Format precision, Format output,
          const Problem* problem = nullptr);

  void call() { device_->gemm(gemm_); }
  const Gemm& gemm() const { return gemm_; }
  // Null for the default. It must outlive the calls.
  void use(const GemmAlgorithm* algorithm) { gemm_.algorithm = algorithm; }
  void clear_output() { device_->clear(c_.get(), output_bytes()); }
  void upload(const Inputs& inputs);
  void allocate_output();

  // Where the device cannot give the output's type, this rounds to it on the host.
  Tensor result() const;
  bool casts_output() const { return gemm_.output != output_; }

 private:
  std::size_t output_bytes() const;
  void upload_unless_kept(const Inputs& inputs, const Problem& problem);

  Device* device_;
  Format output_;
  Gemm gemm_;
  Buffer a_;
  Buffer b_;
  Buffer bias_;
  Buffer c_;
};

}  // namespace harness::gemm
