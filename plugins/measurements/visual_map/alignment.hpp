#pragma once

#include <span>
#include <vector>

#include "plait/form.hpp"
#include "submap.hpp"

namespace plait::visual_map {

/// Compares the tracks' patches with the cutter's image, and gives a form for each view that they were cut from.
class Alignment {
 public:
  /// What became of a track.
  struct Outcome {
    enum class Kind { kUnseen, kRejected, kMatched };
    Kind kind = Kind::kUnseen;
    Vec2 pixel = Vec2::Zero();
    double error = 0;  ///< χ², with two degrees of freedom, of the shift that would fit it best.
  };

  /// Keeps references to all four.
  Alignment(const Settings& settings, vision::PatchCutter& cutter, Brightness& brightness, const Anchor& anchor);

  /// Samples one level, and freezes the forms. `now` is the camera's pose in the map's frame.
  void compare(const Estimate& estimate, const Pose& now, std::span<const Track> tracks, int level);
  /// The frozen forms, moved to another estimate.
  void linearize(const Estimate& estimate, const UncertainPose& now, std::vector<Form>& forms) const;
  /// The root mean square of how far the matched patches have moved since compare(), px.
  double shift(const Estimate& estimate, const Pose& now) const;
  /// After a compare() at the posterior: later forms are weakened by the errors that are left.
  void learn();

  /// One for each track.
  std::span<const Outcome> outcomes() const { return outcomes_; }
  /// The median error of the matches, over what their noise explains; at least 1.
  double typical_error() const { return typical_error_; }
  std::size_t views() const { return groups_.size(); }

 private:
  /// The unknowns of a form are the current pose, the view's, and then the brightness model's.
  static constexpr int kPoses = 12;
  using PoseStep = Eigen::Matrix<double, kPoses, 1>;
  static constexpr int kMostColumns = 3 + Brightness::kMaxUnknowns;
  using Moments = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, 0, kMostColumns, kMostColumns>;

  struct Match {
    std::size_t track = 0;
    Eigen::Matrix<double, 2, kPoses> jacobian;  ///< Of the pixel.
    Mat2 spread;                                ///< Of the pixel, with both poses known.
    Moments moments;  ///< Σ z zᵀ / σ² over the taps, where z is d(residual)/d(pixel, brightness), then the residual.
  };
  struct Group {
    const View* view = nullptr;
    Pose pose;
    VecX brightness;
    std::vector<Match> matches;
    Form form;
  };

  void sample(Group& group, std::span<const Track> tracks, std::size_t first, int level);
  bool weigh(Match& match, std::size_t first_pair, Eigen::Index unknowns);
  Form sum(const Group& group) const;
  PoseStep step_to(const Pose& now, const Pose& own, const Group& group) const;

  const Settings* settings_;
  vision::PatchCutter* cutter_;
  Brightness* brightness_;
  const Anchor* anchor_;

  Pose pose_;
  std::vector<Group> groups_;
  std::vector<Outcome> outcomes_;
  double typical_error_ = 1;
  double usual_error_ = 1;
  std::vector<Brightness::Pair> pairs_;
  std::vector<Brightness::Difference> differences_;
};

}  // namespace plait::visual_map
