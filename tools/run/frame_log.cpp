#include "tools/run/frame_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "tools/run/disk.hpp"

namespace plait::run {
namespace {

constexpr std::size_t kLossesTold = 5;
constexpr std::string_view kBreak = "# break: tracking was lost, and the poses below are not tied to those above\n";

/// Whether a run is within a map shows only in the backends' first result, which has come after this many frames.
constexpr std::size_t kRowsHeld = 64;

std::string csv_header(const FrameResult& frame, bool within_map) {
  std::string header = "time,status,segment,iterations,ms,correction";
  if (within_map) header += ",placed";
  for (const char* part : {"x", "y", "z", "qx", "qy", "qz", "qw"}) {
    if (within_map) header += fmt::format(",T_map_odom_{}", part);
  }
  for (std::string name : frame.names ? *frame.names : std::vector<std::string>()) {
    std::ranges::replace_if(
        name, [](char letter) { return letter == ',' || letter == '"' || letter == '\n'; }, '_');
    header += ',' + name;
  }
  return header + '\n';
}

std::string placing_cells(const Pose& T_map_odom, bool placed) {
  if (!placed) return ",0,,,,,,,";
  const Eigen::Vector4d turn = Eigen::Quaterniond(T_map_odom.R).normalized().coeffs();
  return fmt::format(",1,{:.6f},{:.9f}", fmt::join(T_map_odom.p, ","), fmt::join(turn, ","));
}

std::string csv_row(const FrameResult& frame, std::string_view placing) {
  const Vec3& position = frame.navigation.pose.p;
  std::string row =
      fmt::format("{},{},{},{},{:.4f},{:.4f}", format_stamp(frame.stamp), to_string(frame.status), frame.segment,
                  frame.iterations, frame.milliseconds, (frame.T_map_odom * position - position).norm());
  row += placing;
  for (std::size_t column = 0; frame.names && column < frame.names->size(); ++column) {
    row += ',';
    if (column >= frame.values.size() || std::isnan(frame.values[column])) continue;
    fmt::format_to(std::back_inserter(row), "{:.7g}", frame.values[column]);
  }
  return row + '\n';
}

}  // namespace

FrameLog::FrameLog(const std::filesystem::path& folder)
    : folder_(folder), table_(folder / "frames.csv"), odometry_(folder / "odometry.tum") {}

void FrameLog::add(const FrameResult& frame) {
  poses_.push_back({frame.stamp, frame.navigation.pose});
  milliseconds_.push_back(frame.milliseconds);
  const bool lost = frame.status == Status::kLost;
  if (frame.status == Status::kDegraded) ++degraded_;
  if (lost) ++lost_;
  if (lost && !losing_ && losses_.size() < kLossesTold) {
    losses_.push_back(fmt::format("Tracking was lost {:.1f} s in ({}).", to_seconds(frame.stamp - poses_.front().stamp),
                                  frame.doubt));
  }
  losing_ = lost;

  held_.push_back(frame);
  if (within_map_ || frame.placed || held_.size() == kRowsHeld) write_rows();
  pieces_.add(frame);
  if (std::exchange(segment_, frame.segment) != frame.segment) odometry_.write(kBreak);
  odometry_.write(tum_line(poses_.back()));
}

void FrameLog::write_rows() {
  if (held_.empty()) return;
  if (!within_map_) {
    within_map_ = held_.back().placed.has_value();
    table_.write(csv_header(held_.front(), *within_map_));
  }
  for (const FrameResult& frame : std::exchange(held_, {})) {
    table_.write(csv_row(frame, *within_map_ ? placing_cells(frame.T_map_odom, frame.placed.value_or(false)) : ""));
  }
}

void FrameLog::close(const Correction& correction) {
  for (auto& [stamp, pose] : poses_) pose = correction.apply(stamp, pose);
  pieces_.tie(correction);
  replace_file(folder_ / "trajectory.tum", [this](const std::filesystem::path& part) {
    OutputFile file(part);
    for (std::size_t i = 0; i < poses_.size(); ++i) {
      if (i > 0 && pieces_.at(poses_[i].stamp) != pieces_.at(poses_[i - 1].stamp)) file.write(kBreak);
      file.write(tum_line(poses_[i]));
    }
    file.close();
  });
  write_rows();
  table_.close();
  odometry_.close();
}

void FrameLog::summarise(Summary& summary) const {
  summary.frames = poses_.size();
  summary.degraded_frames = degraded_;
  summary.lost_frames = lost_;
  summary.notes.insert(summary.notes.end(), losses_.begin(), losses_.end());
  if (segment_ > 0) {
    summary.notes.push_back(
        pieces_.count() == 1
            ? "After each loss the rig was found again, so trajectory.tum is in one frame."
            : fmt::format("trajectory.tum is in {} pieces that nothing ties together; `# break` marks where.",
                          pieces_.count()));
  }
  if (poses_.empty()) return;
  summary.data_s = to_seconds(poses_.back().stamp - poses_.front().stamp);
  for (std::size_t i = 1; i < poses_.size(); ++i) summary.path_m += (poses_[i].pose.p - poses_[i - 1].pose.p).norm();
  std::vector<double> sorted = milliseconds_;
  std::ranges::sort(sorted);
  summary.estimator_ms_p99 = sorted[(99 * sorted.size() + 99) / 100 - 1];  // The nearest rank.
}

}  // namespace plait::run
