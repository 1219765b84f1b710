#include "plugins/sinks/mapping/spool.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "plait/error.hpp"

namespace plait::mapping {
namespace {

/// Repeats a pread() or pwrite() until all the bytes have passed.
template <class Byte, class Call>
void transfer(Call call, int file, std::uint64_t offset, std::span<Byte> bytes, const std::filesystem::path& folder) {
  while (!bytes.empty()) {
    const ssize_t passed = call(file, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (passed < 0 && errno == EINTR) continue;
    if (passed <= 0) {
      throw std::system_error(passed < 0 ? errno : EIO, std::generic_category(), "scratch file in " + folder.string());
    }
    bytes = bytes.subspan(static_cast<std::size_t>(passed));
    offset += static_cast<std::uint64_t>(passed);
  }
}

}  // namespace

Spool::Spool(const std::filesystem::path& folder) : folder_(folder) {
  if (folder.empty()) throw InputError("a map needs a folder to be written to, but the program names none");
  std::string name = folder / ".spool-XXXXXX";
  file_ = ::mkstemp(name.data());
  if (file_ < 0) {
    throw InputError(fmt::format("{}: cannot make a scratch file there ({}); choose another output folder",
                                 folder.string(), std::generic_category().message(errno)));
  }
  ::unlink(name.c_str());
}

Spool::~Spool() { ::close(file_); }

std::uint64_t Spool::append_bytes(std::span<const std::byte> bytes) {
  transfer(::pwrite, file_, size_, bytes, folder_);
  size_ += bytes.size();
  return size_ - bytes.size();
}

void Spool::read_bytes(std::uint64_t offset, std::span<std::byte> bytes) const {
  transfer(::pread, file_, offset, bytes, folder_);
}

}  // namespace plait::mapping
