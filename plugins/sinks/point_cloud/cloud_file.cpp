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

CloudFile::CloudFile(std::filesystem::path path, bool coloured, bool wide)
    : path_(std::move(path)), is_ply_(path_.extension() == ".ply"), coloured_(coloured), wide_(wide), file_(path_) {
  file_.write(header());
}

std::string CloudFile::header() const {
  // A comment takes up the digits that the count leaves unused.
  const std::string padding(20 - std::to_string(points_).size(), ' ');
  if (is_ply_) {
    return fmt::format(
        "ply\nformat binary_little_endian 1.0\ncomment Plait map{0}\nelement vertex {1}\n"
        "property {3} x\nproperty {3} y\nproperty {3} z\nproperty float intensity\n{2}end_header\n",
        padding, points_, coloured_ ? "property uchar red\nproperty uchar green\nproperty uchar blue\n" : "",
        wide_ ? "double" : "float");
  }
  return fmt::format(
      "# .PCD v0.7 - Plait map{0}{0}\nVERSION 0.7\n{2}WIDTH {1}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {1}\n"
      "DATA binary\n",
      padding, points_,
      coloured_
          ? fmt::format("FIELDS x y z intensity rgb\nSIZE {0} {0} {0} 4 4\nTYPE F F F F U\nCOUNT 1 1 1 1 1\n",
                        wide_ ? 8 : 4)
          : fmt::format("FIELDS x y z intensity\nSIZE {0} {0} {0} 4\nTYPE F F F F\nCOUNT 1 1 1 1\n", wide_ ? 8 : 4));
}

void CloudFile::write(const Tile& tile) {
  const std::size_t colour_size = is_ply_ ? 3 : 4;
  const std::size_t place_size = wide_ ? sizeof(Vec3) : sizeof(Eigen::Vector3f);
  const std::size_t size = place_size + sizeof(float) + (coloured_ ? colour_size : 0);
  std::string bytes(size * tile.points.size(), '\0');
  char* record = bytes.data();
  for (const Tile::Point& point : tile.points) {
    const Vec3 position = tile.corner + point.position.cast<double>();
    const Eigen::Vector3f narrow = position.cast<float>();
    wide_ ? std::memcpy(record, position.data(), sizeof(position)) : std::memcpy(record, narrow.data(), sizeof(narrow));
    std::memcpy(record + place_size, &point.intensity, sizeof(float));
    if (coloured_) {
      Eigen::Array<std::uint8_t, 3, 1> colour = (point.colour.min(255) + 0.5F).cast<std::uint8_t>();
      if (!is_ply_) std::swap(colour[0], colour[2]);  // PCD packs 0x00RRGGBB.
      std::memcpy(record + place_size + sizeof(float), colour.data(), sizeof(colour));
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
