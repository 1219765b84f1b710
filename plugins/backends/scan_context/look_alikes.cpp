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
constexpr double kEdgeSupport = 0.3;
constexpr double kEdgeLead = 0.04;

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

using Eligible = std::function<bool(const place_recognition::Visit&)>;

Group surroundings(const Places& places, std::size_t centre, const Eligible& eligible) {
  Group group{{&places[centre]}};
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Place& place = places[i];
    if (i != centre && place.visit.segment == places[centre].visit.segment && eligible(place.visit) &&
        group.offset_of(place).norm() < kNeighbourhood) {
      group.places.push_back(&place);
    }
  }
  return {placing::evenly(group.places, kMostPlaces)};
}

Group trail(const Places& places, const Place& later, const Eligible& eligible) {
  Group group{{&later}};
  for (std::size_t i = 0; i < places.size(); ++i) {
    const place_recognition::Visit& visit = places[i].visit;
    if (visit.segment == later.visit.segment && !eligible(visit) && later.visit.travelled - visit.travelled < kTrail) {
      group.places.push_back(&places[i]);
    }
  }
  return {placing::evenly(group.places, kMostPlaces)};
}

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

  old = surroundings(places, earlier, eligible);
  const Group recent = trail(places, later, eligible);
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

std::optional<Sighting> find_again(const Places& places, const Place& later) {
  const auto is_earlier = [&](const place_recognition::Visit& visit) { return visit.segment < later.visit.segment; };
  // A segment of one place was hardly a map.
  std::size_t last = places.size();
  while (last-- > 1) {
    if (is_earlier(places[last].visit) && places[last - 1].visit.segment == places[last].visit.segment) break;
  }
  if (places.size() == 0 || !is_earlier(places[last].visit)) return std::nullopt;
  const Group old = surroundings(places, last, is_earlier);
  placing::Map map = old.map();
  const placing::Placement found = placing::Locator(map).locate(trail(places, later, is_earlier).cloud());
  // At its edge a map confirms little. That will do if it contradicts little, and the rig was heading there.
  const Vec3 expected = old.offset_of(later);
  const bool likely = found.verdict == placing::Placement::Verdict::kNoMatch && found.support > kEdgeSupport &&
                      found.conflict < kEdgeSupport / 2 && found.lead > kEdgeSupport * found.conflict + kEdgeLead &&
                      (found.T_map_cloud.p - expected).norm() < kAgreement + expected.norm() / 2;
  if (found.verdict != placing::Placement::Verdict::kUnique && !likely) return std::nullopt;

  std::optional<Sighting> nearest;
  for (std::size_t i = 0; i <= last; ++i) {
    const Pose pose{found.T_map_cloud.R, found.T_map_cloud.p - old.offset_of(places[i])};
    const bool nearer = !nearest || pose.p.norm() < nearest->T_earlier_later.p.norm();
    if (places[i].visit.segment == places[last].visit.segment && nearer) nearest = {i, pose};
  }
  return nearest;
}

}  // namespace plait::scan_context
