#pragma once

#include <deque>
#include <optional>

#include "plait/messages.hpp"
#include "plugins/sources/containers/container.hpp"

namespace plait::ros_streams {

/// The channels of an IMU whose driver publishes its halves apart.
struct SplitImu {
  std::size_t gyroscope = 0;
  std::size_t accelerometer = 0;
};

/// Nothing if `channel` has whole samples. Throws an InputError if it is marked as one half, and the other is missing.
std::optional<SplitImu> find_halves(sources::Container& recording, std::size_t channel);

/// Gives each of a gyroscope's samples the acceleration at its time, between two of an accelerometer's.
class ImuJoiner {
 public:
  void add_rate(const ImuSample& sample);
  void add_force(const ImuSample& sample);
  /// The next whole sample, once the accelerometer has passed it.
  std::optional<ImuSample> take();

 private:
  std::deque<ImuSample> rates_;
  std::deque<ImuSample> forces_;
};

}  // namespace plait::ros_streams
