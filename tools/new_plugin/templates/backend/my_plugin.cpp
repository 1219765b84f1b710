#include <plait/backend.hpp>
#include <plait/output.hpp>
#include <plait/plugin.hpp>

namespace {

using namespace plait;

/// Writes a pose every so many metres to waypoints.tum. A backend that corrects poses also overrides correction().
class Waypoints final : public Backend {
 public:
  void declare(Declaration& declaration) override {
    declaration.parameter("spacing", spacing_, "The distance between waypoints.").in("m").between(0.01, 1000);
  }

  void start(Setup& setup) override { file_.emplace(setup.output_folder() / "waypoints.tum"); }

  /// This runs on the frame loop, so it only picks and copies. The job runs on another thread, and may be slow.
  Job collect(const Estimate& posterior) override {
    const StampedPose here{posterior.frame().end, posterior.navigation().pose};
    if (last_ && (here.pose.p - *last_).norm() < spacing_) return {};
    last_ = here.pose.p;
    return [this, here] { file_->write(tum_line(here)); };
  }

  void finish(const State& /*last*/) override { file_->close(); }

 private:
  double spacing_ = 1;
  std::optional<Vec3> last_;        ///< Only collect() uses it.
  std::optional<OutputFile> file_;  ///< During the run, only the jobs use it.
};

}  // namespace

PLAIT_PLUGIN(Waypoints, "my_plugin", "Writes a pose every so many metres.")
