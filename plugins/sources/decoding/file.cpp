#include "plugins/sources/decoding/file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

namespace plait::sources {
namespace {

/// Enough for a record's header and a few IMU messages after it.
constexpr std::uint64_t kSmallestRead = 4096;

InputError unreadable(const std::filesystem::path& path, int error) {
  return InputError{fmt::format("{} cannot be read: {}", path.string(), std::generic_category().message(error))};
}

}  // namespace

File::File(const std::filesystem::path& path)
    : path_(path), descriptor_(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) throw unreadable(path, errno);
  struct stat status {};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    throw InputError(fmt::format("{} cannot be read: it is not a regular file", path.string()));
  }
  size_ = static_cast<std::uint64_t>(status.st_size);
}

File::~File() { ::close(descriptor_); }

Bytes File::view(std::uint64_t offset, std::uint64_t count) {
  if (offset > size_ || count > size_ - offset) throw Damage("the file ends in the middle of a record");
  if (offset < buffered_from_ || offset + count > buffered_from_ + buffered_) {
    check_limit(count, kMaxChunkBytes, "a record", "bytes");
    buffered_ = 0;
    buffered_from_ = offset;
    const auto room = buffer_.room(std::min(std::max(count, kSmallestRead), size_ - offset));
    while (buffered_ < room.size()) {
      const auto read =
          ::pread(descriptor_, &room[buffered_], room.size() - buffered_, static_cast<off_t>(offset + buffered_));
      if (read == 0) throw Damage("the file became shorter while it was read");
      if (read < 0 && errno != EINTR) throw unreadable(path_, errno);
      if (read > 0) buffered_ += static_cast<std::size_t>(read);
    }
  }
  return buffer_.first(buffered_).subspan(offset - buffered_from_, count);
}

void File::release() {
  buffer_ = {};
  buffered_ = 0;
}

}  // namespace plait::sources
