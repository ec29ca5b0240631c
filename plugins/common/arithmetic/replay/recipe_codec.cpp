#include "common/arithmetic/replay/recipe_codec.hpp"

#include "support/described.hpp"

namespace harness {

constexpr auto names_of(Format) {
  return std::array{"fp64", "fp32", "tf32", "fp16", "bf16", "e4m3", "e5m2"};
}
constexpr auto names_of(Architecture) {
  return std::array{"pascal", "volta", "turing", "ampere", "ada", "hopper", "blackwell"};
}
constexpr auto names_of(Rounding) { return std::array{"nearest-even", "ties-away", "toward-zero"}; }
constexpr auto names_of(StepKind) {
  return std::array{"fma", "multiply-add", "tensor-core", "fma-octets"};
}
constexpr auto names_of(Split) {
  return std::array{"chunks", "even", "blocks", "halves", "lanes", "head", "tail"};
}
constexpr auto names_of(Join) {
  return std::array{"sequence",   "reversed",  "carry",      "pairs",     "halves",
                    "first-last", "one-early", "two-rounds", "dot-blocks"};
}
constexpr auto names_of(Edge) { return std::array{"same", "fma", "multiply-add"}; }
constexpr auto names_of(Partials) { return std::array{"exact", "each-part", "running-sum"}; }
constexpr auto names_of(Epilogue) {
  return std::array{"fused",       "separate", "after-rounding", "each-part",
                    "first-chain", "initial",  "each-step"};
}
constexpr auto names_of(TreeToken::Kind) { return std::array{"start", "extend", "add"}; }

void describe(auto& io, Level& l) {
  const Level usual;
  io.sparse("split", l.split, usual.split);
  io.sparse("size", l.size, usual.size);
  io.sparse("run", l.run, usual.run);
  io.sparse("rest", l.rest, usual.rest);
  io.sparse("join", l.join, usual.join);
  io.sparse("join_index", l.join_index, usual.join_index);
  io.sparse("edge", l.edge, usual.edge);
}

void describe(auto& io, TreeToken& t) {
  const TreeToken usual;
  io.sparse("kind", t.kind, usual.kind);
  io.sparse("first", t.first, usual.first);
  io.sparse("count", t.count, usual.count);
  io.sparse("stride", t.stride, usual.stride);
}

void describe(auto& io, Recipe& r) {
  const Recipe usual;
  io.sparse("input", r.input, usual.input);
  io.sparse("rounding", r.rounding, usual.rounding);
  io.sparse("step", r.step, usual.step);
  io.sparse("step_length", r.core.length, usual.core.length);
  io.sparse("fraction_bits", r.core.fraction_bits, usual.core.fraction_bits);
  io.sparse("lowest_exponent", r.core.lowest_exponent, usual.core.lowest_exponent);
  io.sparse("widened", r.core.widened, usual.core.widened);
  io.sparse("architecture", r.core.known_as, usual.core.known_as);
  io.sparse("accumulator", r.accumulator, usual.accumulator);
  io.sparse("levels", r.order.levels, usual.order.levels);
  io.sparse("tree", r.order.tree, usual.order.tree);
  io.sparse("descending", r.order.descending, usual.order.descending);
  io.sparse("remainder_tile", r.order.remainder_tile, usual.order.remainder_tile);
  io.sparse("epilogue", r.order.epilogue, usual.order.epilogue);
  io.sparse("partials", r.partials, usual.partials);
  io.sparse("partial_format", r.partial_format, usual.partial_format);
  io.sparse("flush_to_zero", r.flush_to_zero, usual.flush_to_zero);
  io.sparse("output", r.output, usual.output);
  io.sparse("input_b", r.input_b, usual.input_b);
  io.sparse("bias", r.bias, usual.bias);
  io.sparse("product", r.product, usual.product);
}

std::string_view name_of(Rounding rounding) {
  return names_of(rounding)[static_cast<std::size_t>(rounding)];
}
std::string_view name_of(StepKind step) { return names_of(step)[static_cast<std::size_t>(step)]; }
std::string_view name_of(Join join) { return names_of(join)[static_cast<std::size_t>(join)]; }

Value recipe_value(const Recipe& recipe) { return described::write(recipe); }

Recipe recipe_from(const Value& value) {
  Recipe recipe;
  described::read(value, recipe);
  return recipe;
}

Format format_from(const Value& value) {
  Format format = Format::fp32;
  described::read(value, format);
  return format;
}

}  // namespace harness
