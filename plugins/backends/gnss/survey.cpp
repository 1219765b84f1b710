#include "survey.hpp"

#include <fmt/format.h>

#include <cmath>

#include "plait/output.hpp"

namespace plait::gnss {
namespace {

constexpr double kLeastSigma = 0.01;      // m.
constexpr double kUnknownAltitude = 1e3;  // Its σ, m.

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

}  // namespace plait::gnss
