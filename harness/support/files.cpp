#include "support/files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <system_error>

#include "support/blocks.hpp"
#include "support/draft.hpp"
#include "support/input_error.hpp"
#include "support/numbers.hpp"

namespace harness {
namespace {

[[noreturn]] void cannot_read(const std::string& path) {
  throw InputError(path, "cannot read it: " + std::generic_category().message(errno));
}

constexpr std::size_t buffer_bytes = 1 << 18;

}  // namespace

Draft::Draft(std::filesystem::path path)
    : path_(std::move(path)),
      draft_path_(path_.string() + ".part" + std::to_string(getpid())),
      file_(open(draft_path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_) cannot_write(path_);
}

Draft::~Draft() {
  if (!committed_) unlink(draft_path_.c_str());
}

void Draft::write(std::string_view bytes) {
  if (buffer_.size() + bytes.size() > buffer_bytes) {
    write_all(file_, buffer_, path_);
    buffer_.clear();
  }
  if (bytes.size() > buffer_bytes) {
    write_all(file_, bytes, path_);
  } else {
    buffer_ += bytes;
  }
}

void Draft::commit() {
  write_all(file_, buffer_, path_);
  // A power cut must not cost an old file, and NFS reports a full disk only when a file is closed.
  const bool replaces = access(path_.c_str(), F_OK) == 0;
  if (replaces && fsync(file_.number()) != 0 && errno != EINVAL) cannot_write(path_);
  if (close(dup(file_.number())) != 0 && errno != EINTR) cannot_write(path_);
  if (rename(draft_path_.c_str(), path_.c_str()) != 0) cannot_write(path_);
  committed_ = true;
}

void cannot_write(const std::string& path) {
  throw std::system_error(errno, std::generic_category(), "cannot write " + path);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (!descriptor_ || fstat(descriptor_.number(), &status) != 0) cannot_read(path_);
  if (S_ISDIR(status.st_mode)) throw InputError(path_, "this is a folder, not a file");
  if (!S_ISREG(status.st_mode)) throw InputError(path_, "this is not a regular file");
  size_ = static_cast<std::uint64_t>(status.st_size);
}

void InputFile::read(std::uint64_t offset, void* into, std::size_t count) const {
  constexpr std::size_t block_bytes = std::size_t{4} << 20;
  for_each_block(count, block_bytes, [&](Block block) {
    for (std::size_t done = block.first, end = done + block.length; done < end;) {
      const ssize_t got = pread(descriptor_.number(), static_cast<char*>(into) + done, end - done,
                                static_cast<off_t>(offset + done));
      if (got == 0) throw InputError(path_, "the file is cut short");
      if (got < 0 && errno != EINTR) cannot_read(path_);
      if (got > 0) done += static_cast<std::size_t>(got);
    }
  });
}

std::string InputFile::read(std::uint64_t offset, std::size_t count) const {
  if (offset > size_ || count > size_ - offset) throw InputError(path_, "the file is cut short");
  std::string bytes(count, '\0');
  read(offset, bytes.data(), count);
  return bytes;
}

std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    std::error_code ignored;
    if (entry.is_regular_file(ignored) && !entry.path().filename().string().starts_with('.'))
      files.push_back(entry.path());
  }
  if (error) throw InputError(folder, "cannot list it: " + error.message());
  std::ranges::sort(files);
  return files;
}

std::string read_file(const std::string& path, std::size_t most_bytes) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) cannot_read(path);
  std::string bytes;
  std::array<char, 65536> buffer{};
  while (true) {
    const ssize_t got = read(file.number(), buffer.data(), buffer.size());
    if (got == 0) return bytes;
    if (got < 0 && errno != EINTR) cannot_read(path);
    if (got > 0) bytes.append(buffer.data(), static_cast<std::size_t>(got));
    if (bytes.size() > most_bytes) {
      throw InputError(path, "the file is larger than the limit of " +
                                 quantity(static_cast<double>(most_bytes), "B"));
    }
  }
}

void write_all(const Descriptor& descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor.number(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) cannot_write(name);
    if (written > 0) bytes.remove_prefix(static_cast<std::size_t>(written));
  }
}

void replace_file(const std::filesystem::path& path,
                  std::initializer_list<std::string_view> parts) {
  Draft draft(path);
  for (const std::string_view part : parts) draft.write(part);
  draft.commit();
}

}  // namespace harness
