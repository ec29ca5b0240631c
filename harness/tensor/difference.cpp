#include "tensor/difference.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstring>
#include <stdexcept>

#include "support/blocks.hpp"

namespace harness {
namespace {

constexpr std::size_t piece_length = 1024;  // both sides as doubles stay in the first-level cache
constexpr std::size_t pieces_of_a_block = 256;  // worth starting a thread for
constexpr std::int64_t fewest_to_judge_format = 8;

using Piece = std::array<double, piece_length>;

// Two lanes are what every 64-bit target has without run-time dispatch.
using Lanes = double __attribute__((vector_size(16)));
using Masks = std::int64_t __attribute__((vector_size(16)));

Lanes load(const double* from) {
  Lanes lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}
Lanes magnitude(Lanes x) {
  return std::bit_cast<Lanes>(std::bit_cast<Masks>(x) & std::numeric_limits<std::int64_t>::max());
}
Lanes larger(Lanes a, Lanes b) { return a > b ? a : b; }
double total(Lanes x) { return x[0] + x[1]; }
double most(Lanes x) { return std::max(x[0], x[1]); }

// Sign and magnitude become one scale, on which neighbouring numbers are 1 apart. All of it is
// masks in the numbers' own width, so that it vectorises.
template <class Bits>
std::uint64_t most_steps_apart(const Bits* a, const Bits* b, std::size_t count, Bits largest) {
  using Signed = std::make_signed_t<Bits>;
  constexpr Bits magnitude_bits = std::numeric_limits<Signed>::max();
  Bits steps = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto x = static_cast<Signed>(a[i] & magnitude_bits);
    const auto y = static_cast<Signed>(b[i] & magnitude_bits);
    const Signed high = x > y ? x : y;
    const auto low = static_cast<Bits>(x > y ? y : x);
    const auto opposite = static_cast<Bits>(static_cast<Signed>(a[i] ^ b[i]) < 0 ? -1 : 0);
    const auto finite = static_cast<Bits>(high <= static_cast<Signed>(largest) ? -1 : 0);
    const auto apart =
        static_cast<Bits>((static_cast<Bits>(high) - low + (2 * low & opposite)) & finite);
    steps = apart > steps ? apart : steps;
  }
  return steps;
}

std::uint64_t max_ulp(const Tensor& a, const Tensor& b, Format format) {
  const auto as = [&]<class Bits>(Bits largest) {
    return most_steps_apart(a.data<Bits>(), b.data<Bits>(), a.size(), largest);
  };
  const double largest = traits(format).largest;
  switch (traits(a.dtype()).bytes) {
    case 8: return as(std::bit_cast<std::uint64_t>(largest));
    case 4: return as(std::bit_cast<std::uint32_t>(static_cast<float>(largest)));
    case 2: return as(encode(format, largest));
    default: return as(static_cast<std::uint8_t>(encode(format, largest)));
  }
}

// Doubles cannot tell neighbouring integers past 2^53 apart.
long double exactly(const Tensor& tensor, std::size_t i, double as_double) {
  if (tensor.dtype() == DType::int64)
    return static_cast<long double>(tensor.data<std::int64_t>()[i]);
  if (tensor.dtype() == DType::uint64)
    return static_cast<long double>(tensor.data<std::uint64_t>()[i]);
  return as_double;
}

void count_non_finite(double x, NonFinite& counts) {
  counts.nans += std::isnan(x) ? 1 : 0;
  counts.infinities += std::isinf(x) ? 1 : 0;
}

std::optional<Format> narrowed_format(std::span<const double> a, std::span<const double> b) {
  for (const Format format : {Format::bf16, Format::fp16, Format::tf32}) {
    const auto holds = [&](double x) { return fits(format, x); };
    if (std::ranges::all_of(a, holds) != std::ranges::all_of(b, holds)) return format;
  }
  return std::nullopt;
}

Shape unravelled(const Shape& shape, std::int64_t index) {
  Shape place(shape.size());
  for (std::size_t d = shape.size(); d-- > 0; index /= shape[d]) place[d] = index % shape[d];
  return place;
}

double up_to_one_digit(double x) {
  if (!(x > 0) || !std::isfinite(x)) return 0;
  const double decade = std::pow(10.0, std::floor(std::log10(x)));
  return std::ceil(x / decade) * decade;
}

}  // namespace

DType coarser(DType a, DType b) {
  const auto roundoff = [](DType dtype) {
    return format_of(dtype) ? unit_roundoff(*format_of(dtype)) : 0;
  };
  return roundoff(b) > roundoff(a) ? b : a;
}

std::string index_text(const Shape& shape, std::int64_t index) {
  return fmt::format("[{}]", fmt::join(unravelled(shape, index), ", "));
}

DifferenceTally::DifferenceTally(Shape shape, DType reference, DType values, Tolerance tolerance)
    : reference_dtype_(reference),
      values_dtype_(values),
      tolerance_(std::move(tolerance)),
      reference_(piece_length),
      values_(piece_length) {
  found_.shape = std::move(shape);
  found_.dtype = coarser(reference, values);
  found_.equal_bits = reference == values;
}

Difference::Pair DifferenceTally::pair_at(std::size_t i) const {
  return {first_ + static_cast<std::int64_t>(i), reference_[i], values_[i]};
}

void DifferenceTally::mark_beyond(std::size_t i) {
  const Difference::Pair pair = pair_at(i);
  if (found_.first_beyond.index < 0) {
    found_.first_beyond = pair;
    found_.lowest = found_.highest = unravelled(found_.shape, pair.index);
  }
  std::int64_t rest = pair.index;
  for (std::size_t d = found_.shape.size(); d-- > 0; rest /= found_.shape[d]) {
    found_.lowest[d] = std::min(found_.lowest[d], rest % found_.shape[d]);
    found_.highest[d] = std::max(found_.highest[d], rest % found_.shape[d]);
  }
}

// Only a row's first and last failing values can widen the box. Once it spans every dimension but
// the first, only the piece's last one can.
void DifferenceTally::locate_beyond(std::size_t count) {
  const auto fails = [&](std::size_t i) {
    return std::abs(values_[i] - reference_[i]) >
           tolerance_.atol + tolerance_.rtol * std::abs(reference_[i]);
  };
  bool spans_rows = found_.first_beyond.index >= 0;
  for (std::size_t d = 1; spans_rows && d < found_.shape.size(); ++d)
    spans_rows = found_.lowest[d] == 0 && found_.highest[d] + 1 == found_.shape[d];
  const auto row = static_cast<std::size_t>(found_.shape.empty() ? 1 : found_.shape.back());
  for (std::size_t from = 0, end = 0; from < count; from = end) {
    end = spans_rows
              ? count
              : std::min(count, from + row - (static_cast<std::size_t>(first_) + from) % row);
    std::size_t last = end;
    while (from < end && !fails(from)) ++from;
    while (last > from && !fails(last - 1)) --last;
    if (from == end) continue;
    mark_beyond(from);
    mark_beyond(last - 1);
  }
}

// What a piece gives whatever came before it, so that any thread can work it out.
struct DifferenceTally::Summary {
  bool equal_bits = true;
  std::uint64_t max_ulp = 0;
  // The rest holds unless a sum shows a value that is not finite or is out of its range.
  bool has_sums = false;
  double r = 0, d = 0, rr = 0, rd = 0, dd = 0;
  double largest = 0, max_abs = 0, max_relative = 0;
  std::int64_t differing = 0, beyond = 0, nonzero = 0;
};

DifferenceTally::Summary DifferenceTally::summary_of(const Tensor& reference,
                                                     const Tensor& values) const {
  Summary s{.equal_bits =
                reference.dtype() == values.dtype() && reference.bytes() == values.bytes()};
  if (const std::optional<Format> format = format_of(found_.dtype); format && !s.equal_bits)
    s.max_ulp = max_ulp(reference.converted(found_.dtype), values.converted(found_.dtype), *format);
  const auto is_wide_whole = [](DType dtype) {
    return dtype == DType::int64 || dtype == DType::uint64;
  };
  if (is_wide_whole(reference_dtype_) || is_wide_whole(values_dtype_) ||
      !tolerance_.printed.empty())
    return s;

  const std::size_t count = reference.size();
  Piece theirs;
  Piece ours;
  reference.read(0, {theirs.data(), count});
  values.read(0, {ours.data(), count});
  if (count % 2 != 0) theirs[count] = ours[count] = 0;
  Lanes r_sum{}, d_sum{}, rr{}, rd{}, dd{}, largest{}, max_abs{}, max_relative{}, differing{},
      beyond{}, nonzero{};
  const Lanes zeros{};
  const Lanes ones = zeros + 1;
  for (std::size_t i = 0; i < count; i += 2) {
    const Lanes r = load(&theirs[i]);
    const Lanes d = load(&ours[i]) - r;
    const Lanes size = magnitude(r);
    const Lanes off = magnitude(d);
    r_sum += r;
    d_sum += d;
    rr += r * r;
    rd += r * d;
    dd += d * d;
    largest = larger(size, largest);
    max_abs = larger(off, max_abs);
    max_relative = larger(size > zeros ? off / size : zeros, max_relative);
    nonzero += size > zeros ? ones : zeros;
    differing += off > zeros ? ones : zeros;
    beyond += off > tolerance_.atol + tolerance_.rtol * size ? ones : zeros;
  }
  const auto in_range = [](double sum, double top) {
    return top == 0 ? sum == 0 : Distance::is_in_range(sum);
  };
  const auto counted = [](Lanes x) { return static_cast<std::int64_t>(total(x)); };
  return {.equal_bits = s.equal_bits,
          .max_ulp = s.max_ulp,
          .has_sums = in_range(total(rr), most(largest)) && in_range(total(dd), most(max_abs)),
          .r = total(r_sum),
          .d = total(d_sum),
          .rr = total(rr),
          .rd = total(rd),
          .dd = total(dd),
          .largest = most(largest),
          .max_abs = most(max_abs),
          .max_relative = most(max_relative),
          .differing = counted(differing),
          .beyond = counted(beyond),
          .nonzero = counted(nonzero)};
}

void DifferenceTally::add_quickly(std::size_t count, const Summary& summary) {
  finite_ += static_cast<std::int64_t>(count);
  sum_r_ += summary.r;
  sum_d_ += summary.d;
  sum_rd_ += summary.rd;
  found_.beyond += summary.beyond;
  found_.nonzero += summary.nonzero;
  found_.largest_reference = std::max(found_.largest_reference, summary.largest);
  found_.max_relative = std::max(found_.max_relative, summary.max_relative);
  for (std::size_t i = 0; found_.max_abs < summary.max_abs; ++i) {
    if (std::abs(values_[i] - reference_[i]) < summary.max_abs) continue;
    found_.max_abs = summary.max_abs;
    found_.worst = pair_at(i);
  }
  found_.add(Distance{static_cast<std::int64_t>(count), summary.differing, 0, summary.max_abs,
                      summary.dd, summary.rr});
  if (summary.beyond > 0) locate_beyond(count);
}

void DifferenceTally::add_carefully(const Tensor& reference, const Tensor& values) {
  for (std::size_t i = 0; i < reference.size(); ++i) {
    bool fails = false;
    if (!std::isfinite(reference_[i]) || !std::isfinite(values_[i])) {
      count_non_finite(reference_[i], found_.in_reference);
      count_non_finite(values_[i], found_.in_values);
      fails = !same_value(reference_[i], values_[i]);
      found_.add(values_[i], reference_[i]);
    } else {
      const long double r = exactly(reference, i, reference_[i]);
      const long double d = exactly(values, i, values_[i]) - r;
      const auto off = static_cast<double>(std::abs(d));
      const double size = std::abs(reference_[i]);
      ++finite_;
      sum_r_ += r;
      sum_d_ += d;
      sum_rd_ += r * d;
      found_.nonzero += r != 0 ? 1 : 0;
      found_.largest_reference = std::max(found_.largest_reference, size);
      if (size > 0) found_.max_relative = std::max(found_.max_relative, off / size);
      if (off > found_.max_abs) found_.worst = pair_at(i);
      found_.add(exactly(values, i, values_[i]), r);
      double allowed = tolerance_.atol + tolerance_.rtol * size;
      for (const Printed& printed : tolerance_.printed) {
        constexpr double tie_allowance = 1 + 1e-6;  // decimals are not exact in binary
        if (off > allowed)
          allowed += tie_allowance * printed.margin(std::max(size, std::abs(values_[i])));
      }
      fails = off > allowed;
    }
    if (!fails) continue;
    ++found_.beyond;
    mark_beyond(i);
  }
}

void DifferenceTally::add_piece(const Tensor& reference, const Tensor& values,
                                const Summary& summary) {
  const std::size_t count = reference.size();
  const std::int64_t differing_before = found_.differing;
  const bool has_place_to_find = summary.beyond > 0 || summary.max_abs > found_.max_abs;
  if (!summary.has_sums || has_place_to_find) {  // as the first piece that differs has
    reference.read(0, {reference_.data(), count});
    values.read(0, {values_.data(), count});
  }
  found_.equal_bits = found_.equal_bits && summary.equal_bits;
  summary.has_sums ? add_quickly(count, summary) : add_carefully(reference, values);
  first_ = found_.count;

  if (!format_of(found_.dtype) || found_.differing == differing_before) return;
  found_.max_ulp = std::max(found_.max_ulp, summary.max_ulp);
  if (differing_before == 0 && found_.differing >= fewest_to_judge_format)
    found_.narrowed_to = narrowed_format({reference_.data(), count}, {values_.data(), count});
}

// The summaries are added in order, so no sum depends on the number of threads.
void DifferenceTally::add(const void* reference, const void* values, std::size_t count) {
  const auto piece = [&](DType dtype, const void* data, std::size_t number) {
    const std::size_t first = number * piece_length;
    return Tensor::view(dtype, {static_cast<std::int64_t>(std::min(piece_length, count - first))},
                        static_cast<const char*>(data) + first * traits(dtype).bytes);
  };
  std::vector<Summary> summaries(count_blocks(count, piece_length));
  for_each_block(summaries.size(), pieces_of_a_block, [&](Block block) {
    for (std::size_t i = block.first; i < block.first + block.length; ++i)
      summaries[i] =
          summary_of(piece(reference_dtype_, reference, i), piece(values_dtype_, values, i));
  });
  for (std::size_t i = 0; i < summaries.size(); ++i)
    add_piece(piece(reference_dtype_, reference, i), piece(values_dtype_, values, i), summaries[i]);
}

Difference DifferenceTally::finish() {
  const long double sum_dd = found_.squared_difference;
  const long double sum_rr = found_.squared_reference;
  if (sum_dd == 0) return found_;
  const long double n = static_cast<long double>(finite_);
  const long double spread_r = sum_rr - sum_r_ * sum_r_ / n;
  const long double spread_rd = sum_rd_ - sum_r_ * sum_d_ / n;
  const long double spread_values = spread_r + 2 * spread_rd + sum_dd - sum_d_ * sum_d_ / n;
  found_.correlation =
      static_cast<double>((spread_r + spread_rd) / std::sqrt(spread_r * spread_values));
  found_.offset = static_cast<double>(sum_d_ / n);
  found_.offset_share = static_cast<double>(sum_d_ * sum_d_ / n / sum_dd);
  found_.scale = static_cast<double>(1 + sum_rd_ / sum_rr);
  found_.scaled_relative =
      static_cast<double>(std::sqrt(std::max(sum_dd - sum_rd_ * sum_rd_ / sum_rr, 0.0L) / sum_rr));
  return found_;
}

Difference difference(const Tensor& reference, const Tensor& values, const Tolerance& tolerance) {
  if (reference.size() != values.size()) throw std::logic_error("tensors of unequal size");
  DifferenceTally tally(reference.shape(), reference.dtype(), values.dtype(), tolerance);
  tally.add(reference.data<void>(), values.data<void>(), reference.size());
  return tally.finish();
}

Tolerance fitting_tolerance(const Tensor& reference, const Tensor& values, const Difference& found,
                            Format narrowest) {
  constexpr double deviations = 6;  // one normal error in 10^9 lies further out
  const double roundoff =
      std::max(unit_roundoff(narrowest), unit_roundoff(format_of(found.dtype).value_or(narrowest)));
  const double rtol = up_to_one_digit(std::max(4 * roundoff, std::min(2 * found.relative(), 0.5)));
  constexpr std::size_t block_length = pieces_of_a_block * piece_length;
  std::vector<double> excesses(count_blocks(values.size(), block_length) + 1);
  for_each_block(values.size(), block_length, [&](Block block) {
    double excess = 0;
    Piece ours;
    Piece theirs;
    for (std::size_t done = 0; done < block.length; done += piece_length) {
      const std::size_t count = std::min(piece_length, block.length - done);
      values.read(block.first + done, {ours.data(), count});
      reference.read(block.first + done, {theirs.data(), count});
      for (std::size_t i = 0; i < count; ++i) {
        const double off = std::abs(ours[i] - theirs[i]);
        if (std::isfinite(off))
          excess = std::max(excess, off - rtol * std::min(std::abs(ours[i]), std::abs(theirs[i])));
      }
    }
    excesses[block.number] = excess;
  });
  const double typical = found.norm() / std::sqrt(static_cast<double>(found.count));
  return {rtol, up_to_one_digit(std::max(deviations * typical, 1.5 * std::ranges::max(excesses)))};
}

}  // namespace harness
