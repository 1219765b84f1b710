#pragma once

#include <cmath>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace plait::trials {

enum class Fate {
  kOk,
  kLost,  ///< It finished, but lost track or covers too little of the truth. Its figures are there.
  kCrashed,
  kTimeOut,
  kOutOfMemory,
  kRefused,   ///< Plait named a fault in the input.
  kUnscored,  ///< The trajectory is missing, cannot be read, or does not meet the truth.
  kPending,   ///< It has not run to its end.
};

/// As in `time-out`. These words are stored.
std::string_view name_of(Fate fate);
Fate fate_named(std::string_view name);

inline constexpr const char* kError = "ate_rmse_m";
inline constexpr const char* kScore = "score";
inline constexpr const char* kEndToStart = "end_to_start_m";
inline constexpr const char* kFrameTime = "estimator_ms_mean";
inline constexpr const char* kSlowFrameTime = "estimator_ms_p99";
inline constexpr const char* kWallTime = "wall_s";
inline constexpr const char* kMemory = "peak_rss_mb";
inline constexpr const char* kLostFrames = "lost_frames";

/// What one run came to.
struct Result {
  Fate fate = Fate::kPending;
  std::string detail = {};  ///< Why it is not ok.
  std::map<std::string, double> figures = {};

  bool finished() const { return fate == Fate::kOk || fate == Fate::kLost; }
  /// NaN if there is no such figure, or the run did not finish.
  double operator[](const std::string& figure) const {
    return finished() && figures.contains(figure) ? figures.at(figure) : NAN;
  }
};

struct Row {
  std::string recording;
  std::string system;
  int repeat = 0;
  Result result = {};
};

/// A line for each row. A spreadsheet takes none of its text for a formula.
std::string to_csv(const std::vector<Row>& rows);

/// A name that is safe as one part of a path.
std::string folder_name(std::string_view name);

}  // namespace plait::trials
