#include "program/ops/parting_text.hpp"

#include <fmt/format.h>

#include "program/ops/places.hpp"
#include "support/text.hpp"

namespace harness::program {
namespace {

using oplog::baseline;
using oplog::subject;
using How = oplog::Parting::How;

std::string constants_text(const std::vector<oplog::OtherConstant>& constants, oplog::Side side) {
  std::vector<std::string> parts;
  for (const oplog::OtherConstant& c : constants) {
    const std::string_view value = side == baseline ? c.baseline : c.subject;
    const bool is_operand = c.name == "other" || c.name == "self" || c.name == "scalar";
    parts.push_back(is_operand ? std::string(value) : fmt::format("{}={}", c.name, value));
  }
  return shortened(listed(parts), 120);
}

// "runs mm, add and tanh at net.py:4 to 7", for the first few kinds of op.
std::string ops_text(const oplog::Log& log, std::span<const oplog::Id> ids) {
  constexpr std::size_t most_names = 4;
  constexpr std::uint32_t longest_function = 40;  // lines
  const oplog::Value& first = log[ids.front()];
  if (first.kind == oplog::Kind::entry && ids.size() == 1)
    return "takes values from outside PyTorch's ops " + place_text(*first.place);
  std::vector<std::string> names;
  std::uint32_t last_line = first.place->line;
  for (const oplog::Id id : ids) {
    const oplog::Value& value = log[id];
    if (value.place->phase != first.place->phase) break;
    const std::string name(value.kind == oplog::Kind::entry ? "a read of outside values"
                                                            : value.op_name());
    if (std::ranges::count(names, name) == 0) names.push_back(name);
    if (value.place->file == first.place->file && value.place->module == first.place->module &&
        value.place->line < first.place->line + longest_function)
      last_line = std::max(last_line, value.place->line);
  }
  if (names.size() > most_names) {
    names.resize(most_names);
    names.back() = "more";
  }
  return fmt::format("runs {} {}{}", listed(names), place_text(*first.place),
                     last_line > first.place->line ? fmt::format(" to {}", last_line) : "");
}

std::string compare_text(const Look& look) {
  const auto [a, b] = look.parting_values();
  const std::string here = line_text(*b->place);
  const std::string there = line_text(*a->place);
  return here == there && a->place->source == b->place->source
             ? fmt::format("Look at what reaches {} in each run.", here)
             : fmt::format("Compare {} with the baseline's {}.", here, there);
}

// Autograd adds a gradient to one that an optimizer has read.
bool adds_to_used_gradient(const oplog::Log& log, oplog::Id id) {
  if (log[id].op != "add" || log[id].place->phase != oplog::Phase::backward) return false;
  const oplog::Id old = log.base(log[id].inputs.front());
  return std::ranges::any_of(log.results, [&](const oplog::Result& result) {
    return result.is_weight() && old < result.value && result.after < id &&
           log[old].place->phase == oplog::Phase::backward;
  });
}

PartingText other_ops(const Look& look) {
  const oplog::Parting& parting = look.lead->parting;
  const Both<std::vector<oplog::Id>>& own = parting.own_ops;
  const auto [a, b] = look.parting_values();
  if (own[baseline].empty() && own[subject].empty()) {
    return {fmt::format("{} reads {} in the baseline, and {} here.", b->op_name(),
                        counted(std::ssize(a->inputs), "tensor"), b->inputs.size()),
            compare_text(look)};
  }
  for (const oplog::Side side : oplog::both_sides) {
    if (!own[oplog::other(side)].empty()) continue;
    const oplog::Log& log = look.log(side);
    const std::string run = capitalised(side_text(side));
    if (adds_to_used_gradient(log, own[side].front())) {
      return {run + " adds a gradient to one that a step has already used, and the other does not.",
              "Clear the gradients after each step.\n    optimizer.zero_grad()"};
    }
    return {fmt::format("{} {}, and {} goes on without that.", run, ops_text(log, own[side]),
                        side_text(oplog::other(side))),
            fmt::format("See why only {} does that at {}.", side_text(side),
                        line_text(*log[own[side].front()].place))};
  }
  const bool are_several = own[baseline].size() + own[subject].size() > 2;
  return {fmt::format("The baseline {}, and this run {}.{}",
                      ops_text(look.log(baseline), own[baseline]),
                      ops_text(look.log(subject), own[subject]),
                      are_several ? " They have no value in common from there on, so the fault can "
                                    "be in any of these ops, or in the order of what they read."
                                  : ""),
          compare_text(look)};
}

// The recorder notes an optimizer's settings whenever a step has others than the last.
std::optional<PartingText> other_optimizer(const Look& look) {
  Both<oplog::Value> settings;
  for (const oplog::Side side : oplog::both_sides) {
    const oplog::Id id = look.lead->parting.ids[side];
    if (look.log(side)[id].place->phase != oplog::Phase::optimizer) return std::nullopt;
    for (const oplog::Note& note : look.log(side).notes) {
      if (note.name == "optimizer" && note.after < id) settings[side].constants = note.text;
    }
  }
  const auto others = oplog::other_constants(settings[baseline], settings[subject]);
  if (others.empty()) return std::nullopt;
  const std::string theirs = constants_text(others, baseline);
  const bool lacks_state = others.size() == 1 && others.front().name == "state";
  return PartingText{
      fmt::format("At that step the optimizer has {} in the baseline, and {} here.", theirs,
                  constants_text(others, subject)),
      lacks_state
          ? "Keep the optimizer's state, and save it with the checkpoint.\n"
            "    torch.save(optimizer.state_dict(), 'optimizer.pt')\n"
            "    optimizer.load_state_dict(torch.load('optimizer.pt'))"
          : fmt::format("If the baseline is right, see that the optimizer has {} at that step.",
                        theirs)};
}

PartingText other_shapes(const Look& look) {
  const oplog::Parting& parting = look.lead->parting;
  const auto [a, b] =
      parting.operands[subject] != 0 ? look.values(parting.operands) : look.parting_values();
  const oplog::Value& value = *look.parting_values()[subject];
  if (value.kind == oplog::Kind::choice && look.parting_values()[baseline]->count == value.count) {
    return {fmt::format("{} picks from other scores, although each run has the other's elsewhere.",
                        value.op_name()),
            fmt::format("The fault lies before {}: see which row reaches it, and what a mask or a "
                        "cache lets that row see.",
                        line_text(*value.place))};
  }
  if (std::ranges::equal(a->shape, b->shape)) {
    return {fmt::format("{} takes other rows of values that both runs have.", value.op_name()),
            fmt::format("See in which order the rows reach {}, and which dimension is the batch.",
                        line_text(*value.place))};
  }
  return {fmt::format("{} works on {} in the baseline and on {} here. Up to there the runs have "
                      "their rows in common, and from there on they do not.",
                      value.op_name(), size_text(*a), size_text(*b)),
          fmt::format("If the results should not depend on padding or on the batch, see which rows "
                      "{} brings together, and how it counts them.",
                      line_text(*value.place))};
}

PartingText other_call(const Look& look) {
  const oplog::Parting& parting = look.lead->parting;
  const auto [a, b] = look.parting_values();
  const auto [x, y] = look.values(parting.operands);
  const std::string here = line_text(*b->place);
  const std::vector<oplog::OtherConstant> constants = parting.how == How::draw && a->op == b->op
                                                          ? oplog::other_constants(*a, *b)
                                                          : parting.constants;
  if (!constants.empty()) {
    const std::string theirs = constants_text(constants, baseline);
    return {fmt::format(
                "{} takes {} in the baseline, and {} here.{}", b->op_name(), theirs,
                constants_text(constants, subject),
                constants.front().is_a_mask() ? " That matters where a whole row is masked." : ""),
            fmt::format("If the baseline is right, make {} at {} take {}.", b->op_name(), here,
                        theirs)};
  }
  if (parting.how == How::draw && look.alignment->is_matched(baseline, parting.ids[baseline]) &&
      look.alignment->is_matched(subject, parting.ids[subject])) {
    return {
        fmt::format(
            "Both runs draw the same numbers there, but do not go on with the same draw of {}.",
            size_text(*b)),
        "See which tensor each run uses. A checkpoint may not have replaced the initial weights."};
  }
  switch (parting.how) {
    case How::op: return other_ops(look);
    case How::shape: return other_shapes(look);
    case How::operand:
      return {fmt::format(
                  "{} reads another value: in the baseline that of {} {}, and here that of {} {}.",
                  b->op_name(), x->op_name(), place_text(*x->place), y->op_name(),
                  place_text(*y->place)),
              compare_text(look)};
    case How::stuck:
      return {fmt::format("In {}, {} gets new values and gives only rows that its first call gave.",
                          side_text(a->count < b->count ? baseline : subject), b->op_name()),
              fmt::format("See what the mask at {} lets a new row see. A causal mask starts at the "
                          "first key, so it is wrong for one query on a cache.",
                          here)};
    case How::broadcast:
      return {fmt::format("{} gets the same values in other shapes, and broadcasts them to {} in "
                          "the baseline and to {} here.",
                          b->op_name(), size_text(*a), size_text(*b)),
              fmt::format("Give the operands at {} the shapes that are meant.", here)};
    default:
      return {fmt::format("The baseline {}, and this run {}.{}",
                          ops_text(look.log(baseline), std::array{parting.ids[baseline]}),
                          ops_text(look.log(subject), std::array{parting.ids[subject]}),
                          parting.how == How::view ? " They take other elements of one value, or "
                                                     "another order."
                                                   : ""),
              compare_text(look)};
  }
}

// A factor that is missing says more than where two ways to a value begin.
void add_factor(const Look& look, PartingText& text) {
  const auto [a, b] = look.values(look.lead->parting.scaled);
  const std::string factor = rounded(b->sketch.norm / a->sketch.norm, 5);
  text.what += fmt::format(" This run's {} {} is exactly {} times the baseline's {}.", b->op_name(),
                           place_text(*b->place), factor, a->op_name());
  // Such as a count, or the root of a width. Any other factor is more likely a consequence.
  const double square = std::pow(
      std::max(a->sketch.norm, b->sketch.norm) / std::min(a->sketch.norm, b->sketch.norm), 2);
  if (std::abs(square / std::round(square) - 1) > 1e-10) return;
  const bool is_gradient =
      b->place->phase == oplog::Phase::backward || b->kind == oplog::Kind::collective;
  text.fix =
      fmt::format("Look for a factor of {} up to {}{}.", factor, line_text(*b->place),
                  is_gradient ? ", as where pieces or ranks are summed and not averaged" : "");
}

}  // namespace

PartingText parting_text(const Look& look) {
  if (const std::optional<PartingText> text = other_optimizer(look)) return *text;
  PartingText text = other_call(look);
  if (look.lead->parting.scaled[subject] != 0) add_factor(look, text);
  return text;
}

}  // namespace harness::program
