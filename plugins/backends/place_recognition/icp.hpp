#pragma once

#include <Eigen/Core>

#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace plait::place_recognition {

/// PCL's iterative closest point, with the step left to the caller. Only icp.cpp sees PCL, which is slow to compile.
class Icp {
 public:
  /// A source point, where the present transform puts it, and the target point nearest to it.
  struct Match {
    Eigen::Vector3f point;
    std::size_t target = 0;
  };
  /// Returns the rigid transform that brings the points closer.
  using Step = std::function<Eigen::Matrix4f(std::span<const Match>)>;

  /// Clouds need at least this many points.
  static constexpr std::size_t kMinPoints = 3;

  explicit Icp(std::span<const Eigen::Vector3f> target);
  ~Icp();

  /// T_target_source, after `iterations` steps or after one that is shorter than `tolerance`.
  Eigen::Matrix4f align(std::span<const Eigen::Vector3f> source, const Eigen::Matrix4f& guess, int iterations,
                        double tolerance, const Step& step);

 private:
  struct Registration;
  std::unique_ptr<Registration> registration_;
};

}  // namespace plait::place_recognition
