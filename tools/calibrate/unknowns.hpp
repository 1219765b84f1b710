#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plait/partial_rig.hpp"

namespace plait::calibrate {

enum class Kind { kRotation, kPosition, kOffset, kFocalLength, kCentre, kReadout, kGyroscope, kAccelerometer };

/// One kind of quantity. Its values are in the unit of its key in a rig's `sigma`.
struct Traits {
  Kind kind;
  std::string_view name;
  std::string_view key;
  std::vector<std::string_view> axes;  ///< One for each value.
  std::string_view aspect;             ///< The block of the state that corrects it,
  int first;                           ///< and where in the block.
  std::string_view unit;               ///< For people,
  double in_unit;                      ///< and how many of those make one.
  /// These three are σ, and for a lens, shares of the focal length.
  double prior;   ///< How far off the user's value may be.
  double useful;  ///< A value that is known no better than this is not worth replacing the user's.
  double floor;   ///< What the sensors' own flaws leave, however much data there are.
  std::string_view advice;
};
const Traits& traits_of(Kind kind);

/// a ⊟ b, and sensor ⊞= change. Rotations and positions are along the IMU's axes.
VecX difference(Kind kind, const Sensor& a, const Sensor& b);
void shift(Kind kind, Sensor& sensor, const VecX& change);

/// One number that is to be found.
struct Unknown {
  int sensor = 0;
  Kind kind = Kind::kRotation;
  int axis = 0;
  bool stated = true;    ///< The user gave a value, or has a default.
  double per_block = 1;  ///< Its size in one unit of its block.
  double prior = 0;
  double useful = 0;
  double floor = 0;

  /// Its key in a rig's `sigma`, for this axis alone if there is such a key.
  std::string own_key() const;
  /// What a rig's `sigma` says of it.
  std::optional<double> sigma_in(const Rig& rig) const;
};

/// All that is to be found of a rig: whatever its `sigma` does not call exact. Vectors list them in this order.
class Unknowns {
 public:
  explicit Unknowns(const PartialRig& given);

  int size() const { return static_cast<int>(all_.size()); }
  const Unknown& operator[](int i) const { return all_[i]; }
  /// The places of one quantity's values.
  std::vector<int> places(int sensor, Kind kind) const;
  /// The same for each quantity.
  std::vector<std::vector<int>> quantities() const;
  VecX each(double Unknown::*member) const;

  VecX minus(const Rig& a, const Rig& b) const;
  Rig plus(Rig rig, const VecX& change) const;
  /// Puts these into each `sigma`. Unknowns that share a key get the largest.
  Rig with_sigmas(Rig rig, const VecX& sigmas) const;

 private:
  std::vector<Unknown> all_;
};

}  // namespace plait::calibrate
