#include "common/timeline/account.hpp"

#include <algorithm>
#include <numeric>

#include "support/described.hpp"

namespace harness::timeline {

constexpr std::int64_t account_version = 1;

void describe(auto& io, Item& item) {
  io.field("part", item.part);
  io.sparse("name", item.name);
  io.sparse("op", item.op);
  io.sparse("shapes", item.shapes);
  io.sparse("function", item.function);
  io.sparse("file", item.place.file);
  io.field("line", item.place.line);
  io.sparse("module", item.place.module);
  io.sparse("source", item.place.source);
  io.field("s", item.seconds);
  io.field("count", item.count);
}

void describe(auto& io, Bar& bar) {
  io.field("part", bar.part);
  io.field("lane", bar.lane);
  io.field("from", bar.from);
  io.field("to", bar.to);
  io.sparse("label", bar.label);
}

void describe(auto& io, Rank& rank) {
  io.sparse("label", rank.label);
  io.sparse("gpu", rank.gpu);
  io.field("number", rank.number);
  io.field("has_gpu", rank.has_gpu);
  io.sparse("steps_from", rank.steps_from);
  io.field("marks_loader", rank.marks_loader);
  io.field("steps", rank.steps);
  io.field("margin_s", rank.margin_s);
  io.field("start_up_s", rank.start_up_s);
  io.field("tracer_s", rank.tracer_s);
  io.field("split_s", rank.split.parts);
  io.field("kernels", rank.kernels);
  io.field("launches", rank.launches);
  io.field("waits", rank.waits);
  io.field("host_events", rank.host_events);
  io.field("copied_bytes", rank.copied_bytes);
  io.field("pageable_bytes", rank.pageable_bytes);
  io.field("collectives_s", rank.collectives_s);
  io.field("products_s", rank.products_s);
  io.field("narrow_products_s", rank.narrow_products_s);
  io.field("casts_s", rank.casts_s);
  io.field("items", rank.items);
  io.field("lanes", rank.lanes);
  io.field("picture", rank.picture);
}

void describe(auto& io, Account& account) {
  io.derived("version", account_version);
  io.field("origin", account.origin);
  io.field("complete", account.complete);
  io.field("world_size", account.world_size);
  io.field("kernels", account.kernels);
  io.field("busy_s", account.busy_s);
  io.field("collectives_s", account.collectives_s);
  io.field("exposed_s", account.exposed_s);
  io.field("ranks", account.ranks);
}

double Split::total() const { return std::accumulate(parts.begin(), parts.end(), 0.0); }

double Split::kernels() const {
  return (*this)[Part::compute] + (*this)[Part::unaligned] + (*this)[Part::no_tensor_cores];
}

const Item* Rank::largest(Part part) const {
  const auto found = std::ranges::find(items, part, &Item::part);
  return found == items.end() ? nullptr : &*found;
}

Split Account::split() const {
  Split all;
  for (const Rank& rank : ranks) {
    for (const Part part : all_parts)
      all[part] += rank.split[part] / static_cast<double>(ranks.size());
  }
  return all;
}

double Account::mean(double Rank::* amount) const {
  double sum = 0;
  for (const Rank& rank : ranks) sum += rank.*amount;
  return sum / static_cast<double>(ranks.size());
}

Interval Account::step_interval() const {
  if (std::ranges::any_of(ranks, [](const Rank& rank) { return rank.margin_s < 0; })) return {};
  const double step = split().total();
  const double margin = mean(&Rank::margin_s);
  return {std::max(step - margin, 0.0), step + margin};
}

const Rank& Account::worst(Part part) const {
  return *std::ranges::max_element(ranks, {}, [&](const Rank& rank) { return rank.split[part]; });
}

const Rank& Account::pacemaker() const {
  return *std::ranges::min_element(ranks, {},
                                   [](const Rank& rank) { return rank.split[Part::straggler]; });
}

Value packed(const Account& account) { return described::write(account); }

std::optional<Account> account_in(const Record& record) {
  const Value* const value = record.facts.find(account_fact);
  if (!value || !value->is_map() || value->map().get("version") != Value(account_version))
    return std::nullopt;
  Account account;
  described::read(*value, account);
  return account.ranks.empty() ? std::nullopt : std::optional(std::move(account));
}

}  // namespace harness::timeline
