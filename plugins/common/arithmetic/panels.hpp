// Reads a slab of a factor into the panels that tiles take.
#pragma once

#include <hwy/aligned_allocator.h>

#include "common/arithmetic/packing.hpp"
#include "common/arithmetic/slabs.hpp"
#include "common/arithmetic/strided.hpp"

namespace harness {

// Memory that a thread keeps between products, which are often small and many.
template <class T>
class Scratch {
 public:
  T* room_for(Index count) {
    if (count > size_) {
      memory_ = hwy::AllocateAligned<T>(count);
      size_ = memory_ ? count : 0;
      if (!memory_) throw std::bad_alloc();
    }
    return memory_.get();
  }

 private:
  hwy::AlignedFreeUniquePtr<T[]> memory_;
  Index size_ = 0;
};

enum class Side : std::uint8_t { a, b };

// One panel of a slab of a factor.
template <class T>
class PackedPanel {
 public:
  const Panel<T>& operator*() const { return panel_; }
  int deepest() const { return depths_.deepest; }

  // Marks the rows that are too large for floats. Widening pays if several tiles read the panel.
  void pack(const Patch& patch, const Recipe& recipe, Side side, bool widens,
            std::span<char> marks) {
    width_ = side == Side::a ? tile_rows : tile_width<T>();
    const Index room = Index{slab_depth} * width_ + panel_slack;
    values_ = {value_memory_.room_for(room), patch.columns.size() * width_};
    panel_ = {values_.data()};
    depths_ = {};
    if (std::ssize(patch.rows) < width_) std::ranges::fill(values_, T{0});
    std::fill_n(values_.data() + values_.size(), panel_slack, T{0});
    read_patch(patch, width_, values_.data());
    if (recipe.input == Format::tf32) round_values(recipe);
    if (recipe.step != StepKind::tensor_core) return;

    if constexpr (std::is_same_v<T, float>) {
      const int copies = side == Side::a ? 1 : tile_rows;
      const Index depth_bytes = parts_of(room * copies, HWY_ALIGNMENT) * HWY_ALIGNMENT;
      std::uint8_t* const depths = byte_memory_.room_for(depth_bytes + depth_bytes / sign_group);
      panel_.depths = depths;
      depths_ = measure_depths(values_, recipe.input, copies, depths);
      if (depths_.too_large)
        mark_if([](float x) { return !(std::abs(x) <= power_of_two(float_exponent_limit)); },
                marks);
      double* const wide = double_memory_.room_for(room);
      if (widens && widen(values_, recipe.core, side == Side::a, wide, depths + depth_bytes)) {
        panel_.wide = wide;
        panel_.signs = depths + depth_bytes;
      }
    } else {
      double* const powers = double_memory_.room_for(room);
      measure_powers(values_, recipe, powers);
      panel_.powers = powers;
    }
  }

  // Of two values whose product is too small for floats, this marks the row of the smaller one.
  void mark_tiny(int deepest_partner, std::span<char> marks) const {
    const int limit = std::max(deepest_product / 2, deepest_product - deepest_partner);
    if (deepest() <= limit) return;
    const auto least = static_cast<T>(power_of_two(float_exponent_limit - limit));
    mark_if([&](T x) { return x != 0 && std::abs(x) < least; }, marks);
  }

 private:
  void round_values(const Recipe& recipe) {
    if constexpr (std::is_same_v<T, float>) {
      round_floats(values_, recipe.input, recipe.rounding);
    } else {
      std::vector<float> singles(values_.data(), values_.data() + values_.size() + panel_slack);
      round_floats(std::span(singles).first(values_.size()), recipe.input, recipe.rounding);
      std::copy_n(singles.begin(), values_.size(), values_.begin());
    }
  }

  template <class Test>
  void mark_if(Test test, std::span<char> marks) const {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      if (test(values_[i])) marks[i % width_] = 1;
    }
  }

  Scratch<T> value_memory_;
  Scratch<double> double_memory_;
  Scratch<std::uint8_t> byte_memory_;
  std::span<T> values_;
  Panel<T> panel_;
  Depths depths_;
  int width_ = 0;
};

}  // namespace harness
