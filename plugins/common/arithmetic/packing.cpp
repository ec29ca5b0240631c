#include "common/arithmetic/packing.hpp"

namespace harness {

template <class T>
Packed<T>::Packed(const Matrix& matrix, std::span<const Index> rows, int width,
                  const Recipe& recipe, bool depths_for_lanes)
    : panels_((std::ssize(rows) + width - 1) / width),
      stride_(matrix.columns * width),
      values_(std::make_unique_for_overwrite<T[]>(panels_ * stride_ + panel_slack)),
      copies_(depths_for_lanes ? tile_rows : 1) {
  constexpr Index piece = 256;  // of k, so that a panel's lanes are written while it is in cache
#pragma omp parallel for if (worth_threads(panels_ * stride_) && panels_ > 1)
  for (Index panel = 0; panel < panels_; ++panel) {
    for (Index first = 0; first < matrix.columns; first += piece) {
      for (Index lane = 0; lane < width; ++lane) {
        const Index listed = panel * width + lane;
        const double* const row =
            listed < std::ssize(rows) ? matrix.row(rows[listed]).data() : nullptr;
        for (Index k = first; k < std::min(first + piece, matrix.columns); ++k) {
          values_[panel * stride_ + k * width + lane] =
              static_cast<T>(row ? round_input(row[k], recipe) : 0);
        }
      }
    }
  }
  if (recipe.step != StepKind::tensor_core) return;

  const std::span<const T> values(values_.get(), panels_ * stride_);
  if constexpr (std::is_same_v<T, double>) {
    powers_ = std::make_unique_for_overwrite<T[]>(values.size());
    measure_powers(values, recipe, powers_.get());
  } else {
    std::fill_n(values_.get() + values.size(), panel_slack, 0.0F);
    depths_ =
        std::make_unique_for_overwrite<std::uint8_t[]>((values.size() + panel_slack) * copies_);
    extremes_ = measure_depths(values, recipe.input, static_cast<int>(copies_), depths_.get());
  }
}

template class Packed<float>;
template class Packed<double>;

void measure_powers(std::span<const double> values, const Recipe& recipe, double* powers) {
  const int least = traits(recipe.core.widened ? Format::fp16 : recipe.input).least_exponent;
  const double floor = power_of_two(least);
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const double x : values) {
    const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & 0x7FFULL << 52);
    *powers++ = x != 0 && power != infinity ? std::max(power, floor) : 0;
  }
}

}  // namespace harness
