#pragma once

#include <span>
#include <string_view>

#include "plait/estimate.hpp"

namespace plait {

/// How the grey levels of one surface differ between two images of one camera: a reference and the current one.
/// A model may fit itself anew to each pair of images, or keep its unknowns in the state.
class Brightness {
 public:
  static constexpr std::string_view kService = "brightness/1";
  static constexpr int kTaps = 9;
  static constexpr int kMaxUnknowns = 8;
  using Taps = Eigen::Array<float, kTaps, 1>;

  /// One patch in both images. No tap is saturated.
  struct Pair {
    Taps reference;
    Taps current;
    Taps dx;  ///< The gradient of `current`, in grey levels a pixel.
    Taps dy;
    Eigen::Vector2f reference_pixel;
    Eigen::Vector2f current_pixel;
    float texture = 0;  ///< The mean size of the reference's gradient.
  };

  /// What the model leaves unexplained in a pair, in grey levels.
  struct Difference {
    Taps residual;  ///< At the estimate.
    Taps misfit;    ///< What will be left of it once the unknowns have followed this image. Outliers are judged by it.
    Taps dx;        ///< d(residual)/d(current_pixel).
    Taps dy;
    Eigen::Array<float, kTaps, kMaxUnknowns> jacobian;  ///< d(residual)/d(unknowns), in the first columns.
  };

  /// The part of the state that a comparison depends on. It is empty for a model that has none.
  struct Unknowns {
    VecX value;
    Variable variable;
  };

  virtual ~Brightness() = default;

  /// What the caller must keep with the current image to use it as a reference later.
  virtual VecX memo(const Estimate& /*posterior*/) const { return {}; }
  virtual Unknowns unknowns(const Estimate& /*estimate*/, const VecX& /*memo*/) const { return {}; }
  /// Fills a difference for each of the pairs, which share one reference. Returns how far to trust them, in (0, 1].
  virtual double compare(const VecX& unknowns, std::span<const Pair> pairs, std::span<Difference> differences) = 0;

  /// The difference under current ≈ `gain` × reference + `offset`.
  static void subtract(const Pair& pair, float gain, float offset, Difference& difference) {
    difference.residual = difference.misfit = pair.current - (gain * pair.reference + offset);
    difference.dx = pair.dx;
    difference.dy = pair.dy;
  }
};

/// Stands in when the pipeline has no brightness model.
class ConstantBrightness final : public Brightness {
 public:
  double compare(const VecX& /*unknowns*/, std::span<const Pair> pairs, std::span<Difference> differences) override {
    for (std::size_t i = 0; i < pairs.size(); ++i) subtract(pairs[i], 1, 0, differences[i]);
    return 1;
  }
};

}  // namespace plait
