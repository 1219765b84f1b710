#include "look_alikes.hpp"

#include <algorithm>

#include "plugins/backends/placing/locator.hpp"
#include "plugins/backends/placing/sampling.hpp"
#include "plugins/backends/placing/surveyor.hpp"

namespace plait::scan_context {
namespace {

using place_recognition::Cloud;
using place_recognition::Place;
using place_recognition::Places;

constexpr double kAgreement = 1;        ///< m. No two aisles or storeys are closer.
constexpr double kNeighbourhood = 100;  ///< m. Look-alikes are sought this far around the earlier place.
constexpr double kTrail = 10;           ///< m. The latest places up to this far back are the evidence.
constexpr std::size_t kMostPlaces = 200;
constexpr double kLeastRefutation = 0.08;

/// Some places of one segment, in a frame at the position of the first, with the odometry's axes.
struct Group {
  Cloud cloud() const {
    Cloud points;
    for (const Place* place : places) place->cloud.unpack(offset_of(*place).cast<float>(), points);
    return points;
  }

  placing::Map map() const {
    placing::Surveyor surveyor;
    for (const Place* place : places) {
      Cloud points;
      place->cloud.unpack(Eigen::Vector3f::Zero(), points);
      surveyor.add_view({Mat3::Identity(), offset_of(*place)}, points);
    }
    return placing::Map(surveyor.finish());
  }

  Vec3 offset_of(const Place& place) const {
    return place.visit.odometry.pose.p - places.front()->visit.odometry.pose.p;
  }

  std::vector<const Place*> places;
};

/// By how much a map prefers one pose of a cloud to another.
double preference(placing::Map& map, const Cloud& cloud, const Pose& first, const Pose& second) {
  const Cloud sample = placing::evenly(cloud, 2000);
  return lead_over(placing::Evidence(map, sample, first), placing::Evidence(map, sample, second));
}

}  // namespace

bool is_beyond_doubt(const Places& places, std::size_t earlier, const Place& later, const Pose& T_earlier_later,
                     const std::function<bool(const place_recognition::Visit&)>& eligible) {
  Group old{{&places[earlier]}};
  const int old_segment = places[earlier].visit.segment;
  const Pose by_odometry{Mat3::Identity(), old.offset_of(later)};
  const bool has_odometry = old_segment == later.visit.segment;
  if (has_odometry && placing::gap_between(T_earlier_later, by_odometry) < kAgreement) return true;

  Group recent{{&later}};
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Place& place = places[i];
    if (place.visit.segment == old_segment && eligible(place.visit)) {
      if (i != earlier && old.offset_of(place).norm() < kNeighbourhood) old.places.push_back(&place);
    } else if (place.visit.segment == later.visit.segment && later.visit.travelled - place.visit.travelled < kTrail) {
      recent.places.push_back(&place);
    }
  }
  old.places = placing::evenly(old.places, kMostPlaces);
  recent.places = placing::evenly(recent.places, kMostPlaces);
  placing::Map map = old.map();
  const Cloud cloud = recent.cloud();

  // What lies under the ground shows only from the other side, so each visit is also asked about the other.
  if (has_odometry && preference(map, cloud, T_earlier_later, by_odometry) < kLeastRefutation) {
    placing::Map recent_map = recent.map();
    const Cloud earlier_cloud = Group{{&places[earlier]}}.cloud();
    if (preference(recent_map, earlier_cloud, T_earlier_later.inverse(), by_odometry.inverse()) < kLeastRefutation)
      return false;
  }
  const placing::Placement found = placing::Locator(map).locate(cloud);
  return found.verdict == placing::Placement::Verdict::kUnique &&
         placing::gap_between(found.T_map_cloud, T_earlier_later) < kAgreement;
}

}  // namespace plait::scan_context
