#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "plait/pipeline.hpp"

namespace plait::run {

/// One run of one pipeline on one recording: the options of `plait run`.
struct Request {
  std::filesystem::path recording;
  std::string rig;  ///< A shipped rig's name or a file. Empty takes the rig that the recording describes.
  std::string pipeline = "default";
  std::vector<std::string> overlays;  ///< `--with`; `--map` is the overlay "map".
  std::vector<std::string> settings;  ///< `--set`, applied after the overlays.
  int threads = 0;                    ///< 0 for every core.
  double start = 0;                   ///< Seconds.
  std::optional<double> duration;
  double dropout = 0;  ///< The share of LiDAR points to drop at random.
  int seed = 0;        ///< Of the dropout.
  std::filesystem::path out;
  bool force = false;
  bool skip_rig_check = false;
  std::string label;                    ///< The progress bar's. With none, or with no terminal, there is no bar.
  std::filesystem::path progress_file;  ///< If named, it holds the share that is done.
};

/// The main figures of summary.json. Processor time and peak memory are the whole process's, so runs that are to be
/// compared by them each need a process: see to_arguments().
struct Summary {
  std::size_t frames = 0;
  std::size_t degraded_frames = 0;
  std::size_t lost_frames = 0;
  std::size_t scans = 0;
  std::size_t loops = 0;
  int threads = 0;
  double data_s = 0;  ///< From the first frame to the last.
  double path_m = 0;
  double estimator_ms_mean = 0;
  double estimator_ms_p99 = 0;
  double preparation_ms_mean = 0;  ///< The source's part of estimator_ms_mean.
  double wall_s = 0;
  double cpu_s = 0;
  double peak_rss_mb = 0;
  bool interrupted = false;
  bool doubted = false;  ///< By a backend, which says why among the notes.
  std::map<std::string, double> time_offsets_s;
  std::vector<std::string> held_offsets;  ///< The sensors among those whose offset never moved.
  std::vector<std::string> notes;
  std::map<std::string, std::size_t> faults;
  std::filesystem::path folder;  ///< Where the files are. An interrupted run does not replace an earlier one.
};

/// The request's pipeline, with its overlays and settings.
Pipeline load_pipeline(const Request& request);

/// Writes `report.html` into a run's folder, from the other files there.
using WriteReport = std::function<void(const std::filesystem::path& folder)>;

/// Runs the request and fills its folder. Ctrl-C ends it early, with valid files. Bad input is an InputError. If
/// anything fails on the way, what was estimated until then is saved before the exception leaves.
Summary execute(const Request& request, const WriteReport& write_report = {});

/// Whether some of the way has no trustworthy pose: frames were lost, or the IMU ended before the scans.
bool lost_track(const Summary& summary);

/// A few lines for the terminal.
std::string describe(const Summary& summary);

/// The arguments after `plait` that run the same request in a process of its own.
std::vector<std::string> to_arguments(const Request& request);

}  // namespace plait::run
