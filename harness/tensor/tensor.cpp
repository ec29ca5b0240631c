#include "tensor/tensor.hpp"

#include <sys/mman.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <stdexcept>

#include "support/blocks.hpp"
#include "support/numbers.hpp"
#include "support/text.hpp"

namespace harness {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are kept little-endian");

constexpr std::array<DTypeTraits, 15> dtype_table{{
    {DType::fp64, "fp64", 8, "f8", "F64"},
    {DType::fp32, "fp32", 4, "f4", "F32"},
    {DType::fp16, "fp16", 2, "f2", "F16"},
    {DType::bf16, "bf16", 2, "", "BF16"},
    {DType::e4m3, "e4m3", 1, "", "F8_E4M3"},
    {DType::e5m2, "e5m2", 1, "", "F8_E5M2"},
    {DType::boolean, "bool", 1, "b1", "BOOL"},
    {DType::uint8, "uint8", 1, "u1", "U8"},
    {DType::uint16, "uint16", 2, "u2", "U16"},
    {DType::uint32, "uint32", 4, "u4", "U32"},
    {DType::uint64, "uint64", 8, "u8", "U64"},
    {DType::int8, "int8", 1, "i1", "I8"},
    {DType::int16, "int16", 2, "i2", "I16"},
    {DType::int32, "int32", 4, "i4", "I32"},
    {DType::int64, "int64", 8, "i8", "I64"},
}};

std::size_t checked_bytes(const Shape& shape, std::size_t element_bytes) {
  const auto bytes = byte_count(shape, element_bytes);
  if (!bytes) throw std::invalid_argument("no tensor can have the shape " + shape_text(shape));
  return *bytes;
}

// Aligned, because BLAS kernels can choose their path by address. Large tensors ask for huge pages,
// since faulting in small ones takes longer than filling them.
std::shared_ptr<void> allocate(std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  const std::size_t alignment = bytes >= 2 * huge_page ? huge_page : 64;
  const std::size_t padded = (bytes / alignment + 1) * alignment;
  void* memory = std::aligned_alloc(alignment, padded);
  if (!memory) throw std::bad_alloc();
  if (alignment == huge_page) madvise(memory, padded, MADV_HUGEPAGE);
  return {memory, std::free};
}

template <class T>
void widen(const T* from, std::span<double> into) {
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = static_cast<double>(from[i]);
}

template <class T>
void decode_all(Format format, const T* from, std::span<double> into) {
  static std::array<std::once_flag, format_traits.size()> filled;
  static std::array<std::vector<float>, format_traits.size()> tables;
  std::vector<float>& table = tables[static_cast<std::size_t>(format)];
  std::call_once(filled[static_cast<std::size_t>(format)], [&] {
    for (unsigned bits = 0; bits <= std::numeric_limits<T>::max(); ++bits)
      table.push_back(static_cast<float>(decode(format, static_cast<T>(bits))));
  });
  for (std::size_t i = 0; i < into.size(); ++i) into[i] = table[from[i]];
}

template <class T>
void encode_all(Format format, std::span<const double> from, T* into) {
  for (std::size_t i = 0; i < from.size(); ++i) into[i] = static_cast<T>(encode(format, from[i]));
}

}  // namespace

std::span<const DTypeTraits> all_dtypes() { return dtype_table; }

const DTypeTraits& traits(DType dtype) { return dtype_table[static_cast<std::size_t>(dtype)]; }

std::optional<DType> dtype_named(std::string_view name) {
  const auto* found =
      std::ranges::find_if(dtype_table, [&](const DTypeTraits& t) { return t.name == name; });
  return found == dtype_table.end() ? std::nullopt : std::optional(found->dtype);
}

std::optional<Format> format_of(DType dtype) { return format_named(traits(dtype).name); }

DType storage_of(Format format) { return dtype_named(name_of(format)).value_or(DType::fp32); }

std::string shape_text(const Shape& shape) {
  std::vector<std::string> extents;
  for (const std::int64_t extent : shape) extents.push_back(grouped(extent));
  return shape.empty() ? "a scalar" : join(extents, " × ");
}

std::optional<std::size_t> byte_count(const Shape& shape, std::size_t element_bytes) {
  auto bytes = static_cast<std::int64_t>(element_bytes);
  for (const std::int64_t extent : shape) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes)) return std::nullopt;
  }
  return static_cast<std::size_t>(bytes);
}

Tensor::Tensor(DType dtype, Shape shape)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(checked_bytes(shape_, 1)),
      storage_(allocate(checked_bytes(shape_, traits(dtype).bytes))) {}

Tensor Tensor::view(DType dtype, Shape shape, const void* data) {
  Tensor tensor;
  tensor.dtype_ = dtype;
  tensor.size_ = checked_bytes(shape, traits(dtype).bytes) / traits(dtype).bytes;
  tensor.shape_ = std::move(shape);
  tensor.storage_ = {const_cast<void*>(data), [](void*) {}};
  return tensor;
}

Tensor Tensor::of(DType dtype, Shape shape, std::span<const double> values) {
  Tensor tensor(dtype, std::move(shape));
  if (values.size() != tensor.size()) throw std::logic_error("values do not fit a tensor's shape");
  tensor.write(0, values);
  return tensor;
}

void Tensor::read(std::size_t first, std::span<double> into) const {
  switch (dtype_) {
    case DType::fp64: return widen(data<double>() + first, into);
    case DType::fp32: return widen(data<float>() + first, into);
    case DType::fp16: return decode_all(Format::fp16, data<std::uint16_t>() + first, into);
    case DType::bf16: return decode_all(Format::bf16, data<std::uint16_t>() + first, into);
    case DType::e4m3: return decode_all(Format::e4m3, data<std::uint8_t>() + first, into);
    case DType::e5m2: return decode_all(Format::e5m2, data<std::uint8_t>() + first, into);
    case DType::boolean:
    case DType::uint8: return widen(data<std::uint8_t>() + first, into);
    case DType::uint16: return widen(data<std::uint16_t>() + first, into);
    case DType::uint32: return widen(data<std::uint32_t>() + first, into);
    case DType::uint64: return widen(data<std::uint64_t>() + first, into);
    case DType::int8: return widen(data<std::int8_t>() + first, into);
    case DType::int16: return widen(data<std::int16_t>() + first, into);
    case DType::int32: return widen(data<std::int32_t>() + first, into);
    case DType::int64: return widen(data<std::int64_t>() + first, into);
  }
}

void Tensor::write(std::size_t first, std::span<const double> values) {
  const std::optional<Format> format = format_of(dtype_);
  if (!format) throw std::logic_error("only floating-point tensors take doubles");
  if (dtype_ == DType::fp64) {
    std::ranges::copy(values, data<double>() + first);
  } else if (dtype_ == DType::fp32) {
    std::ranges::transform(values, data<float>() + first,
                           [](double x) { return static_cast<float>(x); });
  } else if (traits(dtype_).bytes == 2) {
    encode_all(*format, values, data<std::uint16_t>() + first);
  } else {
    encode_all(*format, values, data<std::uint8_t>() + first);
  }
}

std::vector<double> Tensor::values() const {
  std::vector<double> all(size_);
  read(0, all);
  return all;
}

Tensor Tensor::converted(DType dtype) const {
  if (dtype == dtype_) return *this;
  Tensor result(dtype, shape_);
  constexpr std::size_t block_length = 1 << 18;
  for_each_block(size_, block_length, [&](Block block) {
    std::array<double, 2048> buffer{};
    for (std::size_t done = 0; done < block.length; done += buffer.size()) {
      const std::span piece(buffer.data(), std::min(buffer.size(), block.length - done));
      read(block.first + done, piece);
      result.write(block.first + done, piece);
    }
  });
  return result;
}

Tensor Tensor::reshaped(Shape shape) const {
  if (checked_bytes(shape, 1) != size_) throw std::logic_error("a reshape changes the size");
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

}  // namespace harness
