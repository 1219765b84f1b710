#pragma once

#include <chrono>

#include "plait/odometry.hpp"
#include "tools/run/draft.hpp"
#include "tools/run/first_failure.hpp"
#include "tools/run/frame_log.hpp"

/// What every run does about its folder, whether its messages come from a recording or from a robot.
namespace plait::run {

/// Throws InputError if one of the request's numbers is out of range.
void check_numbers(const Request& request);

/// A rig that messages described, by way of its file: so it is checked like any other, and rig.yaml gives the same run.
Rig as_from_file(const Rig& rig, const std::string& origin);

/// What a run is made from.
struct Basis {
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  Rig rig;
  Outline outline;

  /// The files from which the run can be made again.
  std::map<std::filesystem::path, std::string> resolved_files() const;
};

/// Throws InputError if the run would lose one of its own inputs, or a file of the user's.
void protect_files(const Request& request, const Basis& basis, const Folder& folder);

/// A run's files, from the first frame until they are in its folder. Its methods are called in this order.
class Results {
 public:
  /// All three outlive it.
  Results(const Request& request, const Basis& basis, const Folder& folder);

  /// Where the nodes write.
  const std::filesystem::path& path() const { return draft_.path(); }
  /// Once the nodes have started.
  void begin() const;
  void add(const FrameResult& frame) { log_.add(frame); }
  bool empty() const { return log_.empty(); }

  /// Writes the trajectory and the refined rig.
  void close(const Outcome& outcome, FirstFailure& failure);
  /// `preparation_seconds` is what the messages took in Preparation on their way to the estimator.
  Summary summarise(const Outcome& outcome, const std::vector<std::string>& notes_on_input,
                    double preparation_seconds) const;
  /// `source_plugin` is empty for a live run.
  void write_summary(const Summary& summary, const Outcome& outcome, const std::string& source_plugin,
                     FirstFailure& failure) const;
  /// Moves the files into the folder, and says in `summary` where they are. Then it throws any failure.
  void hand_over(Summary& summary, FirstFailure& failure);

 private:
  const Request* request_;
  const Basis* basis_;
  const Folder* folder_;
  Draft draft_;
  FrameLog log_;
};

}  // namespace plait::run
