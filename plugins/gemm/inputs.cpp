#include "gemm/inputs.hpp"

#include "common/arithmetic/packing.hpp"
#include "gemm/box_muller.hpp"
#include "gemm/recent.hpp"
#include "tensor/tensor_file.hpp"

namespace harness::gemm {
namespace {

// SplitMix64's finaliser.
std::uint64_t scrambled(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9ULL;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EBULL;
  return x ^ (x >> 31);
}

// A value depends only on the seed, the operand and its position, so a small matrix is the corner
// of a large one, whatever the thread count.
class RowStream {
 public:
  RowStream(std::uint64_t seed, std::uint64_t operand, Index row)
      : key_(scrambled(scrambled(seed + golden) + 2 * static_cast<std::uint64_t>(row) + operand)) {}

  std::uint64_t word(Index column) const {
    return scrambled(key_ + golden * static_cast<std::uint64_t>(column));
  }
  double unit(Index column) const {
    return (static_cast<double>(word(column) >> 11) + 0.5) * 0x1p-53;
  }

  void fill_normal(std::span<float> row) const {
    constexpr Index most_pairs = 256;
    std::array<double, most_pairs> u{};
    std::array<double, most_pairs> v{};
    for (Index first = 0; first < std::ssize(row); first += 2 * most_pairs) {
      const Index count = std::min(2 * most_pairs, std::ssize(row) - first);
      for (Index i = 0; 2 * i < count; ++i) {
        u[i] = unit(first + 2 * i);
        v[i] = unit(first + 2 * i + 1);
      }
      box_muller(u, v, row.subspan(first, count));
    }
  }

 private:
  static constexpr std::uint64_t golden = 0x9E3779B97F4A7C15ULL;
  std::uint64_t key_;
};

void fill_row(const std::string& data, const RowStream& stream, std::span<float> row) {
  const auto set_each = [&](auto value_at) {
    for (Index j = 0; j < std::ssize(row); ++j) row[j] = static_cast<float>(value_at(j));
  };
  if (data == "zeros") return set_each([](Index) { return 0; });
  if (data == "uniform") return set_each([&](Index j) { return stream.unit(j); });
  // From -4 to 4, which every input type holds exactly.
  if (data == "integers")
    return set_each([&](Index j) { return static_cast<int>(stream.word(j) % 9) - 4; });
  stream.fill_normal(row);
  // Scaled by 2^-8 to 2^4, which stays inside e4m3's range, and whose sums stay inside fp16's.
  if (data == "wide")
    set_each(
        [&](Index j) { return row[j] * power_of_two(static_cast<int>(stream.word(j) % 13) - 8); });
}

Tensor generate(const Problem& problem, std::uint64_t operand, Index rows, Index columns) {
  Tensor tensor(DType::fp32, {rows, columns});
#pragma omp parallel for if (worth_threads(rows * columns * 8))
  for (Index i = 0; i < rows; ++i) {
    fill_row(problem.data, RowStream(problem.seed, operand, i),
             {tensor.data<float>() + i * columns, static_cast<std::size_t>(columns)});
  }
  return tensor;
}

// The second half of each sum takes the first half away again, all but a 4,096th.
void make_cancelling(const Problem& problem, float* a, float* b) {
  const Index half = problem.k / 2;
  for (Index i = 0; i < problem.m; ++i)
    std::copy_n(a + i * problem.k, half, a + i * problem.k + half);
  for (Index at = half * problem.n; at < problem.k * problem.n; ++at) {
    b[at] = b[at] * 0x1p-12F - (at < 2 * half * problem.n ? b[at - half * problem.n] : 0);
  }
}

}  // namespace

Operands Inputs::at(const Window& window) const {
  Operands operands{rows_of(a, window.rows),
                    transpose_b ? rows_of(b, window.columns) : columns_of(b, window.columns),
                    {},
                    scale};
  if (bias.empty()) return operands;
  for (const Index column : window.columns) operands.bias.push_back(bias[column]);
  return operands;
}

Inputs make_inputs(const Problem& problem) {
  Inputs inputs{.transpose_b = problem.transpose_b, .scale = problem.scale};
  if (problem.data.empty()) {
    inputs.a = read_tensor(problem.a_file).reshaped({problem.m, problem.k});
    inputs.b = read_tensor(problem.b_file)
                   .reshaped(problem.transpose_b ? Shape{problem.n, problem.k}
                                                 : Shape{problem.k, problem.n});
  } else {
    inputs.a = generate(problem, 0, problem.m, problem.k);
    inputs.b = generate(problem, 1, problem.k, problem.n);
    if (problem.data == "cancelling")
      make_cancelling(problem, inputs.a.data<float>(), inputs.b.data<float>());
    if (problem.transpose_b) inputs.b = transposed(inputs.b);
  }
  if (!problem.bias_file.empty()) {
    inputs.bias = read_tensor(problem.bias_file).values();
    inputs.bias.resize(problem.n, inputs.bias.front());  // one value stands for all columns
  }
  return inputs;
}

Inputs inputs_of(const Problem& problem) {
  if (!problem.is_generated()) return make_inputs(problem);
  static Recent<Problem, Inputs> recent(0x1p30);
  const double bytes = sizeof(float) * static_cast<double>((problem.m + problem.n) * problem.k);
  return recent.get(problem, bytes, [&] { return make_inputs(problem); });
}

}  // namespace harness::gemm
