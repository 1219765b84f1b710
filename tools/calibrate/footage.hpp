#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "plait/source.hpp"

namespace plait::calibrate {

/// A stretch of a recording, held in memory and thinned to about what the estimator would use of it.
struct Footage {
  std::vector<Message> messages;  ///< As the source gave them.
  std::deque<ImuSample> imu;      ///< Mended, and in SI units.
  Stamp begin = 0;                ///< Of the scans, on the IMU's clock if the rig is right.
  Stamp end = 0;
  std::vector<std::string> notes;

  double seconds() const { return to_seconds(end - begin); }

  template <class Kind>
  std::vector<const Kind*> of(const Sensor& sensor) const {
    std::vector<const Kind*> found;
    for (const Message& message : messages) {
      const auto* data = std::get_if<std::shared_ptr<const Kind>>(&message.data);
      if (data != nullptr && message.sensor == sensor.index) found.push_back(data->get());
    }
    return found;
  }
};

/// With no duration it reads at most 90 s, and with no start either, those in which the rig turned most variously.
/// Throws InputError if there is too little.
Footage read_footage(Source& source, const Rig& rig, std::optional<double> start, std::optional<double> duration);

/// When the stretch of so many seconds starts in which the rates fill the most room. Nothing if there is no choice.
std::optional<Stamp> liveliest(const std::deque<ImuSample>& samples, int seconds);

/// Throws if the user has pressed Ctrl-C.
void heed_interrupt();

}  // namespace plait::calibrate
