#include <cmath>
#include <numbers>
#include <optional>
#include <vector>

#include "plait/deskew.hpp"
#include "plait/measurement.hpp"
#include "plait/plugin.hpp"
#include "plait/services/plane_map.hpp"
#include "plait/services/witness.hpp"
#include "plait/support/residual_batch.hpp"
#include "plait/support/stuck_lidar.hpp"
#include "texture.hpp"

namespace plait::lidar_intensity {
namespace {

constexpr double kMaxPlaneDistance = 0.06;
constexpr double kLeastCosine = 0.15;
constexpr std::size_t kFewestMatches = 100;
/// The returns of a scan share the texture's errors: about this many of them are worth one independent residual.
constexpr double kSharedErrors = 10;
/// It sleeps after this many frames in which it supplied less than that share of what is known in any direction.
constexpr int kIdleFrames = 10;
constexpr double kIdleShare = 0.1;

/// Matches the intensities of returns to a texture on the map's planes. That holds the pose along a smooth surface in
/// the dark. It sleeps, at no cost, while the other sensors hold the position.
class LidarIntensity final : public Measurement, public Witness {
 public:
  void declare(Declaration& declaration) override {
    declaration.sensor(kLidar, lidar_);
    declaration.input("map", map_, "The planes that the texture is painted on.");
    declaration.parameter("cell_size", cell_size_, "The texture's resolution.").in("m").between(0.01, 5);
    declaration.parameter("max_points", max_points_, "Returns that are used in a frame.").between(100, 10'000'000);
    declaration.parameter("max_range", max_range_, "Farther returns are too sparse to use.").in("m").between(1, 1000);
    declaration.parameter("wake_sigma", wake_sigma_, "It starts work when the position's σ on the map passes this.")
        .in("m")
        .between(0, 100);
    declaration
        .parameter("min_explained", min_explained_,
                   "A frame is used only if the texture explains this share of its intensities' variance.")
        .between(0, 1);
  }

  void start(Setup& /*setup*/) override { restart(); }

  void prepare(Prior& prior) override {
    stuck_.watch(prior.estimate(), *lidar_);
    start_over(prior.estimate(), false);
  }

  const Sensor& sensor() const override { return *lidar_; }

  void start_over(const Estimate& estimate, bool outvoted) override {
    returns_.clear();
    form_.reset();
    explained_ = 0;
    if (!is_awake() || outvoted || stuck_) return;
    deskew(estimate, *lidar_, {.max_range = max_range_, .max_points = static_cast<std::size_t>(max_points_)}, scan_);
    if (scan_.points.empty()) return;
    stamp_ = scan_.first + (scan_.last - scan_.first) / 2;
    deskewed_ = estimate.place(*lidar_, stamp_);
    collect_returns();
  }

  Association associate(const Estimate& estimate) override {
    form_.reset();
    if (returns_.empty()) return Association::kFinal;
    associated_ = on_texture(estimate).pose;
    const Pose correction = associated_ * deskewed_.inverse();
    batch_.resize(returns_.size(), 6);
    std::size_t rows = 0;
    double total = 0;
    double left = 0;
    novelty_ = 0;
    for (const Return& one : returns_) {
      const Vec3 position = correction * one.spot.position;
      const auto reading = texture_.read({position, one.spot.axis});
      if (!reading) continue;
      const Vec3 gradient = reading->gradient.cast<double>();
      const Vec3 turn = (position - associated_.p).cross(gradient);
      for (int k = 0; k < 3; ++k) {
        batch_.jacobian(k)[rows] = turn[k];
        batch_.jacobian(k + 3)[rows] = gradient[k];
      }
      const double residual = batch_.residuals()[rows++] = reading->value - one.shade;
      total += one.shade * one.shade;
      left += residual * residual;
      novelty_ += reading->novelty;
    }
    batch_.truncate(rows);
    novelty_ = rows >= kFewestMatches ? novelty_ / static_cast<double>(rows) : 1;
    // On a plain surface the texture is noise, and its gradients would be false information.
    explained_ = rows >= kFewestMatches && left > 0 ? 1 - left / total : 0;
    if (explained_ <= min_explained_) return Association::kFinal;

    const double variance = left / static_cast<double>(rows);
    for (std::size_t i = 0; i < rows; ++i) {
      batch_.weights()[i] = 1 / (kSharedErrors * (variance + std::pow(batch_.residuals()[i], 2) / 4));
    }
    form_ = batch_.sum({});
    return Association::kFinal;
  }

  void linearize(const Estimate& estimate, std::vector<Form>& forms) override {
    if (!form_) return;
    UncertainPose now = on_texture(estimate);
    forms.push_back(moved(*form_, std::move(now.variable), boxminus(now.pose, associated_)));
  }

  void commit(const Estimate& posterior) override {
    if (is_awake()) paint(posterior);
    const Stamp now = posterior.frame().end + from_seconds(posterior.time_offset(*lidar_));
    const UncertainPose on_map = map_->anchor().locate(posterior, posterior.pose(*lidar_, now));
    const double variance = posterior.covariance(on_map.variable.rows(3, 3)).trace();
    if (map_->anchor().is_tied() && variance >= wake_sigma_ * wake_sigma_) idle_frames_ = 0;
  }

  void remember(Memory& memory) override {
    if (is_awake() && !returns_.empty()) {
      anchor_.hand_over(memory, memory.estimate().pose(*lidar_, stamp_), novelty_ * Mat6::Identity());
    } else if (!is_awake() && anchor_.is_tied()) {
      anchor_.release(memory);
      restart();
    }
  }

  void report(Report& report) const override {
    report.add("matches", form_ ? static_cast<double>(batch_.size()) : 0);
    report.add("explained", explained_);
  }

  void restart() override {
    texture_ = Texture(cell_size_);
    anchor_ = {};
    stuck_ = {};
    idle_frames_ = kIdleFrames;
  }

 private:
  static constexpr double kFalloffMemory = 0.99;
  struct Return {
    Spot spot;
    Eigen::Vector4f terms;  ///< 1, and the logarithms of its incidence's cosine, its range and its intensity.
    float shade = 0;        ///< The last of them, less what the others explain.
  };

  bool is_awake() const { return idle_frames_ < kIdleFrames; }

  UncertainPose on_texture(const Estimate& estimate) const {
    return anchor_.locate(estimate, estimate.pose(*lidar_, stamp_));
  }

  void paint(const Estimate& posterior) {
    double share = 0;
    if (!returns_.empty()) {
      const UncertainPose now = on_texture(posterior);
      const Pose correction = now.pose * deskewed_.inverse();
      for (const Return& one : returns_) texture_.paint({correction * one.spot.position, one.spot.axis}, one.shade);
      if (form_) share = form_->information.cwiseProduct(posterior.covariance(now.variable)).sum();
    }
    texture_.age();
    falloff_ = kFalloffMemory * falloff_ + frame_falloff_;
    frame_falloff_.setZero();
    idle_frames_ = share < kIdleShare ? idle_frames_ + 1 : 0;
  }

  void collect_returns() {
    points_.clear();
    for (const auto& point : scan_.points) points_.emplace_back(scan_.origin + point.position.cast<double>());
    planes_.resize(points_.size());
    map_->find(points_, planes_);
    Eigen::Matrix4f products = Eigen::Matrix4f::Zero();
    for (std::size_t i = 0; i < points_.size(); ++i) {
      const Plane* plane = planes_[i];
      if (plane == nullptr || plane->rough || !(scan_.intensities[i] > 0 && std::isfinite(scan_.intensities[i])))
        continue;
      const Vec3 beam = points_[i] - deskewed_.p;
      const double range = beam.norm();
      const double cosine = plane->normal.cast<double>().dot(beam) / range;
      const double height = plane->distance(points_[i]);
      if (!(std::abs(cosine) >= kLeastCosine) || std::abs(height) > kMaxPlaneDistance) continue;
      Return& one = returns_.emplace_back();
      one.spot.position = points_[i] - height / (cosine * range) * beam;
      plane->normal.cwiseAbs().maxCoeff(&one.spot.axis);
      one.terms = Eigen::Array4f(std::numbers::e_v<float>, static_cast<float>(std::abs(cosine)),
                                 static_cast<float>(range), scan_.intensities[i])
                      .log();
      products.noalias() += one.terms * one.terms.transpose();
    }
    frame_falloff_ = products.cast<double>();
    // Intensity falls with range and incidence by a law of the sensor's own. A regression finds it.
    const Eigen::Matrix4d sums = falloff_ + frame_falloff_;
    const VecX law = solve_positive(sums.topLeftCorner<3, 3>() + Mat3::Identity(), sums.topRightCorner<3, 1>());
    const Eigen::Vector4f to_shade = Eigen::Vector4d(-law[0], -law[1], -law[2], 1).cast<float>();
    for (Return& one : returns_) one.shade = to_shade.dot(one.terms);
  }

  const Sensor* lidar_ = nullptr;
  PlaneMap* map_ = nullptr;
  double cell_size_ = 0.12;
  int max_points_ = 5000;
  double max_range_ = 10;
  double wake_sigma_ = 0.005;
  double min_explained_ = 0.15;

  Texture texture_;
  Anchor anchor_;
  StuckLidar stuck_;
  Eigen::Matrix4d falloff_ = Eigen::Matrix4d::Zero();  ///< The sums of products of Return::terms, fading.
  int idle_frames_ = kIdleFrames;

  // This frame.
  DeskewedScan scan_;
  std::vector<Vec3> points_;
  std::vector<const Plane*> planes_;
  std::vector<Return> returns_;
  Eigen::Matrix4d frame_falloff_ = Eigen::Matrix4d::Zero();
  Stamp stamp_ = 0;
  Pose deskewed_;    ///< The LiDAR's pose when the returns were placed.
  Pose associated_;  ///< And when they were matched.
  ResidualBatch batch_;
  std::optional<Form> form_;
  double explained_ = 0;
  double novelty_ = 1;  ///< The share of the texture in view that one scan stands for.
};

}  // namespace
}  // namespace plait::lidar_intensity

PLAIT_PLUGIN(plait::lidar_intensity::LidarIntensity, "lidar_intensity",
             "Matches a LiDAR's intensities to a texture on the map, where there is neither geometry nor light.")
