#pragma once

#include "plait/node.hpp"
#include "plugins/calibration/excitation/imu_window.hpp"

namespace plait {

/// Estimates one block for a sensor of any type, and holds it while the motion cannot observe it. It judges the motion
/// by the IMU's raw readings, so that an estimate which is wrong cannot open its own gate.
class GatedCalibration : public Calibration {
 public:
  /// Claims the sensor and declares the gate's parameters. An override calls this first.
  void declare(Declaration& declaration) override;
  void start(Setup& setup) final;
  void prepare(Prior& prior) final;
  /// An override of these two calls them too.
  void commit(const Estimate& posterior) override;
  void report(Report& report) const override;
  void restart() final;

 protected:
  virtual BlockId add_block(Setup& setup, const Sensor& sensor) const = 0;
  /// How far the motion that observes the block stands above the IMU's noise.
  virtual double excitation(const ImuWindow& imu, const ImuNoise& noise) const = 0;

  BlockId block() const { return block_; }

 private:
  bool is_held() const { return excitation_ < min_excitation_; }

  const Sensor* sensor_ = nullptr;
  double window_ = 1.5;
  double min_excitation_ = 10;

  BlockId block_{};
  ImuWindow imu_;
  double excitation_ = 0;
  VecX learnt_;  ///< The latest values that the data had settled. They outlast a restart.
  bool restarted_ = false;
};

}  // namespace plait
