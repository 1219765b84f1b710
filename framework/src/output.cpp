#include "plait/output.hpp"

#include <fmt/format.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "plait/error.hpp"

namespace plait {

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), "wbe"), &std::fclose) {
  if (file_) return;
  if (errno == ENOSPC) fail();
  throw InputError(fmt::format("cannot write {}: {}", path_.string(), std::generic_category().message(errno)));
}

void OutputFile::fail() const {
  const int cause = errno;
  throw std::system_error(cause, std::generic_category(), "cannot write " + path_.string());
}

void OutputFile::write(std::string_view bytes) {
  if (!file_) throw std::logic_error(path_.string() + " is already closed");
  if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
}

void OutputFile::close() {
  if (file_ && std::fclose(file_.release()) != 0) fail();
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.close();
}

std::string format_stamp(Stamp stamp) {
  constexpr Stamp kSecond = 1'000'000'000;
  return fmt::format("{}{}.{:09}", stamp < 0 ? "-" : "", std::abs(stamp / kSecond), std::abs(stamp % kSecond));
}

std::string tum_line(const StampedPose& pose) {
  const Vec3& p = pose.pose.p;
  const Eigen::Quaterniond q = Eigen::Quaterniond(pose.pose.R).normalized();
  return fmt::format("{} {:.6f} {:.6f} {:.6f} {:.9f} {:.9f} {:.9f} {:.9f}\n", format_stamp(pose.stamp), p.x(), p.y(),
                     p.z(), q.x(), q.y(), q.z(), q.w());
}

void write_tum(const std::filesystem::path& path, std::span<const StampedPose> trajectory) {
  OutputFile file(path);
  for (const StampedPose& pose : trajectory) file.write(tum_line(pose));
  file.close();
}

}  // namespace plait
