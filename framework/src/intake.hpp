#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "plait/messages.hpp"
#include "plait/rig.hpp"

namespace plait {

/// Stands between the messages as they come and the frame cutter. What it passes on is finite and in SI units, and each
/// sensor's stamps rise strictly.
class Intake {
 public:
  using Output = std::function<void(Message)>;

  Intake(const Rig& rig, Output output);

  void push(Message message);
  /// Passes on whatever it still holds.
  void flush();

  const std::vector<std::string>& notes() const { return notes_; }
  const std::map<std::string, std::size_t>& faults() const { return faults_; }

 private:
  const Rig* rig_;
  Output output_;
  std::vector<Stamp> latest_;
  double acceleration_unit_ = 0;
  std::vector<std::string> notes_;
  std::map<std::string, std::size_t> faults_;
};

}  // namespace plait
