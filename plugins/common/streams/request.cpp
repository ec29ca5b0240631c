#include "common/streams/request.hpp"

#include <fmt/format.h>

#include "common/device/devices.hpp"
#include "common/fixes.hpp"
#include "harness/sdk/errors.hpp"
#include "support/scalars.hpp"
#include "support/text.hpp"

namespace harness::streams {
namespace {

using enum Role;

constexpr double most_values = 0x1p40;

std::optional<RandomOp> op_named(std::string_view name) {
  using enum RandomOp;
  for (const RandomOp op : {rand, randn, uniform, bernoulli, randperm, dropout}) {
    if (name_of(op) == name) return op;
  }
  return std::nullopt;
}

// "fp32" or "float32".
std::optional<Format> type_named(const std::string& name) {
  if (name == "bf16" || name == "bfloat16") return Format::bf16;
  const std::string short_name = name.starts_with("float") ? "fp" + name.substr(5) : name;
  return short_name.starts_with("fp") ? format_named(short_name) : std::nullopt;
}

std::optional<Index> size_named(const std::string& word) {
  const std::optional<Value> size = parse_integer(word);
  if (!size || size->number() < 0 || size->number() > most_values) return std::nullopt;
  return size->integer();
}

// A size, with an op and a type in any order where they differ from the cell's own.
Draw earlier_call(const std::string& text, const Draw& own) {
  Draw call{own.op, own.type, -1, own.low, own.high, own.p};
  std::string spaced = lower_case(text);
  std::ranges::replace_if(spaced, [](char c) { return c == '(' || c == ')' || c == '\t'; }, ' ');
  bool understood = true;
  for (const std::string& word : split(spaced, ' ')) {
    if (const std::optional<RandomOp> op = op_named(word)) {
      call.op = *op;
    } else if (const std::optional<Format> type = type_named(word)) {
      call.type = *type;
    } else if (const std::optional<Index> size = size_named(word); size && call.n < 0) {
      call.n = *size;
    } else {
      understood &= word.empty();
    }
  }
  if (!understood || call.n < 0) {
    throw Invalid("drawn_before",
                  fmt::format("'{}' is no earlier call. Give a size, as in 1000, or an op and a "
                              "size, as in 'randn 1000' or 'rand fp64 1000'. The ops are rand, "
                              "randn, uniform, bernoulli, randperm and dropout",
                              text));
  }
  if (call.op == RandomOp::dropout && own.op != RandomOp::dropout) call.p = Draw().p;
  return call;
}

void read_layout(const Map& params, Draw& call) {
  const std::string layout = params.get("layout", "contiguous").text();
  if (layout == "strided") call.layout = Layout::strided;
  if (layout == "offset") {
    call.layout = Layout::offset;
    call.offset = params.at("offset").integer();
  }
  if (layout != "transposed") return;
  call.layout = Layout::transposed;
  call.rows = params.at("rows").integer();
  if (call.n % call.rows != 0)
    throw Invalid("rows", fmt::format("{} rows do not divide n = {}", call.rows, call.n));
}

Generator generator_of(const std::string& library, bool on_cpu) {
  if (library == "torch") return on_cpu ? Generator::torch_cpu : Generator::torch_cuda;
  if (library == "numpy") return Generator::numpy;
  if (library == "numpy-legacy") return Generator::numpy_legacy;
  return library == "curand-philox" ? Generator::curand_philox : Generator::curand_xorwow;
}

bool is_numpy(Generator g) { return g == Generator::numpy || g == Generator::numpy_legacy; }
bool is_curand(Generator g) { return g >= Generator::curand_philox; }

}  // namespace

bool Request::draws_on_gpu() const {
  return generator == Generator::torch_cuda || (is_curand(generator) && device != "cpu");
}

Parameter choice(const char* name, Role role, const std::vector<std::string>& of,
                 const char* help) {
  return {name, Type::choice, role, help, split(of.front(), '|').front(), of};
}

std::vector<Parameter> stream_parameters() {
  const char* sm_count_help =
      "Draw as a GPU with this many multiprocessors does. A real GPU launches that grid.";
  const char* threads_help = "The most threads on each of them.";
  return {
      device_parameter(),
      {"sm_count", Type::integer, method, sm_count_help, {}, {}, 1, 65536},
      {"threads_per_sm", Type::integer, method, threads_help, {}, {}, 256, 65536},
      {"n", Type::integer, work, "The elements of the tensor.", "1000", {}, 1, most_values},
      {"dtype",
       Type::choice,
       method,
       "The tensor's type.",
       "fp32",
       {"fp64|float64|double|f64", "fp32|float32|float|single|f32", "fp16|float16|half|f16",
        "bf16|bfloat16"}},
      {.name = "drawn_before",
       .role = method,
       .help = "Earlier calls since seeding. Each is a size for the same op, or text such as "
               "'randn 1000' or 'rand fp64 1000'.",
       .default_text = "[]",
       .is_list = true},
  };
}

Request read_request(const Map& params) {
  Request request{params.get("device", "gpu").text()};
  const std::string library = params.get("generator", "torch").text();
  const bool moved = params.get("draw_on", params.get("masks")) == Value("cpu");
  request.generator = generator_of(library, moved || request.device == "cpu");
  if (moved && is_curand(request.generator)) request.device = "cpu";
  request.seed = params.at("seed").bits();
  if (const Value* count = params.find("sm_count")) request.sm_count = count->integer();
  if (const Value* count = params.find("threads_per_sm")) request.threads_per_sm = count->integer();
  request.mkl_bernoulli = params.get("cpu_masks") == Value("mkl");
  if (params.get("cpu_kernels") == Value("scalar")) request.kernels = CpuKernels::scalar;

  Draw& call = request.call;
  call = {op_named(params.get("op", "dropout").text()).value_or(RandomOp::rand),
          type_named(params.get("dtype", "fp32").text()).value_or(Format::fp32),
          params.get("n", 1).integer(),
          params.get("low", call.low).number(),
          params.get("high", call.high).number(),
          params.get("p", call.p).number()};
  if (call.op == RandomOp::uniform) {
    if (call.low > call.high) throw Invalid("low", "'low' is above 'high'");
    if (std::max({-call.low, call.high, call.high - call.low}) > traits(call.type).largest)
      throw Invalid("high", fmt::format("this range does not fit {}", name_of(call.type)));
  }
  read_layout(params, call);
  const Value earlier = params.get("drawn_before", List());
  for (const Value& text : earlier.list())
    request.before.push_back(earlier_call(text.text(), call));
  return request;
}

Plan plan_request(const Request& request) {
  const Draw& call = request.call;
  if (const std::string why = refusal(request.generator, call); !why.empty())
    throw Invalid(request.generator <= Generator::torch_cuda ? "n" : "generator", why);
  double earlier_values = 0;
  for (const Draw& earlier : request.before) {
    if (const std::string why = refusal(request.generator, earlier); !why.empty())
      throw Invalid("drawn_before", why);
    if (is_curand(request.generator) && (earlier.op != call.op || earlier.type != call.type))
      throw Invalid("drawn_before", "for cuRAND, earlier calls must have the same op and dtype");
    earlier_values += static_cast<double>(earlier.n);
  }
  if (request.generator == Generator::numpy_legacy && request.seed >> 32 != 0)
    throw Invalid("seed", "NumPy's RandomState takes seeds from 0 to 2^32 - 1");
  if (is_numpy(request.generator) && request.device != "cpu")
    throw Skip("NumPy draws on the CPU alone");
  if (is_curand(request.generator) && call.op == RandomOp::randn && request.device == "cpu")
    throw Skip("cuRAND's normals on the CPU are not reproduced; those on a GPU are");

  const auto n = static_cast<double>(call.n);
  Plan plan{.deterministic = true};
  plan.seconds =
      0.01 + n * 4e-8 + (request.generator == Generator::torch_cuda ? 0 : earlier_values * 5e-9);
  plan.memory_bytes = n * (call.op == RandomOp::randperm
                               ? 32
                               : 2 * static_cast<double>(traits(result_dtype(call)).bytes));
  return plan;
}

std::string cpu_fix(const Draw& call) {
  constexpr std::array lines{
      "    x = torch.rand(n).to(device)   # not torch.rand(n, device=device)",
      "    x = torch.randn(n).to(device)   # not torch.randn(n, device=device)",
      "    x = torch.empty(n).uniform_(low, high).to(device)",
      "    x = torch.empty(n).bernoulli_(p).to(device)",
      "    x = torch.randperm(n).to(device)",
      fixes::cpu_dropout};
  std::string line = lines[static_cast<std::size_t>(call.op)];
  if (call.type != Format::fp32 && call.op <= RandomOp::uniform)
    line.insert(line.find("(n)") + 2, ", dtype=dtype");
  return "Draw on the CPU, and copy the result to the device:\n" + line;
}

std::unique_ptr<Stream> stream_at_call(const StreamSetting& setting, const Request& request) {
  std::unique_ptr<Stream> stream = open_stream(setting);
  for (const Draw& earlier : request.before) stream->skip(earlier);
  return stream;
}

StreamSetting stream_setting(const Request& request, Device& device) {
  const DeviceInfo& info = device.info();
  return {request.generator,
          request.seed,
          resident_threads(request.sm_count.value_or(info.sm_count),
                           request.threads_per_sm.value_or(info.threads_per_sm)),
          request.mkl_bernoulli,
          request.draws_on_gpu() && device.random() ? &device : nullptr,
          request.kernels};
}

}  // namespace harness::streams
