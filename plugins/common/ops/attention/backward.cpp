// Attention's gradients. The weights are found again from the log-sum-exp, and whatever enters a
// product is first rounded to the inputs' type. The real kernels add the queries' gradient with
// atomic operations, so their bits do not repeat.
#include "common/arithmetic/tiles.hpp"
#include "common/ops/attention/attention.hpp"
#include "common/ops/math/functions.hpp"
#include "common/ops/math/vectorised.hpp"

namespace harness::ops {
namespace {

struct Gradients {
  View output;
  View query;
  View key;
  View value;
  View bias;
};

// A matrix of fp32 sums.
class Sums {
 public:
  Sums(Index rows, Index columns)
      : rows_(rows), columns_(columns), values_(rows * columns + panel_slack) {}

  float* data() { return values_.data(); }
  Strided matrix() { return by_columns(data(), rows_, columns_); }
  Strided first_rows(Index count) {
    Strided some = matrix();
    some.rows.resize(count);
    return some;
  }
  void round(Format format) {
    if (format != Format::fp32)
      round_floats(std::span(values_).first(rows_ * columns_), format, {});
  }
  void write(const Strided& to, float scale, Format format) {
    for (float& x : values_) x *= scale;
    round(format);
    Patch patch = patch_of(to);
    patch.columns = patch.columns.first(columns_);
    write_patch(patch, rows_, data());
  }

 private:
  Index rows_;
  Index columns_;
  std::vector<float> values_;
};

// For each query, its output times that output's gradient.
std::vector<float> baselines(const Strided& output, const Strided& gradient) {
  const Index n = std::ssize(output.rows);
  std::vector<float> x(n * output.columns.size());
  std::vector<float> y(x.size());
  std::vector<float> sums(n);
  read_patch(patch_of(output), n, x.data());
  read_patch(patch_of(gradient), n, y.data());
  for (std::size_t i = 0; i < x.size(); i += n) {
    for (Index q = 0; q < n; ++q) sums[q] += x[i + q] * y[i + q];
  }
  return sums;
}

void add_queries(const Attention& a, const Gradients& of, const Queries& queries, Sums& of_key,
                 Sums& of_value) {
  const Index n = queries.count;
  const Range keys{0, a.keys_seen(queries)};
  const auto own = [&](const View& x) { return rows_of(x, queries.item, queries.head, queries); };
  const auto shared = [&](const View& x) { return rows_of(x, queries.item, queries.head, keys); };
  Sums weights(n, keys.count);
  Sums of_scores(n, keys.count);
  multiply_tiles(a, own(a.query), shared(a.key), weights.matrix(), Sum::fresh);
  multiply_tiles(a, own(of.output), shared(a.value), of_scores.matrix(), Sum::fresh);

  std::vector<float> bias(n * keys.count);
  std::vector<float> kept(n * keys.count, 1);
  std::vector<float> log_sums(n);
  if (a.bias.is_given()) a.read_bias(queries, keys, bias.data());
  if (a.dropout > 0) a.draw_kept(queries, keys, kept.data());
  a.hide_future(queries, keys, bias.data());
  read_patch(patch_of(own(a.log_sum)), n, log_sums.data());
  const std::vector<float> baseline = baselines(own(a.output), own(of.output));
  const float boost = 1 / (1 - static_cast<float>(a.dropout));
  const float scale = a.scale;
  vectorised([&] {
    for (Index at = 0; at < keys.count * n; at += n) {
      float* const weight = weights.data() + at;
      float* const of_score = of_scores.data() + at;
#pragma omp simd
      for (Index q = 0; q < n; ++q) {
        const float p = cuda_exp2((weight[q] * scale + bias[at + q] - log_sums[q]) * log2_of_e);
        of_score[q] = p * (of_score[q] * kept[at + q] * boost - baseline[q]);
        weight[q] = p * kept[at + q];
      }
    }
  });
  weights.round(a.format);
  of_scores.round(a.format);
  if (of.bias.is_given()) of_scores.write(own(of.bias), 1, a.format);

  Sums of_query(n, a.query.extent(3));
  multiply_tiles(a, of_scores.matrix(), transposed(shared(a.key)), of_query.matrix(),
                 Sum::continued);
  of_query.write(own(of.query), scale, a.format);
  multiply_tiles(a, transposed(of_scores.matrix()), transposed(own(a.query)),
                 of_key.first_rows(keys.count), Sum::continued);
  multiply_tiles(a, transposed(weights.matrix()), transposed(own(of.output)),
                 of_value.first_rows(keys.count), Sum::continued);
}

bool are_alike(const View& x, const View& y) {
  return x.rank() == 4 && y.rank() == 4 && x.dtype() == y.dtype() &&
         std::ranges::all_of(std::array{0, 1, 2, 3},
                             [&](int i) { return x.extent(i) == y.extent(i); });
}

}  // namespace

// After attention's own tensors: the gradients of the output, query, key and value, and that of the
// bias, which holds zeros, or none. Each head has keys of its own.
Outcome attention_backward(const Call& call) {
  const Attention a(call);
  const Gradients of{call.tensor(6), call.tensor(7), call.tensor(8), call.tensor(9),
                     call.tensor(10)};
  if (!a.is_valid() || a.key.extent(1) != a.query.extent(1) || !are_alike(of.output, a.output) ||
      !are_alike(of.query, a.query) || !are_alike(of.key, a.key) || !are_alike(of.value, a.value) ||
      (of.bias.is_given() && !are_alike(of.bias, a.bias))) {
    return Outcome::unsupported;
  }
  const Index length = a.query.extent(2);
  const Range keys{0, a.key.extent(2)};
  for_each_task(a, a.key.extent(0) * a.key.extent(1), [&](Index task) {
    const Index item = task / a.key.extent(1);
    const Index head = task % a.key.extent(1);
    Sums of_key(keys.count, a.key.extent(3));
    Sums of_value(keys.count, a.value.extent(3));
    for (Index first = 0; first < length; first += queries_at_once)
      add_queries(a, of, {{first, std::min(queries_at_once, length - first)}, item, head}, of_key,
                  of_value);
    of_key.write(rows_of(of.key, item, head, keys), a.scale, a.format);
    of_value.write(rows_of(of.value, item, head, keys), 1 / (1 - static_cast<float>(a.dropout)),
                   a.format);
  });
  return Outcome::approximate;
}

HARNESS_EXPORT_OP(attention_backward)

}  // namespace harness::ops
