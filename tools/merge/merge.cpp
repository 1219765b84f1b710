#include "tools/merge/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "plait/error.hpp"
#include "plait/parallel.hpp"
#include "plugins/backends/atlas_format/file.hpp"
#include "plugins/backends/placing/surveyor.hpp"
#include "tools/merge/changes.hpp"
#include "tools/merge/joining.hpp"
#include "tools/run/draft.hpp"

namespace plait::merge {
namespace {

namespace fs = std::filesystem;
using atlas::Visit;

/// All visits, and the number of the atlas that each came from.
struct Visits {
  std::vector<Visit> all;
  std::vector<std::size_t> owners;
};

std::vector<Visit> read_visits(const std::string& file) {
  std::vector<Visit> visits = atlas::Reader(file).visits();
  const auto is_blind = [](const Visit& visit) { return visit.views.empty(); };
  if (visits.empty() || std::ranges::any_of(visits, is_blind)) {
    throw InputError(fmt::format("the atlas {} holds no scans, so nothing can place it; leave it out", file));
  }
  return visits;
}

/// Places one visit after another among those before. One that overlaps only a later one waits for that.
Visits join(const std::vector<std::string>& files) {
  struct Waiting {
    Visit visit;
    std::size_t owner = 0;
    bool looked_alike = false;
  };
  Visits joined{read_visits(files.front()), {}};
  joined.owners.resize(joined.all.size());
  std::vector<Waiting> waiting;
  for (std::size_t i = 1; i < files.size(); ++i) {
    for (Visit& visit : read_visits(files[i])) waiting.push_back({std::move(visit), i});
  }
  while (!waiting.empty()) {
    placing::Map map(placing::survey(joined.all));
    std::vector<Waiting> left;
    for (Waiting& next : waiting) {
      const placing::Placement::Verdict verdict = place(next.visit, map);
      next.looked_alike = verdict == placing::Placement::Verdict::kLookAlike;
      if (verdict != placing::Placement::Verdict::kUnique) {
        left.push_back(std::move(next));
        continue;
      }
      joined.all.push_back(std::move(next.visit));
      joined.owners.push_back(next.owner);
    }
    const bool stuck = left.size() == waiting.size();
    waiting = std::move(left);
    if (stuck) break;
  }
  if (waiting.empty()) return joined;

  std::vector<std::string> faults;
  for (const Waiting& stray : waiting) {
    const std::string fault = fmt::format("{} {} {}{}", files[stray.owner],
                                          stray.looked_alike ? "fits no one place alone in" : "does not overlap",
                                          files.front(), files.size() > 2 ? " and what joins it" : "");
    if (std::ranges::count(faults, fault) == 0) faults.push_back(fault);
  }
  throw InputError(fmt::format("{}; leave it out, or add a visit that passes through distinctive places of both",
                               fmt::join(faults, "\n")));
}

void write_trajectories(const Visits& visits, std::size_t atlases, const fs::path& folder) {
  for (std::size_t owner = 0; owner < atlases; ++owner) {
    std::vector<StampedPose> trajectory;
    for (std::size_t i = 0; i < visits.all.size(); ++i) {
      if (visits.owners[i] == owner) std::ranges::copy(visits.all[i].trajectory, std::back_inserter(trajectory));
    }
    std::ranges::stable_sort(trajectory, {}, &StampedPose::stamp);
    write_tum(folder / fmt::format("trajectory-{}.tum", owner + 1), trajectory);
  }
}

std::size_t count_points(const std::vector<Visit>& visits) {
  std::size_t count = 0;
  for (const Visit& visit : visits) {
    for (const atlas::View& view : visit.views) count += view.points.size();
  }
  return count;
}

/// In doubles, since a visit within a survey's cloud may be far from the origin.
void write_ply(const std::vector<Visit>& visits, const fs::path& path) {
  OutputFile file(path);
  file.write(
      fmt::format("ply\nformat binary_little_endian 1.0\ncomment Plait map\nelement vertex {}\n"
                  "property double x\nproperty double y\nproperty double z\nend_header\n",
                  count_points(visits)));
  for (const Visit& visit : visits) {
    for (const atlas::View& view : visit.views) {
      for (const Eigen::Vector3f& point : view.points.unpack()) {
        const Vec3 placed = view.T_map_view * point.cast<double>();
        file.write({reinterpret_cast<const char*>(placed.data()), sizeof(placed)});
      }
    }
  }
  file.close();
}

}  // namespace

Summary execute(const Request& request) {
  if (request.atlases.size() < 2) throw InputError("name two atlases or more");
  if (request.threads < 0 || request.threads > 1024) throw InputError("--threads must be from 1 to 1024");
  const ThreadLimit limit(request.threads > 0 ? request.threads : thread_limit());
  const run::Folder folder(request.out, request.force);
  folder.refuse_to_lose({request.atlases.begin(), request.atlases.end()});
  run::Draft draft(folder);
  folder.refuse_to_overwrite({"atlas", "map.ply"});

  Visits visits = join(request.atlases);
  adjust(visits.all);
  const std::vector<Visit> lasting = without_changes(visits.all);

  // The views stay whole, so that a later visit can still confirm what only one has seen so far.
  atlas::Writer writer(draft.path() / "atlas");
  for (const Visit& visit : visits.all) writer.add(visit);
  placing::survey(lasting, [&](const atlas::Key& key, const atlas::Tile& tile) { writer.add(key, tile); });
  writer.close();
  write_trajectories(visits, request.atlases.size(), draft.path());
  write_ply(lasting, draft.path() / "map.ply");
  draft.publish();
  return {visits.all.size(), count_points(lasting), count_points(visits.all) - count_points(lasting)};
}

}  // namespace plait::merge
