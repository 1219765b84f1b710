#include <fmt/format.h>

#include "config/rig_keys.hpp"
#include "plait/rig_file.hpp"

namespace plait {
namespace {

/// How far from a rotation two decimals can leave a matrix or a quaternion.
constexpr double kRoundingTolerance = 0.02;

/// The numbers of a list, or of a list of rows that each have `columns`.
std::vector<double> read_flat(const Yaml& value, std::size_t columns) {
  if (value.items().empty() || !value.items().front().is_list()) return value.numbers();
  std::vector<double> flat;
  for (const Yaml& row : value.items()) {
    for (const double number : row.numbers(columns)) flat.push_back(number);
  }
  return flat;
}

Mat3 nearest_rotation(Mat3 R, const Yaml& value) {
  const auto defect = [&R] { return (R.transpose() * R - Mat3::Identity()).cwiseAbs().maxCoeff(); };
  if (!(defect() < kRoundingTolerance)) {
    value.fail(
        fmt::format("`{}` is no rotation: its columns are {:.2g} away from unit length and right angles; look "
                    "for a wrong sign or digit",
                    value.key(), defect()));
  }
  if (R.determinant() < 0) {
    value.fail(fmt::format("`{}` is a reflection and no rotation; one axis has the wrong sign", value.key()));
  }
  // The Newton-Schulz iteration converges on the orthogonal polar factor.
  while (defect() > kExactEnough) R = 1.5 * R - 0.5 * R * R.transpose() * R;
  return R;
}

Mat3 read_quaternion(const Yaml& value) {
  Eigen::Quaterniond q;
  if (value.key() == "quaternion") {
    if (value.is_list()) {
      value.fail(
          "the order of a list is ambiguous; write `quaternion_xyzw`, `quaternion_wxyz` or {x: , y: , z: , w: }");
    }
    value.allow_only({"x", "y", "z", "w"});
    q = {value.at("w").number(), value.at("x").number(), value.at("y").number(), value.at("z").number()};
  } else {
    const std::vector<double> n = value.numbers(4);
    q = value.key() == "quaternion_wxyz" ? Eigen::Quaterniond(n[0], n[1], n[2], n[3]) : Eigen::Quaterniond(n.data());
  }
  if (std::abs(q.norm() - 1) > kRoundingTolerance) {
    value.fail(fmt::format("`{}` is no rotation: its length is {:.3g}, not 1", value.key(), q.norm()));
  }
  return q.normalized().toRotationMatrix();
}

Pose read_pose_parts(const Yaml& value) {
  value.allow_only({"translation", "quaternion", "quaternion_xyzw", "quaternion_wxyz", "rotation"});
  Pose pose{Mat3::Identity(), read_vector(value.at("translation"))};
  if (value.entries().size() != 2) {
    value.fail("`translation` goes with one of `quaternion`, `quaternion_xyzw`, `quaternion_wxyz` and `rotation`");
  }
  for (const Yaml& entry : value.entries()) {
    if (entry.key() == "translation") continue;
    pose.R = entry.key() == "rotation" ? read_rotation(entry) : read_quaternion(entry);
  }
  return pose;
}

}  // namespace

Vec3 read_vector(const Yaml& value) { return Vec3(value.numbers(3).data()); }

Mat3 read_rotation(const Yaml& value) {
  const std::vector<double> flat = read_flat(value, 3);
  if (flat.size() != 9) value.fail(fmt::format("`{}` must be three rows of three numbers", value.key()));
  return nearest_rotation(Mat3(flat.data()).transpose(), value);
}

Pose read_pose(const Yaml& value) {
  if (value.is_map()) return read_pose_parts(value);
  const std::vector<double> flat = read_flat(value, 4);
  if (flat.size() != 12 && flat.size() != 16) {
    value.fail(fmt::format("`{}` must be four rows of four numbers, but it has {} numbers", value.key(), flat.size()));
  }
  if (flat.size() == 16 && (Eigen::Vector4d(&flat[12]) - Eigen::Vector4d::UnitW()).norm() > 1e-9) {
    value.fail(fmt::format("the last row of `{}` must be [0, 0, 0, 1]; is the matrix transposed?", value.key()));
  }
  const Eigen::Matrix<double, 3, 4, Eigen::RowMajor> top(flat.data());
  return {nearest_rotation(top.leftCols<3>(), value), top.col(3)};
}

}  // namespace plait
