#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "plait/messages.hpp"
#include "tools/rig_check/finding.hpp"

namespace plait::rig_check {

struct LidarVerdict;

/// Checks a rig against the messages as they stream past, until the rig has turned enough; after that it costs nothing.
/// Its findings depend on the messages and their order alone.
class Watch {
 public:
  /// `rig` outlives it. If `used` lists any sensors, by index, the others cannot be at fault. A time offset
  /// of up to `findable_offset` seconds is left to the estimator, and is no fault.
  explicit Watch(const Rig& rig, const std::vector<int>& used = {}, double findable_offset = 0);
  Watch(const Watch&) = delete;
  Watch& operator=(const Watch&) = delete;
  ~Watch();

  /// Takes a message as a source yields it.
  void see(const Message& message);
  /// Judges what is still open by the messages that there were.
  void finish();
  /// Whether every LiDAR that has sent a scan has its verdict.
  bool done() const;
  /// Whether there are signs of a fault, too few as yet for a verdict.
  bool suspicious() const { return suspicious_ && !done(); }
  /// Takes as final each fault that is proved, though more turning might name it better.
  void settle_faults();

  const std::vector<Finding>& findings() const { return findings_; }
  /// If the only faults are clocks that are off by up to `most` seconds: by how much, for each sensor's name.
  std::map<std::string, double> clocks_alone(double most) const;
  /// Throws an InputError that names each fault so far, and its fix.
  void refuse_faults() const;
  /// What a run that goes ahead should tell its user.
  std::vector<std::string> notes() const;

 private:
  struct Lidar;
  struct Imu;

  LidarVerdict verdict_on(Lidar& lidar) const;
  void advance(Lidar& lidar, bool ended);
  void advance_without_imu(Lidar& lidar, bool ended);
  void conclude(Lidar& lidar, Finding finding);
  void check_cameras(const Lidar& lidar);
  void add(Finding finding);

  const Rig* rig_;
  double findable_offset_;
  std::unique_ptr<Imu> imu_;  ///< Null if the rig has none.
  std::vector<Lidar> lidars_;
  std::vector<Finding> findings_;
  bool suspicious_ = false;
};

}  // namespace plait::rig_check
