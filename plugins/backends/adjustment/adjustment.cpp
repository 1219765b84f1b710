#include "plugins/backends/adjustment/adjustment.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <utility>

#include "plugins/backends/adjustment/outline.hpp"
#include "plugins/backends/adjustment/terms.hpp"
#include "tune.hpp"

namespace plait::adjustment {
namespace {

/// Conjugate gradients. The chain's solver finds the quick changes, and the outline the slow ones.
VecX step_of(const Chain& chain, const Surfaces& surfaces, const Outline& outline) {
  Chain held = chain;
  surfaces.add_to(held);
  const ChainSolver solver(std::move(held));
  VecX force = chain.descent() + surfaces.descent();
  VecX step = VecX::Zero(force.size());
  VecX direction = step;
  double last = 1;
  double first = 0;
  int iteration = 0;
  for (; iteration < TUNE("CG", 40); ++iteration) {
    const VecX guess = solver.solve(force) + outline.solve(force);
    const double left = guess.dot(force);  // About the χ² that can still be gained.
    if (iteration == 0) first = left;
    if (!(left > TUNE("TOL", 0.5))) break;
    direction = guess + left / std::exchange(last, left) * direction;
    const VecX response = chain.times(direction) + surfaces.times(direction);
    const double stiffness = direction.dot(response);
    if (!(stiffness > 0)) break;
    step += left / stiffness * direction;
    force -= left / stiffness * response;
  }
  if (TUNE("LOG", 0) > 1) std::fprintf(stderr, "   cg %d from %.0f to %.1f t %.2f\n", iteration, first, last, std::clock() * 1e-6);
  return step;
}

/// Drops the returns that have no direction, thins the rest evenly, and spreads each LiDAR's bands over its view.
void prepare(Problem& problem, std::size_t max_points) {
  std::size_t total = 0;
  for (const Sweep& sweep : problem.sweeps) total += sweep.returns.size();
  const double share = static_cast<double>(max_points) / static_cast<double>(std::max(total, max_points));
  std::vector<Eigen::AlignedBox1f> views(problem.lidars.size());
  std::uint32_t draw = 0;
  for (Sweep& sweep : problem.sweeps) {
    std::erase_if(sweep.returns, [&](const Return& one) {
      draw += 2654435769U;
      return !std::isnormal(one.position.squaredNorm()) || std::ldexp(draw, -32) >= share;
    });
    sweep.returns.shrink_to_fit();
    for (const Return& one : sweep.returns) views[sweep.lidar].extend(one.position.normalized().tail<1>());
  }
  for (std::size_t i = 0; i < views.size(); ++i) {
    if (views[i].isEmpty()) continue;
    problem.lidars[i].beams.lowest = views[i].min()[0];
    problem.lidars[i].beams.highest = views[i].max()[0] + 1e-4F;
  }
}

/// Takes out of a step the rigid motion that it gives the first node. Nothing measures that.
void keep_first_node(const Problem& problem, VecX& step) {
  const Vec6 motion = step.head<6>();
  const Vec3 turn = motion.head<3>();
  for (std::size_t i = 0; i < problem.nodes.size(); ++i) {
    const Node& node = problem.nodes[i];
    step.segment<6>(Unknowns::node(i)) -= lever_jacobian(node.pose.p - problem.nodes.front().pose.p) * motion;
    step.segment<3>(Unknowns::node(i) + 6) -= turn.cross(node.velocity);
  }
  step.segment<3>(Unknowns(problem).constants + Unknowns::kGravityAt) -= turn.cross(problem.gravity);
}

}  // namespace

Problem calibration_of(const Problem& problem) {
  return {{}, problem.lidars, problem.gravity, problem.imu_scale, problem.imu_scale_sigma, {}, {}, {}};
}

Thickness solve(Problem& problem, const Options& options) {
  if (problem.nodes.empty()) return {};
  prepare(problem, options.max_points);
  Problem start = calibration_of(problem);
  start.nodes = problem.nodes;
  const bool floating = std::ranges::all_of(problem.nodes, [](const Node& node) { return node.hold == kFree; });
  Thickness thickness;
  std::optional<Outline> outline;
  float noise = 1;
  for (int round = 0; round < options.rounds; ++round) {
    // A cell's wall that runs within a surface hides its thickness, so each round has its own grid.
    const Vec3 corner = options.largest_cell * (round + 1) * Vec3(0.8192, 0.6710, 0.5497);
    const Surfaces surfaces(problem, options, corner, noise);
    noise = surfaces.noise();
    thickness.after = surfaces.thickness();
    if (round == 0) thickness.before = thickness.after;
    const Chain chain = chain_of(problem, start, round > 0);
    if (round < 2) outline.emplace(problem, chain, surfaces);
    VecX step = step_of(chain, surfaces, *outline);
    if (TUNE("LOG", 0) > 1) std::fprintf(stderr, "   cg gauge %.4f %.4f\n", step.head<3>().norm(), step.segment<3>(3).norm());
    if (!step.allFinite()) break;
    if (floating) keep_first_node(problem, step);
    move(problem, step);
  }
  if (TUNE("LOG", 0)) {
    const Lidar& l = problem.lidars[0];
    const Vec6 d = boxminus(l.T_body_lidar, start.lidars[0].T_body_lidar) * 1e3;
    std::fprintf(stderr, "mount %.2f %.2f %.2f mrad %.1f %.1f %.1f mm offset %.2f -> %.2f; beams", d[0], d[1], d[2], d[3], d[4], d[5], start.lidars[0].time_offset * 1e3, l.time_offset * 1e3);
    for (int i : {0, 1, 4, 5, 6, 7}) std::fprintf(stderr, " %.2f", l.beams.values[i] * 1e3);
    std::fprintf(stderr, "\n");
  }
  return thickness;
}

std::vector<Pose> adjust(std::vector<Keyframe> keyframes, std::vector<Link> links, const Options& options) {
  for (const Link& link : links) {
    if (std::max(link.from, link.to) >= keyframes.size()) throw std::out_of_range("a link names no keyframe");
  }
  Problem problem;
  problem.lidars.emplace_back();
  problem.links = std::move(links);
  for (Keyframe& keyframe : keyframes) {
    Sweep sweep{problem.nodes.size(), problem.nodes.size(), 0, {}};
    for (const Eigen::Vector3f& point : std::exchange(keyframe.points, {})) sweep.returns.push_back({point});
    problem.sweeps.push_back(std::move(sweep));
    problem.nodes.push_back({keyframe.pose, keyframe.hold});
  }
  solve(problem, options);
  std::vector<Pose> poses;
  poses.reserve(problem.nodes.size());
  for (const Node& node : problem.nodes) poses.push_back(node.pose);
  return poses;
}

}  // namespace plait::adjustment
