#include "plugins/backends/place_recognition/icp.hpp"

#include <pcl/point_types.h>
#include <pcl/registration/icp.h>

#include <pcl/search/impl/kdtree.hpp>
#include <pcl/search/impl/search.hpp>
#include <stdexcept>

namespace plait::place_recognition {
namespace {

using Cloud = pcl::PointCloud<pcl::PointXYZ>;

Cloud::Ptr to_cloud(std::span<const Eigen::Vector3f> points) {
  auto cloud = pcl::make_shared<Cloud>();
  cloud->reserve(points.size());
  for (const Eigen::Vector3f& point : points) cloud->push_back({point.x(), point.y(), point.z()});
  return cloud;
}

class CallersStep final : public pcl::registration::TransformationEstimation<pcl::PointXYZ, pcl::PointXYZ> {
 public:
  explicit CallersStep(const Icp::Step& step) : step_(&step) {}

  void estimateRigidTransformation(const Cloud& source, const Cloud& /*target*/, const pcl::Correspondences& pairs,
                                   Matrix4& result) const override {
    std::vector<Icp::Match> matches;
    matches.reserve(pairs.size());
    for (const pcl::Correspondence& pair : pairs) {
      matches.push_back({source[pair.index_query].getVector3fMap(), static_cast<std::size_t>(pair.index_match)});
    }
    result = (*step_)(matches);
  }

  // The interface's other forms, which IterativeClosestPoint never calls.
  void estimateRigidTransformation(const Cloud& /*source*/, const Cloud& /*target*/,
                                   Matrix4& /*result*/) const override {
    refuse();
  }
  void estimateRigidTransformation(const Cloud& /*source*/, const pcl::Indices& /*in_source*/, const Cloud& /*target*/,
                                   Matrix4& /*result*/) const override {
    refuse();
  }
  void estimateRigidTransformation(const Cloud& /*source*/, const pcl::Indices& /*in_source*/, const Cloud& /*target*/,
                                   const pcl::Indices& /*in_target*/, Matrix4& /*result*/) const override {
    refuse();
  }

 private:
  [[noreturn]] static void refuse() { throw std::logic_error("a registration step needs correspondences"); }

  const Icp::Step* step_;
};

}  // namespace

struct Icp::Registration {
  pcl::IterativeClosestPoint<pcl::PointXYZ, pcl::PointXYZ> icp;
};

Icp::Icp(std::span<const Eigen::Vector3f> target) : registration_(std::make_unique<Registration>()) {
  registration_->icp.setInputTarget(to_cloud(target));
}

Icp::~Icp() = default;

Eigen::Matrix4f Icp::align(std::span<const Eigen::Vector3f> source, const Eigen::Matrix4f& guess, int iterations,
                           double tolerance, const Step& step) {
  auto& icp = registration_->icp;
  icp.setInputSource(to_cloud(source));
  icp.setTransformationEstimation(pcl::make_shared<CallersStep>(step));
  icp.setMaximumIterations(iterations);
  icp.setTransformationEpsilon(tolerance * tolerance);
  const double turn = tolerance / 10;  // What moves a point 10 m away by the tolerance.
  icp.setTransformationRotationEpsilon(1 - turn * turn / 2);
  Cloud aligned;
  icp.align(aligned, guess);
  return icp.getFinalTransformation();
}

}  // namespace plait::place_recognition

// Newer PCLs leave these two to libpcl_registration, which is not linked.
#if PCL_VERSION_COMPARE(>=, 1, 14, 0)
template class pcl::IterativeClosestPoint<pcl::PointXYZ, pcl::PointXYZ>;
template class pcl::registration::TransformationEstimationSVD<pcl::PointXYZ, pcl::PointXYZ>;
#endif
