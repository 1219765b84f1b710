#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plait/rig.hpp"

namespace plait::sources {

/// Reads a sensor's `hints`. Each method throws an InputError for a value that it does not allow.
class Hints {
 public:
  explicit Hints(const Sensor& sensor) : sensor_(&sensor) {}

  std::optional<std::string> text(std::string_view key);
  /// The place of the value among `choices`, whatever its letter case.
  std::optional<std::size_t> choice(std::string_view key, std::initializer_list<std::string_view> choices);
  std::optional<double> number(std::string_view key, double min, double max);
  /// Throws if the sensor has a hint that nobody asked for.
  void refuse_others() const;

 private:
  const Sensor* sensor_;
  std::vector<std::string> asked_;
};

}  // namespace plait::sources
