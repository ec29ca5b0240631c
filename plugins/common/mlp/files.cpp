#include "common/mlp/files.hpp"

#include <fmt/format.h>

#include <cstring>

#include "common/blame.hpp"
#include "support/json.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"
#include "tensor/tensor_file.hpp"

namespace harness::mlp {
namespace {

constexpr std::size_t most_unordered_layers = 8;

struct Layer {
  const TensorEntry* weight;
  const TensorEntry* bias;

  Index in() const { return weight->shape[1]; }
  Index out() const { return weight->shape[0]; }
};

// FILE#PREFIX takes the tensors under that name, such as a checkpoint's `model`.
class StateDict {
 public:
  explicit StateDict(const std::string& address) : file_(split_address(address).file) {
    const std::string prefix = split_address(address).name;
    for (const TensorEntry& entry : file_.entries()) {
      const bool inside =
          prefix.empty() || entry.name.starts_with(prefix.ends_with('.') ? prefix : prefix + '.');
      if (inside && entry.name.ends_with("weight")) add_layer(entry);
    }
    if (layers_.empty())
      refuse("it has no tensor whose name ends in 'weight', as a state_dict's do");
    put_in_order();
  }

  std::vector<Index> widths() const {
    std::vector<Index> widths{layers_.front().in()};
    for (const Layer& layer : layers_) widths.push_back(layer.out());
    return widths;
  }

  std::vector<std::string> names() const {
    std::vector<std::string> names;
    for (const Layer& layer : layers_) names.push_back(layer.weight->name);
    return names;
  }

  std::vector<Tensor> load() const {
    std::vector<Tensor> tensors;
    for (const Layer& layer : layers_)
      tensors.insert(tensors.end(), {file_.load(*layer.weight), file_.load(*layer.bias)});
    return tensors;
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    throw InputError(file_.path(), cause);
  }

  void add_layer(const TensorEntry& weight) {
    if (weight.shape.size() != 2 || weight.shape[0] * weight.shape[1] == 0)
      refuse(fmt::format("'{}' is {}, and the model has Linear layers only", weight.name,
                         shape_text(weight.shape)));
    const std::string name =
        weight.name.substr(0, weight.name.size() - std::strlen("weight")) + "bias";
    const auto bias = std::ranges::find(file_.entries(), name, &TensorEntry::name);
    if (bias == file_.entries().end() || bias->shape != Shape{weight.shape[0]})
      refuse(fmt::format("'{}' needs '{}', with {} values", weight.name, name,
                         grouped(weight.shape[0])));
    for (const TensorEntry* entry : {&weight, &*bias}) {
      if (!entry->unreadable.empty())
        refuse(fmt::format("'{}': {}", entry->name, entry->unreadable));
    }
    layers_.push_back({&weight, &*bias});
  }

  // A state_dict is in the model's order, unless its file has sorted the names, as safetensors
  // does.
  void put_in_order() {
    const auto chains = [](const std::vector<Layer>& layers) {
      return std::ranges::adjacent_find(layers, [](const Layer& a, const Layer& b) {
               return a.out() != b.in();
             }) == layers.end();
    };
    const auto by_name = [](const Layer& a, const Layer& b) {
      return strverscmp(a.weight->name.c_str(), b.weight->name.c_str()) < 0;
    };
    const bool sorted =
        std::ranges::is_sorted(layers_, {}, [](const Layer& layer) { return layer.weight->name; });
    if (!sorted && chains(layers_)) return;
    std::vector<Layer> order = layers_;
    std::ranges::sort(order, by_name);
    while (!chains(order)) {
      if (order.size() > most_unordered_layers ||
          !std::ranges::next_permutation(order, by_name).found)
        refuse("its layers do not form one chain, in which each takes what the one before gives");
    }
    layers_ = order;
  }

  TensorFile file_;
  std::vector<Layer> layers_;
};

Tensor read_labels(const std::string& path, Index batch, std::optional<Index> classes) {
  const std::vector<double> values = blaming("y", [&] { return read_tensor(path).values(); });
  if (std::ssize(values) != batch)
    throw Invalid("y", fmt::format("{} has {} labels, and the batch has {} samples", path,
                                   grouped(std::ssize(values)), grouped(batch)));
  Tensor labels(DType::int32, {batch});
  const auto limit = static_cast<double>(classes.value_or(1 << 30));
  for (Index i = 0; i < batch; ++i) {
    if (values[i] != std::floor(values[i]) || values[i] < 0 || values[i] >= limit) {
      throw Invalid(
          "y", fmt::format("{}: label {} is {}, and classes are whole numbers from 0 to {}", path,
                           grouped(i), exact(values[i]), exact(limit - 1)));
    }
    labels.data<std::int32_t>()[i] = static_cast<std::int32_t>(values[i]);
  }
  return labels;
}

void agree(const Cell& cell, const char* name, const Value& value, const char* source,
           Map& derived) {
  if (cell.given.get(name, value) != value) {
    throw Invalid(name, fmt::format("{} gives {} = {}, so leave '{}' out",
                                    cell.params.at(source).text(), name, to_text(value), name));
  }
  derived.set(name, value);
}

}  // namespace

std::vector<Parameter> file_parameters() {
  return {
      {"weights", Type::file, Role::work,
       "A state_dict of Linear layers to start from. It gives the widths."},
      {"x", Type::file, Role::work, "Your batch, one sample to a row. It gives the batch size."},
      {"y", Type::file, Role::work, "Each sample's class, from 0."}};
}

Map derive_from_files(const Cell& cell) {
  const Map& params = cell.params;
  Map derived;
  std::vector<Index> widths = read_settings(params).widths;
  Index batch = params.at("batch").integer();
  const bool widths_fixed = params.contains("weights") || cell.given.contains("widths");
  const auto settle = [&](const char* name, const std::function<bool(const Shape&)>& fits) {
    const std::string& given = params.at(name).text();
    std::string file = blaming(name, [&] { return settled_address(given, fits); });
    if (file != given) derived.set(name, file);
    return file;
  };
  if (const Value* path = params.find("weights")) {
    if (params.get("init", "cpu") != Value("cpu"))
      throw Invalid("init", "with 'weights', no starting weights are drawn");
    widths = blaming("weights", [&] { return StateDict(path->text()).widths(); });
    agree(cell, "widths", widths, "weights", derived);
  }
  if (const Value* path = params.find("x")) {
    const std::string file = settle("x", [&](const Shape& s) {
      return !widths_fixed || (!s.empty() && s.back() == widths[0]);
    });
    const Shape shape = blaming("x", [&] { return inspect_tensor(file).shape; });
    const auto size = static_cast<Index>(byte_count(shape, 1).value_or(0));
    if (size == 0) throw Invalid("x", path->text() + " has no values");
    batch = shape.size() < 2 ? 1 : shape[0];
    if (widths_fixed && size / batch != widths[0]) {
      throw Invalid("x", fmt::format("{} is {}, and the model takes {} values for each sample",
                                     path->text(), shape_text(shape), grouped(widths[0])));
    }
    widths[0] = size / batch;
    agree(cell, "batch", batch, "x", derived);
  }
  if (params.contains("y")) {
    const std::string file = settle("y", [&](const Shape& s) { return s == Shape{batch}; });
    const Tensor labels =
        read_labels(file, batch, widths_fixed ? std::optional(widths.back()) : std::nullopt);
    if (!widths_fixed)
      widths.back() = std::max<Index>(2, 1 + static_cast<Index>(std::ranges::max(labels.values())));
  }
  derived.set("widths", widths);
  return derived;
}

Start start_from(const Run& run, const Settings& settings) {
  const Map& params = run.cell().params;
  Start start = seeded_start(settings);
  const Index classes = settings.widths.back();
  if (const Value* path = params.find("weights")) {
    const StateDict file(path->text());
    start.parameters = file.load();
    if (settings.layers() > 1)
      run.note(fmt::format("The layers run in this order, with ReLU between them: {}.",
                           listed(file.names())));
  }
  if (const Value* path = params.find("x")) {
    start.x = blaming("x", [&] { return read_tensor(path->text()); }).reshaped(start.x.shape());
    start.labels = labels_of(start.x, classes);
    scale_values(start.x, settings.input_scale);
  }
  if (const Value* path = params.find("y"))
    start.labels = read_labels(path->text(), start.x.shape()[0], classes);
  return start;
}

}  // namespace harness::mlp
