#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "plait/declaration.hpp"
#include "plait/deskew.hpp"
#include "plait/support/keyframe_rule.hpp"
#include "plugins/sinks/mapping/colour.hpp"
#include "plugins/sinks/mapping/depth_map.hpp"

namespace plait::mapping {

/// Of a run's pieces, the longest so many get a map.
inline constexpr std::size_t kMostPieces = 9;

/// An image that a map keeps, with what the LiDARs knew of its view.
struct Photo {
  struct Sighting {
    Vec3 position;  ///< In the odometry frame.
    Eigen::Vector2f pixel;
  };

  std::size_t camera = 0;  ///< Among Photographer::cameras().
  StampedPose odometry;    ///< T_odom_camera, and the time on the IMU's clock.
  std::shared_ptr<const Image> image;
  DepthMap depth;
  std::vector<Sighting> sightings;  ///< The recent returns that it shows, newest first.
};

/// What a frame's readings and poses give a map. Unlike an Estimate, it can wait for another thread.
struct Glance {
  struct Shot {
    std::size_t camera = 0;
    StampedPose odometry;
    std::shared_ptr<const Image> image;
  };

  Stamp stamp = 0;
  std::vector<Deskewer> scans;  ///< For each of Photographer::lidars().
  std::vector<Shot> shots;
};

/// Claims all of a rig's LiDARs and cameras, and picks each camera's images as it moves.
class Photographer {
 public:
  Photographer(double distance, double angle) : rule_{distance, angle} {}

  void declare(Declaration& declaration);
  const std::vector<const Sensor*>& lidars() const { return lidars_; }
  const std::vector<const Sensor*>& cameras() const { return cameras_; }

  /// Safe while another thread is in add().
  Glance glance(const Estimate& posterior) const;
  /// Takes each frame whose pose can be trusted.
  std::vector<Photo> add(const Glance& glance);
  void restart() { recent_.clear(); }

 private:
  struct Returns {
    Stamp stamp = 0;
    Vec3 origin;
    Eigen::ArrayX3f positions;  ///< From there.
  };

  Photo take(const Glance::Shot& shot) const;

  KeyframeRule rule_;
  std::vector<const Sensor*> lidars_;
  std::vector<const Sensor*> cameras_;
  std::deque<Lens> lenses_;  ///< For each camera. Photos point to them.
  std::vector<std::optional<Pose>> last_taken_;
  std::deque<Returns> recent_;  ///< Newest first.
};

}  // namespace plait::mapping
