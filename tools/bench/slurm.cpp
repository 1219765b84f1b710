#include <fmt/core.h>

#include <numeric>
#include <thread>

#include "plait/error.hpp"
#include "plait/output.hpp"
#include "tools/bench/executors.hpp"
#include "tools/bench/hashes.hpp"
#include "tools/evaluation/read_file.hpp"
#include "tools/run/interrupt.hpp"

namespace plait::bench {
namespace {

/// Paths reach the task as arguments, so the shell never reads them as code.
constexpr std::string_view kTaskScript = "#!/bin/sh\nfirst=$1\nshift\nexec \"$@\" $((first + SLURM_ARRAY_TASK_ID))\n";
constexpr std::size_t kLargestArray = 1000;  // Slurm's default MaxArraySize allows no more.

/// One benchmark folder's jobs, which share a name.
class Cluster {
 public:
  explicit Cluster(const Slurm& slurm) : slurm_(&slurm), name_("plait-" + hash_of_text(slurm.folder.string())) {}

  void submit(const std::vector<Job>& jobs) const {
    write_file(slurm_->folder / "task.sh", kTaskScript);
    replace_file(slurm_->folder / "queue.json", to_json(jobs));
    for (std::size_t first = 0; first < jobs.size() && !run::Interrupt::requested(); first += kLargestArray) {
      const Reply reply = call(submission(jobs.front(), first, std::min(kLargestArray, jobs.size() - first)));
      if (reply.ok) continue;
      cancel();
      throw InputError("Slurm did not take the runs: " + reply.text);
    }
  }

  void cancel() const { call({"scancel", "--me", "--name=" + name_}); }

  /// A controller that does not answer may still have jobs.
  bool busy() const {
    const Reply reply = call({"squeue", "--me", "--noheader", "--format=%i", "--name=" + name_});
    return !reply.ok || !reply.text.empty();
  }

 private:
  struct Reply {
    bool ok = false;
    std::string text;
  };

  Reply call(const std::vector<std::string>& command) const {
    const std::filesystem::path log = slurm_->folder / (command.front() + ".log");
    const trials::Ending ending =
        trials::run_to_end({.command = command, .log = log, .seconds = 120, .interruptible = false});
    if (ending.kind == trials::Ending::kNotStarted) {
      throw InputError(
          fmt::format("cannot start {}; --executor slurm needs Slurm's commands on PATH", command.front()));
    }
    return {ending.kind == trials::Ending::kExited && ending.code == 0, evaluation::read_file(log)};
  }

  /// Slurm's limits lie a little beyond the run's own, so that the task can still record which one was met.
  std::vector<std::string> submission(const Job& job, std::size_t first, std::size_t count) const {
    const trials::Process& process = job.trial.process;
    const std::string folder = slurm_->folder.string();
    std::string pattern;
    for (const char c : folder) pattern.append(c == '%' ? 2 : 1, c);
    std::vector<std::string> command = {"sbatch",
                                        "--job-name=" + name_,
                                        fmt::format("--array=0-{}", count - 1),
                                        "--chdir=" + folder,
                                        "--output=" + pattern + "/%A_%a.log",
                                        "--ntasks=1",
                                        fmt::format("--cpus-per-task={}", std::max(slurm_->threads, 1)),
                                        fmt::format("--time={:.0f}", process.seconds / 60 + 3),
                                        fmt::format("--mem={:.0f}M", 1.1 * process.memory_mb + 256)};
    if (job.alone) command.emplace_back("--exclusive");
    command.insert(command.end(), slurm_->options.begin(), slurm_->options.end());
    command.insert(command.end(), {folder + "/task.sh", std::to_string(first), slurm_->program.string(), "bench",
                                   folder + "/queue.json", "--out", folder, "--task"});
    return command;
  }

  const Slurm* slurm_;
  std::string name_;
};

}  // namespace

void run_on_slurm(const std::vector<Job>& jobs, const Slurm& slurm, const Ended& ended) {
  constexpr int kLooksPerQuery = 10;
  std::filesystem::create_directories(slurm.folder);
  const Cluster cluster(slurm);
  cluster.cancel();  // What a killed benchmark left in the queue.
  cluster.submit(jobs);

  std::vector<std::size_t> waiting(jobs.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  bool busy = true;
  for (int look = 1; busy && !waiting.empty() && !run::Interrupt::requested(); ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
    if (look % kLooksPerQuery == 0) busy = cluster.busy();
    std::erase_if(waiting, [&](std::size_t i) {
      const bool done = !busy || std::filesystem::exists(jobs[i].record_file());
      if (done) ended(i);
      return done;
    });
  }
  if (!waiting.empty()) cluster.cancel();
}

}  // namespace plait::bench
