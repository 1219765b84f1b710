#pragma once

#include <array>
#include <string>
#include <vector>

#include "plait/services/plane_map.hpp"
#include "plait/testkit/checks.hpp"

namespace plait::vision_test {

/// The inside of a box, with smooth paint: images of it have exact derivatives, and it is its own plane map.
class Room final : public PlaneMap {
 public:
  Room();

  /// Where a ray from inside meets a wall.
  Vec3 hit(const Vec3& origin, const Vec3& direction) const;
  /// Between 0.05 and 0.55.
  static double radiance(const Vec3& point);

  void find(std::span<const Vec3> points, std::span<const Plane*> planes) override;
  void insert(std::span<const Sample> /*samples*/, double /*spacing*/) override {}
  double resolution() const override { return 0.5; }

 private:
  std::array<Plane, 6> walls_;
};

/// grey = 255 (exposure × V × radiance)^(1 / gamma).
struct Optics {
  double exposure = 1;
  Vec2 vignette = Vec2::Zero();
  double gamma = 2.2;
};

/// Sways from side to side in the room while it turns about every axis.
Pose wandering(double seconds);
/// testkit::small_rig() with that kind of lens.
Rig rig_with(Camera::Model model);

Image photograph(const Camera& camera, const Pose& T_world_camera, const Optics& optics = {});
/// 3,000 returns at one instant, most of them ahead of the IMU.
Scan scan_of_room(const testkit::Fixture& fixture, Stamp stamp);
/// Gives the current frame an image and a scan, both a little before its end.
void feed(testkit::Fixture& fixture, const Optics& optics = {});

Node& add_plugin(testkit::Fixture& fixture, const std::string& plugin, const std::string& name,
                 const testkit::Settings& settings = {});
/// Adds the room as `map`, the plugin `brightness` under that name unless it is empty, and `plugin` as `camera`.
Measurement& add_camera(testkit::Fixture& fixture, const std::string& brightness = "", testkit::Settings settings = {},
                        const std::string& plugin = "photometric");

/// Commits frames at the truth, with no update.
FrameResult look_around(testkit::Fixture& fixture, Measurement& camera, int frames, const Optics& optics = {});
/// The forms of the next frame, one for each reference that has something to say.
std::vector<Form> next_forms(testkit::Fixture& fixture, Measurement& camera);
/// Makes the references' poses certain, so that what the camera sees is laid to the current pose alone.
void pin_references(testkit::Fixture& fixture);
Vec6 pose_error(testkit::Fixture& fixture);

}  // namespace plait::vision_test
