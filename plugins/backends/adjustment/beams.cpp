#include "plugins/backends/adjustment/beams.hpp"

#include <cmath>

#include "tune.hpp"

namespace plait::adjustment {
namespace {

/// How a return moves with its range, its elevation and its azimuth.
struct Tangents {
  explicit Tangents(const Eigen::Vector3f& p) : outward(p.normalized()), round(-p.y(), p.x(), 0) {
    const float radius = std::max(p.head<2>().norm(), 1e-6F);
    heading = p.head<2>() / radius;
    upward << -p.z() * heading, radius;
  }

  Eigen::Vector3f outward;
  Eigen::Vector3f round;
  Eigen::Vector3f upward;
  Eigen::Vector2f heading;  ///< The azimuth's cosine and sine.
};

}  // namespace

Beams::Values Beams::sigma() {
  Values sigma = Eigen::Vector4d(TUNE("BR", 0.005), TUNE("BE", 1e-3), TUNE("BA", 1e-3), 0).replicate<kGroups, 1>();
  sigma.head<8>() << TUNE("SR", 0.01), TUNE("SE", 1e-3), 0, 0, TUNE("SC", 1e-3), TUNE("SC", 1e-3), TUNE("SG", 0.02), TUNE("SG", 0.02);
  return sigma;
}

Eigen::Vector3f Beams::corrected(const Eigen::Vector3f& position) const {
  const Tangents along(position);
  const Eigen::Vector3f by = (values.head<3>() + values.segment<3>(4 * group_of(position))).cast<float>();
  const float eccentric = values.segment<2>(4).cast<float>().dot(along.heading);
  return position + by[0] * along.outward + by[1] * along.upward + (by[2] + eccentric) * along.round;
}

BeamSlopes::BeamSlopes(const Eigen::Vector3f& position, const Eigen::Vector3f& normal) {
  const Tangents along(position);
  aim << normal.dot(along.outward), normal.dot(along.upward), normal.dot(along.round), 0;
  const float grazing = (1 - std::abs(aim[0])) * (1 - std::abs(aim[0]));
  shape << aim[2] * along.heading.x(), aim[2] * along.heading.y(), aim[0] * grazing, aim[0] * grazing * grazing;
}

}  // namespace plait::adjustment
