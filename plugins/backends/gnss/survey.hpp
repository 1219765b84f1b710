#pragma once

#include <GeographicLib/LocalCartesian.hpp>

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "plait/messages.hpp"

namespace plait::gnss {

/// The east-north-up frame at the first fix, on the WGS 84 ellipsoid.
class Survey {
 public:
  struct Fix {
    Vec3 position;
    Mat3 covariance;
  };

  /// Reads a sensor_msgs/NavSatFix. Returns nothing if the receiver had no fix. `default_sigma` is the horizontal
  /// error to assume if it states none.
  std::optional<Fix> locate(const Record& message, double default_sigma);

  /// Writes `stem`.tum in this frame, and `stem`.csv with latitude, longitude and altitude.
  void write(const std::filesystem::path& stem, std::span<const StampedPose> trajectory) const;

  /// The UTM zone of the first fix, as well-known text, and a point's place in it. There must have been a fix.
  std::string utm_system() const;
  Vec3 to_utm(const Vec3& position) const;

 private:
  int zone() const;
  double central_meridian() const { return 6 * zone() - 183; }
  double false_northing() const { return frame_.value().LatitudeOrigin() < 0 ? 1e7 : 0; }

  std::optional<GeographicLib::LocalCartesian> frame_;
  double altitude_ = 0;  ///< The last that was known.
};

}  // namespace plait::gnss
