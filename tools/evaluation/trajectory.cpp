#include "tools/evaluation/trajectory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "plait/error.hpp"
#include "tools/evaluation/columns.hpp"

namespace plait::evaluation {
namespace {

constexpr Stamp kUntimedStep = 100'000'000;

/// Nanoseconds in one unit of the time column. Unix times in s, ms, µs and ns lie a thousand times apart.
double time_unit(const NumberTable& table, const Columns& columns) {
  if (!columns.time) return 1;
  const double last = table.row(table.rows() - 1)[*columns.time];
  if (last > 1e17 || (columns.time_in_nanoseconds && last == std::floor(last))) return 1;
  if (last > 1e14) return 1e3;
  return last > 1e11 ? 1e6 : 1e9;
}

/// Reads the rows of a table as poses.
class PoseReader {
 public:
  PoseReader(const NumberTable& table, const Columns& columns, std::string file)
      : table_(&table), columns_(&columns), file_(std::move(file)), unit_(time_unit(table, columns)) {}

  StampedPose read(std::size_t row) {
    row_ = row;
    const auto& p = columns_->position;
    return {stamp(), {rotation(), Vec3(cell(p[0]), cell(p[1]), cell(p[2]))}};
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: read as {}, {}", file_, table_->lines[row_], columns_->format, cause));
  }

  double cell(std::size_t column) const {
    const double value = table_->row(row_)[column];
    if (!std::isfinite(value))
      fail(fmt::format("column {} is not a finite number. Mend or remove the line.", column + 1));
    return value;
  }

  Stamp stamp() const {
    if (!columns_->time) return static_cast<Stamp>(row_) * kUntimedStep;
    const double time = cell(*columns_->time);
    const double extra = columns_->nanoseconds ? cell(*columns_->nanoseconds) : 0;
    if (std::abs(time * unit_) + std::abs(extra) > 4e18) fail("the time is out of range. Give seconds.");
    const double units = std::floor(time);
    return static_cast<Stamp>(units) * static_cast<Stamp>(unit_) + std::llround((time - units) * unit_ + extra);
  }

  Mat3 rotation() const {
    constexpr std::string_view kAdvice = "Name the columns in a header, as in `time x y z qx qy qz qw`.";
    if (const auto& q = columns_->quaternion) {
      const Eigen::Quaterniond turn(cell((*q)[3]), cell((*q)[0]), cell((*q)[1]), cell((*q)[2]));
      if (turn.norm() == 0) return Mat3::Identity();
      if (std::abs(turn.norm() - 1) > 0.05)
        fail(fmt::format("the quaternion has length {:.3g}. {}", turn.norm(), kAdvice));
      return turn.normalized().toRotationMatrix();
    }
    if (!columns_->matrix) return Mat3::Identity();
    Mat3 R;
    for (int i = 0; i < 9; ++i) R(i / 3, i % 3) = cell(*columns_->matrix + static_cast<std::size_t>(i + i / 3));
    if (!R.isUnitary(0.05) || R.determinant() < 0) fail(fmt::format("the matrix is not a rotation. {}", kAdvice));
    return Eigen::Quaterniond(R).normalized().toRotationMatrix();
  }

  const NumberTable* table_;
  const Columns* columns_;
  std::string file_;
  double unit_;
  std::size_t row_ = 0;
};

/// A spreadsheet keeps 1403715524907143168 as 1.40372E+18, which would silently match the wrong poses.
void check_times_differ(const Trajectory& trajectory) {
  const auto& poses = trajectory.poses;
  std::size_t repeats = 0;
  for (std::size_t i = 1; i < poses.size(); ++i) repeats += poses[i].stamp == poses[i - 1].stamp ? 1 : 0;
  if (2 * repeats <= poses.size()) return;
  throw InputError(
      fmt::format("{}: {} of {} times repeat an earlier one, so they seem to have been rounded. Save the "
                  "file again with all their digits.",
                  trajectory.name, repeats, poses.size()));
}

}  // namespace

Trajectory read_trajectory(const std::filesystem::path& file) {
  const NumberTable table = read_number_table(file);
  const auto columns = find_columns(table);
  if (!columns) {
    throw InputError(
        fmt::format("{}:{}: these {} columns fit no known format. Name them in a header, as in "
                    "`time x y z qx qy qz qw`.",
                    file.string(), table.lines.front(), table.columns));
  }
  Trajectory result{{}, file.string(), columns->format, columns->time.has_value()};
  if (const auto& q = columns->quaternion) result.w_first = q->back() < q->front();
  PoseReader reader(table, *columns, result.name);
  result.poses.reserve(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) result.poses.push_back(reader.read(row));
  for (const std::size_t row : table.breaks) {
    if (row < table.rows()) result.breaks.push_back(result.poses[row].stamp);
  }
  if (!std::ranges::is_sorted(result.poses, {}, &StampedPose::stamp)) {
    std::ranges::stable_sort(result.poses, {}, &StampedPose::stamp);
  }
  std::ranges::sort(result.breaks);
  result.has_orientation = std::ranges::any_of(result.poses, [](const auto& p) { return !p.pose.R.isIdentity(1e-12); });
  check_times_differ(result);
  return result;
}

Trajectory between(Trajectory trajectory, Stamp from, Stamp to) {
  std::erase_if(trajectory.poses, [=](const StampedPose& pose) { return pose.stamp < from || pose.stamp > to; });
  return trajectory;
}

double usual_step(const Trajectory& trajectory, double share) {
  const auto& poses = trajectory.poses;
  std::vector<Stamp> steps;
  for (std::size_t i = 1; i < poses.size(); ++i) steps.push_back(poses[i].stamp - poses[i - 1].stamp);
  if (steps.empty()) return 0;
  const auto usual = steps.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(steps.size() - 1));
  std::ranges::nth_element(steps, usual);
  return to_seconds(*usual);
}

double end_to_start(const Trajectory& trajectory) {
  const auto& poses = trajectory.poses;
  return poses.empty() ? 0 : (poses.back().pose.p - poses.front().pose.p).norm();
}

}  // namespace plait::evaluation
