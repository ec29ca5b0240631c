// What one process did, on the host and on its GPUs. Every source of events is read into this.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace harness::timeline {

using Time = std::int64_t;  // nanoseconds, from any origin

// Readers drop what lies further from the origin, so that no difference of times overflows.
inline constexpr Time latest_time = Time{1} << 61;

inline double seconds(Time time) { return 1e-9 * static_cast<double>(time); }

struct Period {
  Time from = 0;
  Time to = 0;

  Time length() const { return to - from; }
  Time middle() const { return from + length() / 2; }
  bool is_sane() const { return -latest_time < from && from <= to && to < latest_time; }
  bool operator==(const Period&) const = default;
};

// Each distinct text is kept once. 0 is the empty one.
using Name = std::uint32_t;

class Names {
 public:
  Names() { add(""); }
  Names(const Names&) = delete;  // the index points into the texts
  Names& operator=(const Names&) = delete;
  Names(Names&&) noexcept = default;
  Names& operator=(Names&&) = default;
  ~Names() = default;

  Name add(std::string_view text);
  const std::string& operator[](Name name) const { return texts_[name]; }
  std::size_t size() const { return texts_.size(); }

 private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, Name> index_;
};

// Something that a GPU ran.
struct Work : Period {
  enum class Kind : std::uint8_t { kernel, upload, download, peer_copy, local_copy };

  std::int64_t correlation = 0;  // that of the call that asked for it; 0 if unknown
  std::int64_t bytes = 0;        // 0 if unknown
  Name name = 0;
  std::int32_t device = 0;
  std::int32_t stream = 0;
  Kind kind = Kind::kernel;
  bool pageable = false;
};

// A call of CUDA or HIP.
struct Call : Period {
  enum class Kind : std::uint8_t { launch, copy, blocking_copy, wait, allocation, loading, other };

  std::int64_t correlation = 0;
  Name name = 0;
  std::uint32_t thread = 0;
  Kind kind = Kind::other;
};

// A stretch of the host's own work. Those of one thread nest.
struct Span : Period {
  enum class Kind : std::uint8_t {
    op,
    frame,  // a function or a line of the user's Python
    step,
    optimizer,
    loader,
    collective,
    compiling,  // and loading kernels
    tracer,
    label
  };

  Name name = 0;
  Name shapes = 0;
  std::uint32_t place = 0;  // in Process::places
  std::uint32_t thread = 0;
  Kind kind = Kind::label;
};

struct Place {
  std::string file;
  std::int64_t line = 0;  // 0 where there is no place
  std::string module;
  std::string source;  // the line's text
};

struct Gpu {
  std::string name;
  std::int64_t generation = 0;  // the major compute capability; 0 if unknown

  // The GTX 16 series is of 7.5, and has none.
  bool has_tensor_cores() const {
    return (generation == 0 || generation >= 7) && name.find("GTX") == std::string::npos;
  }
};

struct Process {
  std::int64_t rank = -1;       // -1 if unknown
  std::int64_t world_size = 0;  // 0 if unknown
  std::map<std::int32_t, Gpu> gpus;
  Names names;
  std::vector<Place> places{Place{}};
  std::vector<Work> work;
  std::vector<Call> calls;
  std::vector<Span> spans;

  // These know CUDA's, HIP's and PyTorch's names. They drop what says nothing about time.
  void add_work(Work one, std::string_view name);
  void add_copy(Work copy, std::int64_t cupti_kind);
  void add_call(Call call, std::string_view name);
  void add_span(Span span, std::string_view name);

  bool empty() const { return work.empty() && calls.empty() && spans.empty(); }
};

Call::Kind kind_of_call(std::string_view name);

}  // namespace harness::timeline
