#include "plugins/backends/adjustment/placement.hpp"

#include <algorithm>

#include "plait/support/cells/cell_table.hpp"

namespace plait::adjustment {
namespace {

double seconds_of(const Problem& problem, const Sweep& sweep) {
  return std::max(to_seconds(problem.nodes[sweep.to].stamp - problem.nodes[sweep.from].stamp), 1e-9);
}

Viewpoint viewpoint_of(const Problem& problem, const Sweep& sweep, const std::vector<Pose>& path) {
  const Pose& mounting = problem.lidars[sweep.lidar].T_body_lidar;
  const Pose& middle = path[path.size() / 2];
  const double half = std::max((sweep.last - sweep.first) / 2, 1e-9);
  const std::array<Vec6, 2> rates{boxminus(middle, path.front()) / half, boxminus(path.back(), middle) / half};
  Viewpoint view;
  view.R_lidar_map = middle.R.transpose().cast<float>();
  for (std::size_t end = 0; end < 2; ++end) {
    const Pose& body = problem.nodes[end == 0 ? sweep.from : sweep.to].pose;
    view.body[end] = body.p;
    view.lidar[end] = body * mounting.p;
    // The rates are those of the sweep's halves, and so lie a quarter of it from its ends.
    view.by_calibration[end] << both_rotated(body.R), 0.5 * rates[1 - end] - 1.5 * rates[end];
    view.by_calibration[end] = lever_jacobian(body.p - view.lidar[end]).lazyProduct(view.by_calibration[end]).eval();
  }
  return view;
}

/// Calls `take(return, position, ray, phase)` for each return of a sweep.
template <class Take>
void place(const Problem& problem, const Sweep& sweep, const std::vector<Pose>& path, const Take& take) {
  const double offset = problem.lidars[sweep.lidar].time_offset + sweep.late;
  const double per_second = 1 / seconds_of(problem, sweep);
  const double last_step = static_cast<double>(path.size()) - 2;
  const double steps_per_second = sweep.last > sweep.first ? (last_step + 1) / (sweep.last - sweep.first) : 0;
  for (const Return& one : sweep.returns) {
    const double time = one.time - offset;
    const double steps = (time - sweep.first) * steps_per_second;
    const auto step = static_cast<std::size_t>(std::clamp(steps, 0.0, last_step));
    const Vec3 local = one.position.cast<double>();
    const Vec3 ray = path[step].R * local;
    const Vec3 before = ray + path[step].p;
    take(one, before + (steps - static_cast<double>(step)) * (path[step + 1] * local - before), ray,
         std::clamp(1 + time * per_second, 0.0, 1.0));
  }
}

}  // namespace

std::vector<Pose> lidar_path(const Problem& problem, const Sweep& sweep) {
  const Pose& mounting = problem.lidars[sweep.lidar].T_body_lidar;
  const Pose& by_later = problem.nodes[sweep.to].pose;
  if (sweep.path.empty()) return std::vector(3, by_later * mounting);
  const Pose by_earlier = problem.nodes[sweep.from].pose * sweep.T_to_from.inverse();
  const double step = (sweep.last - sweep.first) / static_cast<double>(sweep.path.size() - 1);
  std::vector<Pose> path;
  path.reserve(sweep.path.size());
  for (const Pose& T_to_body : sweep.path) {
    const double phase = 1 + (sweep.first + step * static_cast<double>(path.size())) / seconds_of(problem, sweep);
    path.push_back(interpolate(by_earlier * T_to_body, by_later * T_to_body, std::clamp(phase, 0.0, 1.0)) * mounting);
  }
  return path;
}

std::vector<Vec3> returns_in_map(const Problem& problem, Sweep sweep) {
  for (Return& one : sweep.returns) one.position = problem.lidars[sweep.lidar].beams.corrected(one.position);
  std::vector<Vec3> positions;
  positions.reserve(sweep.returns.size());
  place(problem, sweep, lidar_path(problem, sweep),
        [&](const Return& /*one*/, const Vec3& position, const Vec3& /*ray*/, double /*phase*/) {
          positions.push_back(position);
        });
  return positions;
}

Placement::Placement(const Problem& problem, double edge, const Vec3& corner) {
  std::size_t total = 0;
  for (const Sweep& sweep : problem.sweeps) total += sweep.returns.size();
  std::vector<std::pair<std::uint32_t, Placed>> unsorted;
  unsorted.reserve(total);
  CellIndex index;
  for (const Sweep& sweep : problem.sweeps) {
    const std::vector<Pose> path = lidar_path(problem, sweep);
    const Beams& beams = problem.lidars[sweep.lidar].beams;
    place(problem, sweep, path, [&](const Return& one, const Vec3& position, const Vec3& ray, double phase) {
      const Vec3 spot = position - one.noise / ray.norm() * ray;
      const Eigen::Vector3i cell = cell_of((spot - corner) / edge);
      const std::size_t number = index.insert(cell);
      if (number == cells.size()) cells.push_back({corner + edge * (cell.cast<double>() + Vec3::Constant(0.5))});
      ++cells[number].end;
      const Vec3& centre = cells[number].centre;
      unsorted.emplace_back(
          number,
          Placed{(position - centre).cast<float>(), (spot - centre).cast<float>(), static_cast<float>(phase),
                 static_cast<std::uint32_t>(viewpoints.size()), static_cast<std::uint32_t>(&one - sweep.returns.data()),
                 static_cast<std::uint32_t>(sweep.lidar * Beams::kGroups + beams.group_of(one.position))});
    });
    viewpoints.push_back(viewpoint_of(problem, sweep, path));
  }

  std::size_t begin = 0;
  for (Cell& cell : cells) {
    cell.begin = begin;
    begin += std::exchange(cell.end, begin);
  }
  points.resize(total);
  for (const auto& [number, point] : unsorted) points[cells[number].end++] = point;
}

}  // namespace plait::adjustment
