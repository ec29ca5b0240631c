// What the recorder saw of one process: each value that an op gave, and where it left PyTorch.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

namespace harness::oplog {

using Id = std::uint32_t;  // of a value, in the order of the run; 0 is none

enum class Phase : std::uint8_t { forward, backward, optimizer };

struct Place {
  std::string_view file;
  std::string_view module;
  std::string_view source;  // the line's text
  std::uint32_t line = 0;
  Phase phase = Phase::forward;
};

enum class Kind : std::uint8_t {
  computed,
  view,    // it has no sketch
  copy,    // the same values, perhaps in another type or on another device
  entry,   // from outside PyTorch, or from code that passes the dispatcher by
  draw,    // from a generator
  choice,  // integers or booleans that were taken from floats
  opaque,  // its op has no fp64 form, so the twin starts again
  collective
};

enum class Flag : std::uint8_t {
  sketched = 1,
  tf32_allowed = 2,
  bf16_allowed = 4,
  no_grad = 8,
  overflowed = 16,  // an element is not finite, and its twin is
  lost_digits = 32  // an element of a sum keeps no more than four good bits
};

// Of the fp64 twin, but for the last two.
struct Sketch {
  double norm = 0;
  double first = 0;  // two pseudo-random projections
  double second = 0;
  double total = 0;
  double real_first = 0;  // the first projection of the tensor itself
  double error = 0;       // the norm of its difference from the twin
};

struct Value {
  const Place* place = nullptr;
  std::string_view op;  // "topk#1" is topk's second output
  std::string_view constants;
  std::string_view dtype;
  std::string_view device;
  std::span<const std::int64_t> shape;
  std::span<const Id> inputs;
  std::span<const double> rows;  // the first projections of a sample of its rows
  Sketch sketch;
  std::int64_t count = 1;  // of elements
  double error = 0;        // relative; a view has that of what it views
  double unit = 0;         // of the coarsest rounding on the way here
  Kind kind = Kind::computed;
  std::uint8_t flags = 0;

  bool has(Flag flag) const { return (flags & static_cast<std::uint8_t>(flag)) != 0; }
  bool is_float() const { return dtype.find("float") < 2 || dtype.starts_with("complex"); }
  std::string_view op_name() const { return op.substr(0, op.find('#')); }
  // Of the rounding of this op alone: that of its type, or of what its settings allow.
  double own_unit() const;
};

// One op, in one module and phase, at a line with the same text.
bool is_at_same_place(const Value& a, const Value& b);

struct Draw {
  Id value = 0;
  std::string_view generator;  // "cpu" or "cuda"
  std::uint64_t seed = 0;
  std::uint64_t before = 0;  // a GPU's offset, or a hash of the CPU's state
  std::uint64_t after = 0;
};

// An op run again in fp64 from the inputs that it really had.
struct Check {
  double own_error = 0;    // relative
  double sensitivity = 1;  // by how much it amplifies its inputs' relative errors
  double terms = 1;        // at least as many as any one output adds up
};

// An element of a choice that fp64 makes otherwise.
struct Turn {
  std::int64_t index = 0;
  std::int64_t choice = 0;
  double margin = 0;  // between the two candidates, in fp64; NaN if the op has none
};

struct Result {
  Id value = 0;
  Id after = 0;          // the newest value at that time
  std::string_view how;  // item, tolist, numpy, print, save, or step for a weight
  const Place* place = nullptr;
  double largest_error = 0;         // of any element; NaN for a weight
  std::span<const double> numbers;  // if it has just a few

  bool is_weight() const { return how == "step"; }
};

// What else happened: process, compiled, triton, cuda-graph, skipped-step, limit, fault.
struct Note {
  std::string_view name;
  std::string_view text;
  const Place* place = nullptr;
  Id after = 0;
};

struct Log {
  std::unique_ptr<std::pmr::monotonic_buffer_resource> memory;  // that all views point into
  std::deque<Place> places;
  std::vector<Value> values;  // [0] is none
  std::vector<Draw> draws;
  std::map<Id, Check> checks;
  std::map<Id, std::vector<Turn>> turns;  // the first few
  std::vector<Result> results;
  std::vector<Note> notes;
  bool is_whole = false;  // or else it was cut off

  const Value& operator[](Id id) const { return values[id]; }
  Id end() const { return static_cast<Id>(values.size()); }
  const Note* note(std::string_view name) const;  // the last such
  const Draw* draw_of(Id id) const;
  // What it is a copy of, or also a view of, or else itself.
  Id original(Id id) const;
  Id base(Id id) const;
  // For each value, whether one of `ids` is computed from it.
  std::vector<bool> ancestry(std::span<const Id> ids) const;
};

// Half the distance from 1 to the next number, and the ends of the normal range. 0 for integers.
struct Format {
  double unit = 0;
  double smallest = 0;
  double largest = 0;
};
Format format_of(std::string_view dtype);

inline constexpr double fp64_unit = 0x1p-53;
inline constexpr double fp32_unit = 0x1p-24;

}  // namespace harness::oplog
