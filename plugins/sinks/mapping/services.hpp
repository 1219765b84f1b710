#pragma once

#include <span>
#include <string>
#include <string_view>

#include "plait/correction.hpp"
#include "plugins/sinks/mapping/returns.hpp"

/// What backends can tell a map beyond the body's poses. Both services are for Sink::close().
namespace plait::mapping {

/// Where the sensors were, by an adjustment that has changed their calibration too.
class Refinement {
 public:
  static constexpr std::string_view kService = "refinement/1";

  virtual ~Refinement() = default;

  /// Returns of the frame that ended at `frame`, in the map. Safe from several threads at once.
  virtual DeskewedScan place(const Sensor& lidar, Stamp frame, std::span<const RawReturn> returns) const = 0;
  /// The correction that keeps a camera where the odometry had it against the LiDAR.
  virtual const Correction& for_cameras() const = 0;
};

/// Where the map lies on the Earth.
class Georeference {
 public:
  static constexpr std::string_view kService = "georeference/1";

  virtual ~Georeference() = default;

  /// The coordinate system, as OGC well-known text. It is empty if the map's place is not known.
  virtual std::string system() const = 0;
  /// The easting, northing and height of a point of the map, if there is a system().
  virtual Vec3 on_earth(const Vec3& position) const = 0;
};

}  // namespace plait::mapping
