#include "cloud_file.hpp"

#include <fmt/format.h>

#include <bit>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <system_error>
#include <utility>

namespace plait::point_cloud {

static_assert(std::endian::native == std::endian::little);

void rewrite_start(const std::filesystem::path& path, const std::string& header) {
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  if (!(file << header).flush()) throw std::system_error(errno, std::generic_category(), path.string());
}

CloudFile::CloudFile(std::filesystem::path path, bool coloured)
    : path_(std::move(path)), is_ply_(path_.extension() == ".ply"), coloured_(coloured), file_(path_) {
  file_.write(header());
}

std::string CloudFile::header() const {
  // A comment takes up the digits that the count leaves unused.
  const std::string padding(20 - std::to_string(points_).size(), ' ');
  if (is_ply_) {
    return fmt::format(
        "ply\nformat binary_little_endian 1.0\ncomment Plait map{}\nelement vertex {}\n"
        "property float x\nproperty float y\nproperty float z\nproperty float intensity\n{}end_header\n",
        padding, points_, coloured_ ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "");
  }
  return fmt::format(
      "# .PCD v0.7 - Plait map{0}{0}\nVERSION 0.7\n{2}WIDTH {1}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {1}\n"
      "DATA binary\n",
      padding, points_,
      coloured_ ? "FIELDS x y z intensity rgb\nSIZE 4 4 4 4 4\nTYPE F F F F U\nCOUNT 1 1 1 1 1\n"
                : "FIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n");
}

void CloudFile::write(const Tile& tile) {
  const std::size_t colour_size = is_ply_ ? 3 : 4;
  const std::size_t size = sizeof(Eigen::Vector4f) + (coloured_ ? colour_size : 0);
  std::string bytes(size * tile.points.size(), '\0');
  char* record = bytes.data();
  for (const Tile::Point& point : tile.points) {
    const Eigen::Vector3f position = (tile.corner + point.position.cast<double>()).cast<float>();
    const Eigen::Vector4f numbers(position.x(), position.y(), position.z(), point.intensity);
    std::memcpy(record, numbers.data(), sizeof(numbers));
    if (coloured_) {
      Eigen::Array<std::uint8_t, 3, 1> colour = (point.colour.min(255) + 0.5F).cast<std::uint8_t>();
      if (!is_ply_) std::swap(colour[0], colour[2]);  // PCD packs 0x00RRGGBB.
      std::memcpy(record + sizeof(numbers), colour.data(), sizeof(colour));
    }
    record += size;
  }
  file_.write(bytes);
  points_ += tile.points.size();
}

void CloudFile::close() {
  file_.close();
  rewrite_start(path_, header());
}

}  // namespace plait::point_cloud
