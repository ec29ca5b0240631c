// Runs any recipe on the vector path, over all of a product or over chosen outputs of it.
#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "common/arithmetic/packing.hpp"

namespace harness {

// Keeps the packed operands between recipes that share their input rounding. Threads may share it.
class Evaluator {
 public:
  // `operands` must outlive it. Without `outputs` it gives all of C, row by row.
  explicit Evaluator(const Operands& operands);
  Evaluator(const Operands& operands, std::span<const Output> outputs);

  std::vector<double> operator()(const Recipe& recipe);
  std::vector<double> operator()(const Recipe& recipe, const Program& program);

 private:
  template <class T>
  using Pair = std::pair<Packed<T>, Packed<T>>;
  using Key = std::tuple<Format, std::optional<Format>, Rounding, bool, Format, bool, bool>;

  template <class T>
  using Cache = std::map<Key, std::shared_ptr<const Pair<T>>>;

  template <class T>
  std::shared_ptr<const Pair<T>> packed(Cache<T>& cache, const Recipe& recipe);
  template <class T>
  std::vector<double> run(const Pair<T>& operands, const Recipe& recipe,
                          const Program& program) const;

  const Operands* operands_;
  bool paired_;
  std::vector<Index> rows_;
  std::vector<Index> columns_;
  std::mutex packing_;
  Cache<float> floats_;
  Cache<double> doubles_;
};

Matrix evaluate(const Recipe& recipe, const Operands& operands);

}  // namespace harness
