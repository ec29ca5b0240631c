// Computes a block of a product's outputs.
#pragma once

#include "common/arithmetic/multiply.hpp"
#include "common/arithmetic/panels.hpp"

namespace harness {

// Rows of A or of B, by their ascending indices.
using Lines = std::vector<Index>;

struct SlicedProduct {
  const Recipe* recipe;
  const Multiplication* product;
  std::span<const Slab> slabs;
  int slots;
  bool transposed = false;  // C's rows are in the vectors' lanes, which suits few columns

  SlicedProduct sideways() const { return {recipe, product, slabs, slots, !transposed}; }
  const Strided& down() const { return transposed ? product->b : product->a; }
  const Strided& along() const { return transposed ? product->a : product->b; }
};

// The outputs in some rows and columns of one item. Each tile has its slots, and then its bias.
template <class T>
class OutputBlock {
 public:
  OutputBlock(const SlicedProduct& job, Index item, const Lines& rows, const Lines& columns)
      : job_(&job),
        item_(item),
        rows_(&rows),
        columns_(&columns),
        down_(parts_of(std::ssize(rows), tile_rows)),
        along_(parts_of(std::ssize(columns), width_)),
        pitch_((job.slots + (job.product->bias ? 1 : 0)) * tile_size_),
        marked_rows_(rows.size()),
        marked_columns_(columns.size()) {
    thread_local Scratch<T> memory;
    tiles_ = memory.room_for(down_ * along_ * pitch_);
    if (job.product->bias) read_bias();
    const Offsets a_rows = picked(job.down().rows, rows);
    const Offsets b_rows = picked(job.along().rows, columns);
    for (const Slab& slab : job.slabs) run(slab, a_rows, b_rows);
  }

  Lines marked_rows() const { return marked(*rows_, marked_rows_); }
  Lines marked_columns() const { return marked(*columns_, marked_columns_); }

  // All but the marked rows and columns.
  void write() const {
    const bool whole =
        std::ranges::count(marked_rows_, 1) + std::ranges::count(marked_columns_, 1) == 0;
    for_each_tile(job_->product->c, [&](const Patch& patch, T* tile, Index down, Index along) {
      if (whole) return write_patch(patch, width_, tile);
      const auto lane_marks = part(std::span(marked_columns_), along, width_);
      for (Index r = 0; r < std::ssize(patch.columns); ++r) {
        if (marked_rows_[down * tile_rows + r] != 0) continue;
        for (auto first = lane_marks.begin(); first < lane_marks.end(); ++first) {
          const Index lane = first - lane_marks.begin();
          const auto end = std::find(first, lane_marks.end(), 1);
          write_patch({patch.dtype, patch.data, patch.start, patch.rows.subspan(lane, end - first),
                       patch.columns.subspan(r, 1)},
                      width_, tile + r * width_ + lane);
          if (end == lane_marks.end()) break;
          first = end;
        }
      }
    });
  }

 private:
  template <class Indices>
  static Offsets picked(const Offsets& all, const Indices& indices) {
    Offsets some(indices.size());
    std::ranges::transform(indices, some.begin(), [&](auto i) { return all[i]; });
    return some;
  }

  template <class U>
  static std::span<U> part(std::span<U> all, Index index, Index size) {
    return all.subspan(index * size, std::min(size, std::ssize(all) - index * size));
  }

  static Lines marked(const Lines& lines, const std::vector<char>& marks) {
    Lines some;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      if (marks[i] != 0) some.push_back(lines[i]);
    }
    return some;
  }

  T* tile_at(Index down, Index along) const { return tiles_ + (along * down_ + down) * pitch_; }

  template <class Work>
  void for_each_tile(const Strided& matrix, Work work) const {
    const Offsets rows = picked(job_->transposed ? matrix.columns : matrix.rows, *rows_);
    const Offsets columns = picked(job_->transposed ? matrix.rows : matrix.columns, *columns_);
    for (Index down = 0; down < down_; ++down) {
      for (Index along = 0; along < along_; ++along) {
        work({matrix.dtype, matrix.data, matrix.items[item_],
              part(std::span(columns), along, width_), part(std::span(rows), down, tile_rows)},
             tile_at(down, along), down, along);
      }
    }
  }

  void read_bias() {
    const Recipe& recipe = *job_->recipe;
    const double scale = round_to(recipe.sum_format(), job_->product->bias_scale);
    const bool starts_a_step = std::is_same_v<T, float> && recipe.step == StepKind::tensor_core &&
                               recipe.order.epilogue == Epilogue::initial;
    for_each_tile(*job_->product->bias, [&](const Patch& patch, T* tile, Index down, Index) {
      const std::span bias(tile + job_->slots * tile_size_, tile_size_);
      if (std::ssize(patch.rows) * std::ssize(patch.columns) < tile_size_)
        std::ranges::fill(bias, 0);
      read_patch(patch, width_, bias.data());
      if (scale != 1) {
        for (T& x : bias) x = static_cast<T>(round_to(recipe.sum_format(), x * scale));
      }
      for (Index i = 0; starts_a_step && i < tile_size_; ++i) {
        if (!is_moderate_sum(bias[i])) marked_rows_[down * tile_rows + i / width_] = 1;
      }
    });
  }

  void run(const Slab& slab, std::span<const Index> a_rows, std::span<const Index> b_rows) {
    const Recipe& recipe = *job_->recipe;
    const Strided& a = job_->down();
    const Strided& b = job_->along();
    const Offsets a_terms = picked(a.columns, slab.terms);
    const Offsets b_terms = picked(b.columns, slab.terms);
    thread_local std::vector<PackedPanel<T>> a_panels;
    thread_local PackedPanel<T> b_panel;
    if (std::ssize(a_panels) < down_) a_panels.resize(down_);
    const bool widens = down_ > 2;
    const auto row_marks = [&](Index down) {
      return part(std::span(marked_rows_), down, tile_rows);
    };

    int deepest_a = 0;
    int deepest_b = 0;
    for (Index down = 0; down < down_; ++down) {
      a_panels[down].pack({a.dtype, a.data, a.items[item_], part(a_rows, down, tile_rows), a_terms},
                          recipe, Side::a, widens, row_marks(down));
      deepest_a = std::max(deepest_a, a_panels[down].deepest());
    }
    const Recipe for_b = recipe.for_b();
    Tile<T> tile{.recipe = &recipe,
                 .program = &slab.program,
                 .scale = static_cast<T>(round_to(recipe.sum_format(), job_->product->scale)),
                 .bias_stride = width_};
    for (Index along = 0; along < along_; ++along) {
      const auto column_marks = part(std::span(marked_columns_), along, width_);
      b_panel.pack({b.dtype, b.data, b.items[item_], part(b_rows, along, width_), b_terms}, for_b,
                   Side::b, widens, column_marks);
      b_panel.mark_tiny(deepest_a, column_marks);
      deepest_b = std::max(deepest_b, b_panel.deepest());
      tile.b = *b_panel;
      for (Index down = 0; down < down_; ++down) {
        tile.a = *a_panels[down];
        tile.slots = tile_at(down, along);
        tile.bias = tile.slots + job_->slots * tile_size_;
        tile.rows = static_cast<int>(part(a_rows, down, tile_rows).size());
        run_tile(tile);
      }
    }
    for (Index down = 0; down < down_; ++down) a_panels[down].mark_tiny(deepest_b, row_marks(down));
  }

  int width_ = tile_width<T>();
  Index tile_size_ = Index{tile_rows} * width_;
  const SlicedProduct* job_;
  Index item_;
  const Lines* rows_;
  const Lines* columns_;
  Index down_;
  Index along_;
  Index pitch_;
  std::vector<char> marked_rows_;
  std::vector<char> marked_columns_;
  T* tiles_ = nullptr;
};

}  // namespace harness
