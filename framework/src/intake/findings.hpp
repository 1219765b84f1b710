#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "plait/rig.hpp"

namespace plait {

/// What the intake has to say about the messages.
struct Findings {
  static constexpr std::size_t kMostNotes = 20;

  std::vector<std::string> notes;
  std::map<std::string, std::size_t> faults;

  void note(const Sensor& sensor, std::string_view text) {
    if (notes.size() < kMostNotes) notes.push_back(sensor.name + ": " + std::string(text) + ".");
  }
  /// Returns the count so far.
  std::size_t count(const Sensor& sensor, std::string_view fault, std::size_t times = 1) {
    return faults[sensor.name + ": " + std::string(fault)] += times;
  }
};

}  // namespace plait
