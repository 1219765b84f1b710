#include "las_file.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "cloud_file.hpp"

namespace plait::point_cloud {
namespace {

constexpr double kStep = 0.001;  ///< Of a point's integers, m.
constexpr std::uint16_t kHeaderSize = 375;
constexpr std::size_t kRecordHeaderSize = 54;

template <class... Values>
void put(std::string& bytes, const Values&... values) {
  (bytes.append(reinterpret_cast<const char*>(&values), sizeof(values)), ...);
}

void put_text(std::string& bytes, std::string_view text, std::size_t size) {
  bytes.append(text).append(size - text.size(), '\0');
}

}  // namespace

LasFile::LasFile(std::filesystem::path path, bool coloured, float brightest, const mapping::Georeference* earth)
    : path_(std::move(path)),
      coloured_(coloured),
      brightest_(brightest > 0 ? brightest : 1),
      earth_(earth),
      system_(earth == nullptr ? "" : earth->system()),
      file_(path_) {
  file_.write(header());
}

std::string LasFile::header() const {
  constexpr std::uint16_t kSystemIsText = 1U << 4U;
  constexpr std::uint16_t kSystemRecord = 2112;
  const std::size_t record_size = system_.empty() ? 0 : kRecordHeaderSize + system_.size() + 1;
  const Vec3 origin = origin_.value_or(Vec3::Zero());
  std::string bytes = "LASF";
  put(bytes, std::uint16_t{0}, kSystemIsText);
  put_text(bytes, "", 16);  // The project.
  put(bytes, std::uint8_t{1}, std::uint8_t{4});
  put_text(bytes, "OTHER", 32);
  put_text(bytes, "Plait", 32);
  put(bytes, std::uint32_t{0});  // No date, so that a run's bytes are always the same.
  put(bytes, kHeaderSize, static_cast<std::uint32_t>(kHeaderSize + record_size), system_.empty() ? 0U : 1U);
  put(bytes, static_cast<std::uint8_t>(coloured_ ? 7 : 6), static_cast<std::uint16_t>(coloured_ ? 36 : 30));
  put_text(bytes, "", 24);  // The counts of older formats.
  put(bytes, kStep, kStep, kStep, origin.x(), origin.y(), origin.z());
  for (int axis = 0; axis < 3; ++axis) {
    for (const int limit : {bounds_.max()[axis], bounds_.min()[axis]})
      put(bytes, points_ > 0 ? origin[axis] + kStep * limit : 0);
  }
  put_text(bytes, "", 20);       // There are no waveforms or extended records.
  put(bytes, points_, points_);  // All are first returns.
  bytes.resize(kHeaderSize);
  if (system_.empty()) return bytes;
  put(bytes, std::uint16_t{0});
  put_text(bytes, "LASF_Projection", 16);
  put(bytes, kSystemRecord, static_cast<std::uint16_t>(system_.size() + 1));
  put_text(bytes, "Coordinate system", 32);
  put_text(bytes, system_, system_.size() + 1);
  return bytes;
}

Eigen::Affine3d LasFile::projection_of(const Tile& tile) const {
  Eigen::Affine3d projection(Eigen::Translation3d(tile.corner));
  if (system_.empty()) return projection;
  const Vec3 middle = tile.bounds().center();
  const Vec3 centre = earth_->on_earth(middle);
  for (int axis = 0; axis < 3; ++axis) {
    projection.linear().col(axis) = earth_->on_earth(middle + Vec3::Unit(axis)) - centre;
  }
  projection.translation() = centre + projection.linear() * (tile.corner - middle);
  return projection;
}

void LasFile::write(const Tile& tile) {
  constexpr std::uint8_t kOnlyReturn = 0x11;
  if (tile.points.empty()) return;
  const Eigen::Affine3d projection = projection_of(tile);
  if (!origin_) origin_ = projection.translation().array().round();
  const auto sixteen_bits = [](float share) {
    return static_cast<std::uint16_t>(share > 0 ? std::lrint(65535 * std::min(share, 1.0F)) : 0);
  };
  std::string bytes;
  bytes.reserve(36 * tile.points.size());
  for (const Tile::Point& point : tile.points) {
    const Eigen::Vector3i at =
        ((projection * point.position.cast<double>() - *origin_) / kStep).array().rint().cast<int>();
    bounds_.extend(at);
    put(bytes, at.x(), at.y(), at.z(), sixteen_bits(point.intensity / brightest_), kOnlyReturn);
    put_text(bytes, "", 15);  // No flags, class, user's data, scan angle, source or time.
    for (int channel = 0; channel < 3 && coloured_; ++channel) put(bytes, sixteen_bits(point.colour[channel] / 255));
  }
  file_.write(bytes);
  points_ += tile.points.size();
}

void LasFile::close() {
  file_.close();
  rewrite_start(path_, header());
}

}  // namespace plait::point_cloud
