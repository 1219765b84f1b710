#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "plugins/backends/placing/locator.hpp"
#include "plugins/backends/placing/track.hpp"

namespace plait::placing {

/// Places a run in a map, leg by leg: searches until the evidence is unique, then follows the map, and searches again
/// if the map contradicts what the rig sees.
class Localiser {
 public:
  /// A part of the run that the odometry holds together.
  struct Stretch {
    Stamp begin = 0;
    Stamp end = 0;
    std::optional<Stamp> placed_at{};
    Stamp adrift = 0;                           ///< For how long after that it was not.
    bool looked_alike = false;                  ///< Some search found several places.
    std::vector<Correction::Anchor> anchors{};  ///< Once it has ended, if it was placed.
  };
  using Listener = std::function<void(Stamp, const Placement&)>;

  /// `on_search` hears of each search.
  explicit Localiser(Map& map, Listener on_search = {});

  void add(Leg leg);
  /// The rig is within `radius` of the first pose when the odometry gives the second.
  void suggest(const Pose& T_map_imu, const Pose& T_odom_imu, double radius);
  /// Places the next leg with no search.
  void assume(const Pose& T_map_odom) { assumed_ = T_map_odom; }
  /// Ends the stretch. What follows is to be placed by itself.
  void restart();

  bool placed() const;
  /// The latest that was known.
  const Pose& T_map_odom() const { return T_map_odom_; }
  /// Those that have ended.
  const std::vector<Stretch>& stretches() const { return ended_; }

 private:
  void remember(Leg leg);
  void follow(const Leg& leg, Guess quality);
  void search();
  /// T_map_odom, if the latest legs fit in one place only. The hint's cloud is the odometry's frame.
  std::optional<Pose> locate(std::optional<Hint> hint);
  void take_up(const Pose& T_map_odom);
  void end_stretch(Stamp end);
  void give_up();

  Map* map_;
  Locator locator_;
  Listener on_search_;

  std::vector<Stretch> ended_;
  std::optional<Stretch> stretch_;
  std::deque<Leg> recent_;
  std::optional<Track> track_;
  Pose T_map_odom_;
  std::optional<Hint> hint_;
  std::optional<Pose> assumed_;
  std::size_t contradicted_ = 0;  ///< Legs in a row.
  double usual_conflict_ = 0;     ///< Of the latest legs that fitted.
  bool at_edge_ = false;          ///< The map knew little of the last leg, and nothing against it.
  Stamp sought_since_ = 0;
  Stamp next_search_ = 0;
  Vec3 searched_at_ = Vec3::Zero();
};

}  // namespace plait::placing
