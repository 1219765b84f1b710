#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "plait/declaration.hpp"
#include "plait/services/plane_map.hpp"
#include "plait/support/vision/depth_image.hpp"

namespace plait::vision {

/// A LiDAR return that a patch can be tied to.
struct Anchor {
  Vec3 position;  ///< In the world.
  Vec2 pixel;
  float score = 0;
  Plane plane;           ///< The map's plane under it, or else one that faces the camera and has a count of zero.
  float depth_step = 0;  ///< The most that the range of a return near it in the image differs from its own, m.

  /// The variance of the height of the surface under it. With no plane, it is that of one return, of what may lie
  /// beside it in the patch, and of a slant that nobody has seen.
  double height_variance(double range) const;
};

struct AnchorOptions {
  int max_points = 4000;            ///< Returns that are looked at in a frame, over all LiDARs.
  int points_per_cell = 0;          ///< Unless zero, only as many are looked at as give about this many in view.
  int cell_size = 32;               ///< Pixels. A cell gives at most one anchor.
  double margin = 8;                ///< Pixels around an anchor that must be inside the image and clear of the mask.
  double min_range = 0.5;           ///< From the camera, m.
  double max_range = 100;           ///< From the camera, m.
  double depth_radius = 4;          ///< An anchor has no other return within this many pixels along each axis…
  double max_depth_step = 0.5;      ///< …whose range differs from its own by more than this, m,
  double max_depth_share = 0;       ///< plus this share of its range.
  double max_view_angle = 1.396;    ///< Between the ray and the plane's normal, rad.
  double max_plane_distance = 0.1;  ///< Between the return and its plane, m.
  bool needs_plane = true;          ///< Drops a return under which the map has no plane.
  bool onto_plane = false;          ///< Moves the anchor along its ray onto the plane, which removes the range's noise.
  bool every_return = false;        ///< Looks for steps in depth among all returns, not only among `max_points`.

  /// The parameters of a plugin that lets its user choose the anchors.
  void declare(Declaration& declaration);
  bool is_continuous(float depth_step, double range) const {
    return depth_step <= max_depth_step + max_depth_share * range;
  }
};

/// Picks the best LiDAR return in each cell of a grid over the image.
class AnchorSelector {
 public:
  /// How good a place in the image is. It is at least `margin` from the border; zero or less rules it out.
  using Score = std::function<float(const Vec2f& pixel)>;

  /// Keeps a reference to `camera`.
  AnchorSelector(const Camera& camera, const AnchorOptions& options);

  /// Keeps the next select() out of the cell of `pixel`. Returns whether that cell exists and was still free.
  bool take(const Vec2& pixel);
  /// The anchors among this frame's returns of all the rig's LiDARs, by cell, valid until the next call. Frees every
  /// cell again.
  std::span<const Anchor> select(const Estimate& posterior, const Pose& T_world_camera, PlaneMap& map,
                                 const Score& score);

  int cells() const { return sample_.cells(); }

 private:
  struct Cell {
    const DepthImage::Return* best = nullptr;
    float score = 0;
    bool taken = false;
  };

  void find_best(const Score& score);
  bool rest_on(const Plane* plane, const Vec3& viewpoint, Anchor& anchor) const;
  void attach_planes(const Vec3& viewpoint, PlaneMap& map);

  const Camera* camera_;
  AnchorOptions options_;
  DepthImage sample_;
  std::optional<DepthImage> whole_;
  double points_;  ///< To look at in the next frame.
  std::vector<Cell> cells_;
  std::vector<Vec3> positions_;
  std::vector<const Plane*> planes_;
  std::vector<Anchor> anchors_;
};

}  // namespace plait::vision
