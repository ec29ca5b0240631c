// The search for the best algorithm, on a track where each one's time is known.
#include <doctest/doctest.h>

#include <map>

#include "gemm/race.hpp"

namespace harness::gemm_race_tests {
namespace {

// Algorithms are numbers, and the default is 0. 1 and 2 are suggested, and n varies to n + 10.
class Field : public GemmAlgorithms {
 public:
  explicit Field(std::map<std::uint64_t, double> seconds) : seconds_(std::move(seconds)) {}

  std::vector<GemmAlgorithm> suggested(const Gemm& /*call*/) override { return those_of({1, 2}); }
  std::vector<GemmAlgorithm> variations(const Gemm& /*call*/, const GemmAlgorithm& of) override {
    return those_of({number_of(&of), number_of(&of) + 10});
  }

  std::uint64_t winner() {
    const auto sample = [&](const GemmAlgorithm* algorithm) {
      const double seconds = seconds_.at(number_of(algorithm));
      now_ += seconds;
      return number_of(algorithm) == lucky && lucky_samples-- > 0 ? seconds / 2 : seconds;
    };
    const gemm::Choice choice =
        gemm::race(*this, {},
                   {.load = [&](const GemmAlgorithm* a) { return number_of(a) != broken; },
                    .sample = sample,
                    .agrees = [&](const GemmAlgorithm* a) { return number_of(a) != wrong; },
                    .clock = [&] { return now_; }});
    candidates = choice.candidates;
    return choice.algorithm ? number_of(&*choice.algorithm) : 0;
  }

  std::optional<std::uint64_t> broken, wrong, lucky;
  int lucky_samples = 0;
  std::int64_t candidates = 0;

 private:
  static std::uint64_t number_of(const GemmAlgorithm* a) { return a ? a->handle[0] : 0; }
  std::vector<GemmAlgorithm> those_of(std::initializer_list<std::uint64_t> numbers) const {
    std::vector<GemmAlgorithm> all;
    for (const std::uint64_t number : numbers) {
      if (seconds_.contains(number)) all.push_back({{number}, {{"ID", number}}});
    }
    return all;
  }

  std::map<std::uint64_t, double> seconds_;
  double now_ = 0;
};

}  // namespace

TEST_SUITE_BEGIN("gemm_race");

TEST_CASE("variations of variations are reached, and each is timed once") {
  Field field({{0, 10e-6}, {1, 10e-6}, {2, 12e-6}, {11, 11e-6}, {12, 9e-6}, {22, 8e-6}});
  CHECK(field.winner() == 22);
  CHECK(field.candidates == 5);
}

TEST_CASE("the default stays unless it is beaten by 1%") {
  CHECK(Field({{0, 10e-6}, {1, 9.95e-6}, {2, 12e-6}}).winner() == 0);
  CHECK(Field({{0, 10e-6}, {1, 9.8e-6}, {2, 12e-6}}).winner() == 1);
  CHECK(Field({{0, 10e-6}}).winner() == 0);
}

TEST_CASE("luck in the heats and the final wins nothing") {
  Field field({{0, 10e-6}, {1, 10e-6}, {2, 11e-6}});
  field.lucky = 2;
  field.lucky_samples = 14;
  CHECK(field.winner() == 0);
}

TEST_CASE("one that cannot run, or gives another result, leaves the win to the next") {
  for (const auto flaw : {&Field::broken, &Field::wrong}) {
    Field field({{0, 10e-6}, {1, 5e-6}, {2, 9e-6}});
    field.*flaw = 1;
    CHECK(field.winner() == 2);
  }
}

TEST_CASE("the search ends in time though candidates are left") {
  std::map<std::uint64_t, double> seconds{{0, 1e-3}};
  for (std::uint64_t step = 0; step < 1000; ++step)
    seconds[1 + 10 * step] = 1e-3 - 1e-7 * static_cast<double>(step);
  Field field(seconds);
  CHECK(field.winner() != 0);
  CHECK(field.candidates < 400);
}

TEST_SUITE_END();

}  // namespace harness::gemm_race_tests
