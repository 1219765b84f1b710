#include "alignment.hpp"

#include <algorithm>
#include <cmath>

namespace plait::patch_tracker {
namespace {

using vision::GreyView;
using vision::Mat2f;
using vision::Vec2f;

constexpr int kTaps = kSide * kSide;
using Taps = vision::Values<kTaps>;

constexpr int kMaxSteps = 6;
constexpr float kSettledStep = 0.03F;  ///< Pixels.
constexpr float kFarthest = 4;         ///< Pixels of one level.
constexpr float kLeastNoise = 0.5F;    ///< Grey levels².

Mat2f structure_tensor(const Taps& dx, const Taps& dy) {
  const float mixed = (dx * dy).sum();
  return (Mat2f() << dx.square().sum(), mixed, mixed, dy.square().sum()).finished();
}

/// A warped reference patch. Its values have zero mean, and its gradients have lost whatever a gain or an offset could
/// explain, so that aligning it solves for the shift alone.
struct Template {
  vision::Patch<kTaps> patch;
  float energy = 0;
  Mat2f tensor;
};

std::optional<Template> cut_template(const GreyView& image, const Vec2f& centre, const Mat2f& warp) {
  static const auto kPattern = vision::square_pattern<kSide + 2>();
  if (!image.holds(centre, vision::reach_of(warp, 0.5F * (kSide + 1)))) return std::nullopt;
  Template cut{vision::with_gradient<kSide>(vision::sample(image, kPattern.placed(centre, warp))), 0, {}};
  auto& [value, dx, dy] = cut.patch;
  value -= value.mean();
  cut.energy = value.square().sum();
  if (cut.energy < kTaps * kLeastNoise) return std::nullopt;
  dx -= dx.mean() + value * ((dx * value).sum() / cut.energy);
  dy -= dy.mean() + value * ((dy * value).sum() / cut.energy);
  cut.tensor = structure_tensor(dx, dy);
  return cut;
}

struct Agreement {
  Vec2f pixel;
  float correlation = 0;
  float noise = 0;  ///< The variance of what is left, in the template's grey levels.
};

/// Inverse compositional Lucas–Kanade on one level.
std::optional<Agreement> slide(const Template& cut, const GreyView& image, const Vec2f& start) {
  // The damping keeps a patch from running along an edge.
  const Mat2f inverse = (cut.tensor + 0.02F * cut.tensor.trace() * Mat2f::Identity()).inverse();
  Vec2f pixel = start;
  for (int steps = 1;; ++steps) {
    if (!image.holds(pixel, 0.5F * kSide) || !((pixel - start).norm() < kFarthest)) return std::nullopt;
    Taps seen = vision::sample_square<kSide>(image, pixel);
    seen -= seen.mean();
    const float shared = (seen * cut.patch.value).sum();
    const float energy = seen.square().sum();
    if (shared <= 0) return std::nullopt;
    const Vec2f pull((seen * cut.patch.dx).sum(), (seen * cut.patch.dy).sum());
    const Vec2f step = inverse * pull * std::sqrt(cut.energy / energy);
    pixel -= step;
    if (step.norm() < kSettledStep || steps == kMaxSteps) {
      const float correlation2 = shared * shared / (energy * cut.energy);
      return Agreement{pixel, std::sqrt(correlation2), std::max(cut.energy * (1 - correlation2) / kTaps, kLeastNoise)};
    }
  }
}

/// The tensor over the noise, less the part that noise in the gradients would give to a blank patch.
Mat2 information_of(const Template& cut, float noise) {
  const Mat2 ratio = cut.tensor.cast<double>() / noise;
  const double mean = 0.5 * ratio.trace();
  const Mat2 stretch = ratio - mean * Mat2::Identity();
  const double spread = std::max(stretch.col(0).norm(), 1e-9);
  const double strong = std::max(mean + spread - kTaps / 8.0, 0.0);
  const double weak = std::max(mean - spread - kTaps / 8.0, 0.0);
  // Neighbouring pixels share their errors through blur and interpolation, about four to one.
  return 0.25 * (0.5 * (strong + weak) * Mat2::Identity() + 0.5 * (strong - weak) / spread * stretch);
}

}  // namespace

std::optional<Found> align(vision::Pyramid& reference, vision::Pyramid& current, const Search& search,
                           double min_correlation) {
  Vec2f pixel = search.guess.cast<float>();
  for (int level = search.top_level; level >= 0; --level) {
    const auto cut = cut_template(reference.level(level), vision::to_level(search.reference_pixel.cast<float>(), level),
                                  search.warp.cast<float>());
    const Vec2f start = vision::to_level(pixel, level);
    const auto agreement = cut ? slide(*cut, current.level(level), start) : std::nullopt;
    if (!agreement || agreement->correlation < min_correlation) continue;
    pixel += (agreement->pixel - start) / vision::level_scale(level);
    if (level == 0) return Found{pixel.cast<double>(), information_of(*cut, agreement->noise)};
  }
  return std::nullopt;
}

float trackability(const GreyView& image, const Vec2f& pixel) {
  int xx = 0;
  int xy = 0;
  int yy = 0;
  for (int y = -2; y <= 2; y += 2) {
    for (int x = -2; x <= 2; x += 2) {
      const std::uint8_t* at = image.at(static_cast<int>(pixel.x()) + x, static_cast<int>(pixel.y()) + y);
      const int dx = at[1] - at[-1];
      const int dy = at[image.width] - at[-image.width];
      xx += dx * dx;
      xy += dx * dy;
      yy += dy * dy;
    }
  }
  // Half the harmonic mean of the eigenvalues, which is near the smaller.
  const auto determinant = static_cast<float>(std::int64_t{xx} * yy - std::int64_t{xy} * xy);
  return determinant / static_cast<float>(4 * 9 * (xx + yy) + 1);
}

}  // namespace plait::patch_tracker
