// Moments in a device's work, taken without making it wait.
#pragma once

#include <memory>
#include <vector>

#include "timing/sampler.hpp"

namespace harness::scaling {

class Marks {
 public:
  Marks() = default;
  Marks(const Marks&) = delete;
  Marks& operator=(const Marks&) = delete;
  virtual ~Marks() = default;

  // Notes when the device gets to this point of its work.
  virtual void mark() = 0;
  // Waits for the device, gives the seconds from each mark to the next, and starts afresh.
  virtual std::vector<double> take_gaps() = 0;
};

// For work that is done when its call returns.
class HostMarks : public Marks {
 public:
  void mark() override { moments_.push_back(now_s()); }
  std::vector<double> take_gaps() override {
    std::vector<double> gaps;
    for (std::size_t i = 1; i < moments_.size(); ++i) gaps.push_back(moments_[i] - moments_[i - 1]);
    moments_.clear();
    return gaps;
  }

 private:
  std::vector<double> moments_;
};

}  // namespace harness::scaling
