#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "plait/measurement.hpp"
#include "plait/services/scan_fit.hpp"
#include "plait/services/witness.hpp"

namespace plait::rehearsal {

/// What the sensors say about a start. A smooth tunnel looks the same at any speed, and a LiDAR that is taken to be at
/// rest even seems to hold the pose along it: its scans match the flaws of planes that the same beams made.
class Senses {
 public:
  /// Below this share of fitting readings, a camera says nothing for an estimate.
  static constexpr double kFewestFitting = 0.25;

  struct View {
    Vec3 weakest = Vec3::UnitX();  ///< The level direction that the LiDARs hold least,
    double share = 1;              ///< and its share of what they know about the position.
    double range = 0;              ///< Their median, m.
    std::optional<double> camera_fit{};

    /// Takes the share `pace` of the way to a later view, so that no single frame decides.
    void follow(const View& later, double pace) {
      weakest = later.weakest;
      share = std::lerp(share, later.share, pace);
      if (later.camera_fit) camera_fit = std::lerp(camera_fit.value_or(*later.camera_fit), *later.camera_fit, pace);
    }

    bool is_open() const { return share < kOpenRoad; }
    /// Whether the rig may be sliding along that direction unseen, by what the LiDARs and the cameras say.
    bool may_slide() const { return camera_fit ? *camera_fit < kConfirming && is_open() : share < kTunnel; }
    /// Whether a camera makes nothing of its view, where the LiDARs could not correct it.
    bool is_baffled() const { return is_open() && camera_fit.value_or(1) < kFewestFitting; }
  };

  void declare(Declaration& declaration) {
    declaration.input("measurements", measurements_,
                      "LiDARs, which tell whether the scene can show a speed, and cameras, which decide if not.");
  }

  /// Of the last frame.
  View view() const {
    View view;
    Mat3 information = Mat3::Zero();
    for (const Measurement* measurement : measurements_) {
      if (const auto* scan = dynamic_cast<const ScanFit*>(measurement)) {
        information += scan->scan_fit().information.bottomRightCorner<3, 3>();
        view.share = 0;
        view.range = std::max(view.range, scan->scan_fit().median_range);
      } else if (const auto* camera = dynamic_cast<const Witness*>(measurement)) {
        view.camera_fit = std::max(view.camera_fit, camera->share_that_fits());
      }
    }
    if (information.trace() > 0) {
      const Spectrum level = spectrum_of(information.topLeftCorner<2, 2>());
      view.weakest << level.vectors.col(0), 0;
      view.share = level.values[0] / information.trace();
    }
    return view;
  }

 private:
  /// Such flaws give up to these shares.
  static constexpr double kTunnel = 0.015;
  static constexpr double kOpenRoad = 0.1;
  /// Cameras confirm an estimate if this share of their readings fits.
  static constexpr double kConfirming = 0.65;

  std::vector<Measurement*> measurements_;
};

}  // namespace plait::rehearsal
