#include "survey.hpp"

#include <fmt/format.h>

#include <GeographicLib/TransverseMercator.hpp>
#include <GeographicLib/UTMUPS.hpp>

#include <cmath>

#include "plait/output.hpp"

namespace plait::gnss {
namespace {

constexpr double kLeastSigma = 0.01;      // m.
constexpr double kUnknownAltitude = 1e3;  // Its σ, m.
constexpr double kFalseEasting = 5e5;

/// The receiver's own figure, unless it is marked unknown or is no covariance.
Mat3 covariance_of(const Record& message, double default_sigma) {
  Mat3 stated;
  for (int i = 0; i < 9; ++i) stated(i / 3, i % 3) = message.number(fmt::format("position_covariance[{}]", i));
  const Mat3 symmetric = 0.5 * (stated + stated.transpose());
  if (message.number("position_covariance_type") != 0 && symmetric.allFinite() &&
      spectrum_of(symmetric).values[0] > 0) {
    return symmetric + kLeastSigma * kLeastSigma * Mat3::Identity();
  }
  return Vec3(default_sigma, default_sigma, 2 * default_sigma).cwiseAbs2().asDiagonal();
}

}  // namespace

std::optional<Survey::Fix> Survey::locate(const Record& message, double default_sigma) {
  const double latitude = message.number("latitude");
  const double longitude = message.number("longitude");
  const double altitude = message.number("altitude");
  // Receivers that are still searching send zeros, some with a status that claims a fix.
  const bool is_place = std::abs(latitude) <= 90 && std::abs(longitude) <= 360 && (latitude != 0 || longitude != 0);
  if (message.number("status.status") < 0 || !is_place) return std::nullopt;

  Fix fix{Vec3::Zero(), covariance_of(message, default_sigma)};
  if (std::isfinite(altitude)) {
    altitude_ = altitude;
  } else {
    fix.covariance(2, 2) += kUnknownAltitude * kUnknownAltitude;
  }
  if (!frame_) frame_.emplace(latitude, longitude, altitude_);
  frame_->Forward(latitude, longitude, altitude_, fix.position.x(), fix.position.y(), fix.position.z());
  return fix;
}

void Survey::write(const std::filesystem::path& stem, std::span<const StampedPose> trajectory) const {
  if (!frame_) return;
  OutputFile local(stem.string() + ".tum");
  OutputFile geodetic(stem.string() + ".csv");
  local.write(fmt::format("# east, north and up from latitude {:.9f}, longitude {:.9f}, altitude {:.3f} (WGS 84)\n",
                          frame_->LatitudeOrigin(), frame_->LongitudeOrigin(), frame_->HeightOrigin()));
  geodetic.write("time,latitude,longitude,altitude\n");
  for (const StampedPose& moment : trajectory) {
    const Vec3& p = moment.pose.p;
    Vec3 place;
    frame_->Reverse(p.x(), p.y(), p.z(), place[0], place[1], place[2]);
    local.write(tum_line(moment));
    geodetic.write(fmt::format("{},{:.9f},{:.9f},{:.3f}\n", format_stamp(moment.stamp), place[0], place[1], place[2]));
  }
  local.close();
  geodetic.close();
}

int Survey::zone() const {
  using GeographicLib::UTMUPS;
  return UTMUPS::StandardZone(frame_.value().LatitudeOrigin(), frame_.value().LongitudeOrigin(), UTMUPS::UTM);
}

std::string Survey::utm_system() const {
  const bool south = false_northing() > 0;
  return fmt::format(
      R"(PROJCS["WGS 84 / UTM zone {}{}",GEOGCS["WGS 84",DATUM["WGS_1984",)"
      R"(SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],)"
      R"(UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]],PROJECTION["Transverse_Mercator"],)"
      R"(PARAMETER["latitude_of_origin",0],PARAMETER["central_meridian",{:.0f}],)"
      R"(PARAMETER["scale_factor",0.9996],PARAMETER["false_easting",{:.0f}],)"
      R"(PARAMETER["false_northing",{:.0f}],UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH],)"
      R"(AUTHORITY["EPSG","{}"]])",
      zone(), south ? 'S' : 'N', central_meridian(), kFalseEasting, false_northing(), (south ? 32700 : 32600) + zone());
}

Vec3 Survey::to_utm(const Vec3& position) const {
  double latitude = 0;
  double longitude = 0;
  Vec3 place;
  frame_.value().Reverse(position.x(), position.y(), position.z(), latitude, longitude, place.z());
  GeographicLib::TransverseMercator::UTM().Forward(central_meridian(), latitude, longitude, place.x(), place.y());
  return place + Vec3(kFalseEasting, false_northing(), 0);
}

}  // namespace plait::gnss
