// All of these are bound by memory, so each thread moves its values in 16-byte pieces.
// They stand outside an anonymous namespace so that traces show plain names.
#include "common/device/cuda/kernels.hpp"

#include "common/device/formulas.hpp"

namespace harness::cuda {

using Index = std::int64_t;

constexpr int block_threads = 256;
constexpr int warp_threads = 32;
constexpr int octet = 8;

template <class T, int Count = octet>
struct alignas(Count > 1 ? 16 : alignof(T)) Pack {
  T at[Count];
};

// The array's last pack may be short. It is filled up with zeros.
template <class T>
__device__ Pack<T> load(const void* array, Index first, Index size) {
  const T* const from = static_cast<const T*>(array) + first;
  if (first + octet <= size) return *reinterpret_cast<const Pack<T>*>(from);
  Pack<T> pack{};
#pragma unroll
  for (int i = 0; i < octet; ++i) {
    if (first + i < size) pack.at[i] = from[i];
  }
  return pack;
}

template <class T>
__device__ void store(const Pack<T>& pack, void* array, Index first, Index size) {
  T* const to = static_cast<T*>(array) + first;
  if (first + octet <= size) {
    *reinterpret_cast<Pack<T>*>(to) = pack;
    return;
  }
#pragma unroll
  for (int i = 0; i < octet; ++i) {
    if (first + i < size) to[i] = pack.at[i];
  }
}

__device__ inline Index thread_index() { return Index{blockIdx.x} * blockDim.x + threadIdx.x; }

struct Warp {
  static constexpr int count = warp_threads;
  int first;

  template <class W>
  __device__ W largest(W value) const {
    for (int step = count / 2; step > 0; step /= 2)
      value = std::fmax(value, __shfl_xor_sync(~0U, value, step));
    return value;
  }
  template <class W>
  __device__ W sum(W value) const {
    for (int step = count / 2; step > 0; step /= 2) value += __shfl_xor_sync(~0U, value, step);
    return value;
  }
};

template <class From, class To>
__global__ void cast(kernel::Cast k) {
  const Index first = thread_index() * octet;
  if (first >= k.to.size) return;
  const Pack<From> from = load<From>(k.from.data, first, k.to.size);
  Pack<To> to;
#pragma unroll
  for (int i = 0; i < octet; ++i) to.at[i] = narrow<To>(widen(from.at[i]));
  store(to, k.to.data, first, k.to.size);
}

template <class T>
__global__ void activate(kernel::Activate k) {
  const Index first = thread_index() * octet;
  if (first >= k.values.size) return;
  Pack<T> pack = load<T>(k.values.data, first, k.values.size);
  const T* const bias = static_cast<const T*>(k.bias.data);
  Index column = bias ? first % k.bias.size : 0;
#pragma unroll
  for (int i = 0; i < octet; ++i) {
    if (bias) pack.at[i] = narrow<T>(widen(pack.at[i]) + widen(bias[column]));
    if (++column == k.bias.size) column = 0;
    if (k.relu) pack.at[i] = formula::relu(pack.at[i]);
  }
  store(pack, k.values.data, first, k.values.size);
}

template <class T>
__global__ void drop(kernel::Drop k) {
  const Index first = thread_index() * octet;
  if (first >= k.values.size) return;
  Pack<T> pack = load<T>(k.values.data, first, k.values.size);
  const auto scale = static_cast<Wide<T>>(k.scale);
#pragma unroll
  for (int i = 0; i < octet; ++i) {
    const bool keep = first + i < k.values.size && k.keep[first + i];
    pack.at[i] = formula::scaled(pack.at[i], keep ? scale : 0);
  }
  store(pack, k.values.data, first, k.values.size);
}

template <class T>
__global__ void mark_active(kernel::MarkActive k) {
  const Index first = thread_index() * octet;
  if (first >= k.values.size) return;
  const Pack<T> pack = load<T>(k.values.data, first, k.values.size);
  unsigned bits = 0;
#pragma unroll
  for (int i = 0; i < octet; ++i) bits |= (formula::is_active(pack.at[i]) ? 1U : 0U) << i;
  k.bits[first / octet] = static_cast<std::uint8_t>(bits);
}

constexpr int block_rows = block_threads / warp_threads;

// A block takes 32 packs of columns, and every row of its group. No atomics, so sums repeat.
template <class T, int Count>
__global__ void gate_and_sum(kernel::GateAndSum k) {
  using W = Wide<T>;
  // A store may hit any later load, so the compiler would wait for each row in turn. More rows of
  // 16-bit values take so many registers that fewer blocks run.
  constexpr int rows_at_once = Count == octet ? 2 : 4;
  __shared__ W partial[Count][block_rows][warp_threads];
  const Index column = thread_index() * Count;
  const auto scale = static_cast<W>(k.scale);
  W sums[Count] = {};
  auto* const packs = static_cast<Pack<T, Count>*>(k.gradient.data);
  const std::size_t stride = gridDim.y * block_rows * k.columns;
  const std::size_t end = column < k.columns ? k.gradient.size : 0;
  for (std::size_t start = (blockIdx.y * block_rows + threadIdx.y) * k.columns + column;
       start < end; start += rows_at_once * stride) {
    Pack<T, Count> rows[rows_at_once];
    unsigned bits[rows_at_once];
#pragma unroll
    for (int r = 0; r < rows_at_once; ++r) {
      const std::size_t first = start + r * stride;
      if (first >= end) break;
      rows[r] = packs[first / Count];
      if (k.bits) bits[r] = k.bits[first / octet];
    }
#pragma unroll
    for (int r = 0; r < rows_at_once; ++r) {
      const std::size_t first = start + r * stride;
      if (first >= end) break;
      if (k.bits) {
#pragma unroll
        for (int i = 0; i < Count; ++i) {
          const bool passes = bits[r] >> (first % octet + i) & 1;
          rows[r].at[i] = passes ? formula::scaled(rows[r].at[i], scale) : T{};
        }
        packs[first / Count] = rows[r];
      }
#pragma unroll
      for (int i = 0; i < Count; ++i) sums[i] += widen(rows[r].at[i]);
    }
  }
  if (!k.sums) return;
#pragma unroll
  for (int i = 0; i < Count; ++i) partial[i][threadIdx.y][threadIdx.x] = sums[i];
  __syncthreads();
  if (column >= k.columns || threadIdx.y >= Count) return;
  W sum = 0;
  for (int y = 0; y < block_rows; ++y) sum += partial[threadIdx.y][y][threadIdx.x];
  if (gridDim.y == 1) {
    static_cast<T*>(k.sums)[column + threadIdx.y] = narrow<T>(sum);
  } else {
    static_cast<W*>(k.scratch)[blockIdx.y * k.columns + column + threadIdx.y] = sum;
  }
}

template <class T>
__global__ void add_row_groups(kernel::GateAndSum k, Index groups) {
  using W = Wide<T>;
  __shared__ W partial[warp_threads][warp_threads];
  const Index column = thread_index();
  W sum = 0;
  for (Index group = threadIdx.y; column < k.columns && group < groups; group += warp_threads)
    sum += static_cast<const W*>(k.scratch)[group * k.columns + column];
  partial[threadIdx.y][threadIdx.x] = sum;
  __syncthreads();
  if (column >= k.columns || threadIdx.y != 0) return;
  for (int y = 1; y < warp_threads; ++y) sum += partial[y][threadIdx.x];
  static_cast<T*>(k.sums)[column] = narrow<T>(sum);
}

template <class T>
__global__ void cross_entropy(kernel::CrossEntropy k, Index rows) {
  const Index row = thread_index() / warp_threads;
  if (row < rows)
    formula::cross_entropy<T>(k, row, Warp{static_cast<int>(threadIdx.x % warp_threads)});
}

// One block of 32 warps.
__global__ void record_loss(kernel::RecordLoss k) {
  __shared__ double partial[warp_threads];
  double sum = 0;
#pragma unroll 8
  for (Index row = threadIdx.x; row < k.rows; row += warp_threads * warp_threads)
    sum += k.row_losses[row];
  sum = Warp{}.sum(sum);
  if (threadIdx.x % warp_threads == 0) partial[threadIdx.x / warp_threads] = sum;
  __syncthreads();
  sum = Warp{}.sum(partial[threadIdx.x % warp_threads]);
  if (threadIdx.x == 0 && k.state->steps < k.capacity)
    k.losses[k.state->steps] = sum / static_cast<double>(k.rows);
}

template <class T>
__global__ void flag_non_finite(kernel::FlagNonFinite k) {
  const Index first = thread_index() * octet;
  if (first >= k.values.size) return;
  const Pack<T> pack = load<T>(k.values.data, first, k.values.size);
  bool finite = true;
#pragma unroll
  for (int i = 0; i < octet; ++i) finite &= formula::is_finite(pack.at[i]);
  if (!finite) *k.flag = 1;
}

template <class T, class G>
__global__ void update(kernel::Update k) {
  const Index first = thread_index() * octet;
  const Index size = k.weights.size;
  if (first >= size || k.state->non_finite) return;
  const formula::Optimizer<T> optimizer(k);
  Pack<T> weights = load<T>(k.weights.data, first, size);
  Pack<G> narrow_values = load<G>(k.gradients.data, first, size);
  if (k.mean) {
    Pack<T> mean = load<T>(k.mean, first, size);
    Pack<T> square = load<T>(k.square, first, size);
#pragma unroll
    for (int i = 0; i < octet; ++i) {
      weights.at[i] =
          optimizer.adam(weights.at[i], widen(narrow_values.at[i]), mean.at[i], square.at[i]);
    }
    store(mean, k.mean, first, size);
    store(square, k.square, first, size);
  } else {
#pragma unroll
    for (int i = 0; i < octet; ++i)
      weights.at[i] = optimizer.sgd(weights.at[i], widen(narrow_values.at[i]));
  }
  store(weights, k.weights.data, first, size);
  if (!k.copy) return;
#pragma unroll
  for (int i = 0; i < octet; ++i) narrow_values.at[i] = narrow<G>(widen(weights.at[i]));
  store(narrow_values, k.copy, first, size);
}

__global__ void end_step(kernel::EndStep k) { formula::end_step(k); }

constexpr int tile = 64;

__global__ void transpose(kernel::Transpose k) {
  __shared__ float square[tile][tile + 1];  // the spare column keeps a column in different banks
  const Index first_row = Index{blockIdx.x} * tile;
  const Index first_column = Index{blockIdx.y} * tile;
  const int across = threadIdx.x % tile;
  const int down = threadIdx.x / tile;
#pragma unroll
  for (int step = 0; step < tile; step += block_threads / tile) {
    const Index row = first_row + down + step;
    if (row < k.rows && first_column + across < k.columns)
      square[down + step][across] = k.from[row * k.pitch + first_column + across];
  }
  __syncthreads();
#pragma unroll
  for (int step = 0; step < tile; step += block_threads / tile) {
    const Index column = first_column + down + step;
    if (column < k.columns && first_row + across < k.rows)
      k.to[column * k.rows + first_row + across] = square[across][down + step];
  }
}

namespace {

unsigned blocks(Index items, Index each) { return static_cast<unsigned>(divided_up(items, each)); }

struct Launcher {
  cudaStream_t stream;

  template <class Call>
  void over(const Array& array, void (*function)(Call), const Call& call) const {
    function<<<blocks(array.size, block_threads * octet), block_threads, 0, stream>>>(call);
  }

  void operator()(const kernel::Cast& k) const {
    with_element(k.from.type, [&](auto from) {
      with_element(k.to.type, [&](auto to) { over(k.to, cast<decltype(from), decltype(to)>, k); });
    });
  }
  void operator()(const kernel::Activate& k) const {
    with_element(k.values.type, [&](auto t) { over(k.values, activate<decltype(t)>, k); });
  }
  void operator()(const kernel::Drop& k) const {
    with_element(k.values.type, [&](auto t) { over(k.values, drop<decltype(t)>, k); });
  }
  void operator()(const kernel::MarkActive& k) const {
    with_element(k.values.type, [&](auto t) { over(k.values, mark_active<decltype(t)>, k); });
  }
  void operator()(const kernel::FlagNonFinite& k) const {
    with_element(k.values.type, [&](auto t) { over(k.values, flag_non_finite<decltype(t)>, k); });
  }
  void operator()(const kernel::Update& k) const {
    with_update_elements(
        k, [&](auto t, auto g) { over(k.weights, update<decltype(t), decltype(g)>, k); });
  }

  template <class T>
  void gate(const kernel::GateAndSum& k) const {
    const Index rows = k.gradient.size / k.columns;
    const Index groups = kernel::GateAndSum::row_groups(rows, k.columns);
    constexpr int count = 16 / sizeof(T);
    const bool packs = k.columns % count == 0;
    const dim3 grid(blocks(k.columns, warp_threads * (packs ? count : 1)),
                    static_cast<unsigned>(groups));
    const auto function = packs ? gate_and_sum<T, count> : gate_and_sum<T, 1>;
    function<<<grid, dim3(warp_threads, block_rows), 0, stream>>>(k);
    if (!k.sums || groups == 1) return;
    add_row_groups<T>
        <<<blocks(k.columns, warp_threads), dim3(warp_threads, warp_threads), 0, stream>>>(k,
                                                                                           groups);
  }
  void operator()(const kernel::GateAndSum& k) const {
    with_element(k.gradient.type, [&](auto t) { gate<decltype(t)>(k); });
  }

  void operator()(const kernel::CrossEntropy& k) const {
    const Index rows = k.logits.size / k.classes;
    void (*function)(kernel::CrossEntropy, Index) = nullptr;
    with_element(k.logits.type, [&](auto t) { function = cross_entropy<decltype(t)>; });
    function<<<blocks(rows, block_rows), block_threads, 0, stream>>>(k, rows);
  }
  void operator()(const kernel::RecordLoss& k) const {
    record_loss<<<1, warp_threads * warp_threads, 0, stream>>>(k);
  }
  void operator()(const kernel::EndStep& k) const { end_step<<<1, 1, 0, stream>>>(k); }
  void operator()(const kernel::Transpose& k) const {
    transpose<<<dim3(blocks(k.rows, tile), blocks(k.columns, tile)), block_threads, 0, stream>>>(k);
  }
};

}  // namespace

void launch(const Kernel& kernel, cudaStream_t stream) { std::visit(Launcher{stream}, kernel); }

}  // namespace harness::cuda
