#include "common/arithmetic/multiply.hpp"

#include <omp.h>

#include <numeric>

#include "common/arithmetic/block.hpp"

namespace harness {
namespace {

Lines lines_from(Index first, Index end) {
  Lines lines(end - first);
  std::iota(lines.begin(), lines.end(), first);
  return lines;
}

// A value that floats cannot serve sends only its own row or column down the slow path.
void run_block(const SlicedProduct& job, Index item, const Lines& rows, const Lines& columns) {
  if (!floats_can_run(*job.recipe)) return OutputBlock<double>(job, item, rows, columns).write();
  const OutputBlock<float> fast(job, item, rows, columns);
  const Lines slow_rows = fast.marked_rows();
  const Lines slow_columns = fast.marked_columns();
  fast.write();

  // The bias may be C, so no output is written twice.
  Lines fast_rows;
  std::ranges::set_difference(rows, slow_rows, std::back_inserter(fast_rows));
  if (!slow_rows.empty()) OutputBlock<double>(job, item, slow_rows, columns).write();
  if (slow_columns.empty()) return;
  if (job.recipe->input_b) return OutputBlock<double>(job, item, fast_rows, slow_columns).write();
  OutputBlock<double>(job.sideways(), item, slow_columns, fast_rows).write();
}

}  // namespace

void multiply(const Recipe& recipe, const Multiplication& product) {
  // Lanes take the side that is consecutive in C, unless that is too short to fill them.
  Index m = std::ssize(product.c.rows);
  Index n = std::ssize(product.c.columns);
  const bool by_columns = m >= 8 && product.c.rows[1] == product.c.rows[0] + 1;
  const bool transposed = !recipe.input_b && (n < 8 ? m > n : by_columns);
  if (transposed) std::swap(m, n);
  const Index k = std::ssize(product.a.columns);
  const Index items = std::ssize(product.c.items);
  if (m * n * items == 0) return;
  const Program program =
      compile(recipe, {static_cast<int>(k), product.scale != 1, product.bias.has_value()});
  const std::vector<Slab> slabs = slabs_of(program, std::max(1, recipe.core.length));
  const SlicedProduct job{&recipe, &product, slabs, program.slots, transposed};

  // Large blocks pack the factors less often, but the sums of a short K should stay in the L2
  // cache. Smaller ones give every thread work.
  const bool threaded =
      !omp_in_parallel() && worth_threads(items * std::max<Index>(m, 16) * n * k / 16);
  const Index wanted = threaded && omp_get_max_threads() > 1 ? 4 * omp_get_max_threads() : 1;
  const bool is_deep = k > slab_depth;
  Index height = program.slots > 8 ? 64 : is_deep ? 512 : 256;
  Index breadth = is_deep || std::min(m, height) <= 64 ? 1024 : 256;
  while (items * parts_of(m, height) * parts_of(n, breadth) < wanted &&
         (height > 32 || breadth > 32))
    (breadth >= height ? breadth : height) /= 2;
  const Index down = parts_of(m, height);
  const Index along = parts_of(n, breadth);

  in_parallel(items * down * along, threaded, [&](Index task) {
    const Index top = task % down * height;
    const Index left = task / down % along * breadth;
    run_block(job, task / down / along, lines_from(top, std::min(top + height, m)),
              lines_from(left, std::min(left + breadth, n)));
  });
}

void in_parallel(Index count, bool threaded, const std::function<void(Index)>& work) {
  if (!threaded || count == 1) {
    for (Index task = 0; task < count; ++task) work(task);
    return;
  }
  std::exception_ptr failure;
#pragma omp parallel for schedule(dynamic)
  for (Index task = 0; task < count; ++task) {
    try {
      work(task);
    } catch (...) {
#pragma omp critical
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace harness
