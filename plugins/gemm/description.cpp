#include "gemm/description.hpp"

#include "common/device/devices.hpp"
#include "common/device/timer.hpp"

namespace harness::gemm {
namespace {

using enum Role;
using Words = std::vector<std::string>;
using Default = std::optional<std::string>;

constexpr double largest_extent = 1 << 30;  // BLAS takes 32-bit sizes

Parameter choice(const char* name, Role role, Words choices, Default standard, const char* help) {
  return {name, Type::choice, role, help, std::move(standard), std::move(choices)};
}

Parameter count(const char* name, Role role, Default standard, const char* help,
                double most = largest_extent) {
  return {name, Type::integer, role, help, std::move(standard), {}, 1, most};
}

std::vector<Parameter> parameters() {
  const Words types{"fp64|float64|double|f64",
                    "fp32|float32|float|single|f32",
                    "fp16|float16|half|f16",
                    "bf16|bfloat16",
                    "e4m3|fp8|float8_e4m3fn|float8_e4m3|fp8_e4m3",
                    "e5m2|float8_e5m2|fp8_e5m2"};
  Words precisions = types;
  precisions.insert(precisions.begin() + 2, "tf32|tensorfloat32");
  return {
      count("size", work, "1024", "m, n and k, where they are not given."),
      count("m", work, {}, "The rows of A and C."),
      count("n", work, {}, "The columns of B and C."),
      count("k", work, {}, "The terms in each sum."),
      choice("data", work,
             {"normal", "uniform", "wide", "cancelling|canceling", "integers", "zeros"}, "normal",
             "Generated operands. A smaller A is the first rows of a larger one."),
      {"seed", Type::seed, work, "Seeds the generated operands.", "0"},
      {"a", Type::file, work, "Your A, as a tensor file. Its leading dimensions are flattened."},
      {"b", Type::file, work, "Your B, as a tensor file."},
      {"transpose_b", Type::boolean, work, "B is stored n × k, as a Linear layer's weight is.",
       "false"},
      {"bias", Type::file, work, "A tensor file of n values, which are added to each row."},
      {"scale", Type::real, work, "Multiplies A · B, before the bias.", "1"},
      device_parameter(),
      choice("precision", method, precisions, "fp32",
             "The inputs' type. With 'result' it is inferred from the bits, unless given."),
      choice("output", method, types, {},
             "C's type. By default it is the inputs', and fp32 for tf32 and fp8."),
      count("threads", method, {}, "CPU threads; by default, one for each core.", 1024),
      choice("algorithm", method, {"default", "best"}, "default",
             "On a real GPU, 'best' times cuBLASLt's candidates for about a second, and runs the "
             "fastest."),
      choice("check", method, {"auto", "full", "sample", "none"}, "auto",
             "Which outputs are scored and replayed. 'auto' takes all of them up to 1,024³, and a "
             "sample beyond."),
      choice("timer", method,
             {"events", "host-sync", "host-unsynced", "idle-stream", "other-device"}, "events",
             "The clock on a GPU; the last three are mistakes. Where the host has work in the "
             "loop, the default is host-sync."),
      {"warmup", Type::boolean, method,
       "Off, the time is that of the first call in a fresh process.", "true"},
      choice("cache", method, {"cold", "warm"}, {},
             "Whether caches are cleared before each sample. By default a GPU's are, and a CPU's "
             "are not."),
      choice("allocate", method, {"once", "each-call"}, "once", "When C is allocated."),
      choice("operands", method, {"device", "host", "copied"}, "device",
             "'host' allocates GPU memory and then multiplies on the CPU. 'copied' draws and "
             "copies the inputs in each call."),
      {"sustain",
       Type::duration,
       method,
       "Keeps sampling for this long, to see the clock under load.",
       "0",
       {},
       0,
       600},
      {"pause",
       Type::duration,
       method,
       "Rests before each sample, so that a GPU keeps its clock.",
       "0",
       {},
       0,
       10},
      {"result", Type::file, observation,
       "A C from elsewhere, as a tensor file. It is examined, not computed."},
      {"reported_time",
       Type::duration,
       observation,
       "A time from elsewhere. It is examined, not measured.",
       {},
       {},
       1e-12},
      count("calls", work, "1", "How many products 'reported_time' covers.", 1e15),
      {"reported_by", Type::text, observation,
       "Names the device or run that a reported time belongs to."},
  };
}

std::vector<Metric> metrics() {
  std::vector<Metric> all{
      {"rel_error", "", "Frobenius error against the exact product of the inputs as given.",
       Better::lower},
      {"max_abs_error", "", "The largest error of one output.", Better::lower},
      {"replay_match", "share", "Compared outputs that the best recipe reproduces.",
       Better::higher},
      {"time_s", "s", "One product: the median, as the chosen timer reads it.", Better::lower,
       true},
      {"flops_per_s", "FLOP/s", "2·m·n·k over time_s.", Better::higher, true},
      {"steady_time_s", "s", "With warmup off: later calls in the same process.", Better::lower,
       true},
      {"context_s", "s", "With warmup off: starting the driver and creating the context.",
       Better::lower, true},
      {"library_s", "s", "With warmup off: starting cuBLAS.", Better::lower, true},
      {"kernel_load_s", "s", "With warmup off: what the first product takes beyond a later one.",
       Better::lower, true},
      {"copy_s", "s", "What one call's copies took on the GPU.", Better::lower, true},
  };
  std::ranges::move(timer_metrics(), std::back_inserter(all));
  return all;
}

std::vector<Cause> causes() {
  return {
      {"input-rounding", "The inputs were rounded to a narrower type, such as TF32."},
      {"accumulator-width", "The sums are kept in another type."},
      {"accumulator-truncation", "Tensor cores cut terms off toward zero while they add."},
      {"summation-order", "The terms are added in another order."},
      {"fma-contraction",
       "One side fuses each multiply and add, and the other rounds between them."},
      {"partial-sum-rounding",
       "The parts of a split K are rounded to a narrow type before they are added."},
      {"output-rounding", "The result is rounded to another type."},
      {"flush-to-zero", "Subnormal numbers are taken as zero."},
      {"left-over", "What a ladder's steps do not account for."},
      {"overflow", "A value passes its type's range."},
      {"cancellation", "The terms nearly cancel, which magnifies every rounding error."},
      {"mode-ignored",
       "The library did not use the precision or the tensor cores that it was allowed."},
      {"beyond-rounding", "No rounding could give this result."},
      {"different-inputs", "The results agree with each other, and not with A times B."},
      {"impossible-rate", "The time implies more than the device's peak."},
      {"hidden-tf32", "An fp32 product that ran in TF32."},
      {"timer-misses-work", "The timer stops before the work is done."},
      {"first-call", "The time includes starting CUDA, cuBLAS or a kernel."},
      {"not-on-gpu", "The product runs on the CPU."},
      {"allocation", "The time includes allocating memory."},
      {"transfer", "The time includes making and copying the inputs."},
      {"warm-cache", "The operands are still in cache from the last call."},
      {"input-values", "Zeros draw less power, and run faster than real data."},
      {"throttling", "The clock falls under load."},
      {"unaligned-shape", "Rows that are not a multiple of 16 bytes get slower kernels."},
      {"kernel-choice", "cuBLASLt has a faster kernel than the one that is picked by default."},
      {"no-tensor-cores",
       "A narrow type is no faster than fp32, since tensor cores do not run it."},
      {"shared-device", "Another process used the GPU or the cores."},
  };
}

}  // namespace

Description description() {
  return {"gemm",
          "1",
          "One matrix product: why its result or its time differs, and which arithmetic made it.",
          parameters(),
          metrics(),
          causes()};
}

}  // namespace harness::gemm
