#include "plugins/backends/adjustment/surfaces.hpp"

#include <algorithm>
#include <cmath>

#include "plait/parallel.hpp"
#include "plait/statistics.hpp"
#include "tune.hpp"

namespace plait::adjustment {
namespace {

template <class Work>
void for_each_part(const Work& work) {
  parallel_chunks(Surfaces::kParts, 1, [&](std::size_t part, std::size_t /*end*/) { work(part); });
}

Eigen::Vector4f padded(const Eigen::Vector3f& v) { return {v.x(), v.y(), v.z(), 0}; }

Eigen::Index common_group(const Hit& hit) { return hit.group / Beams::kGroups * Beams::kGroups; }

}  // namespace

Surfaces::Surfaces(Problem& problem, const Options& options, const Vec3& corner, float noise)
    : problem_(&problem), unknowns_(problem), noise_(noise) {
  Placement placement(problem, options.largest_cell, corner);
  viewpoints_ = std::move(placement.viewpoints);
  for_each_part([&](std::size_t part) {
    FacetFinder finder(problem, viewpoints_, options, noise);
    for (const auto& [centre, begin, end] : placement.cells) {
      if (begin * kParts / placement.points.size() != part) continue;
      finder.find(centre, std::span(placement.points).subspan(begin, end - begin), parts_[part]);
    }
  });
  square_up();

  std::vector<float> noises;
  std::vector<float> thicknesses;
  for (const std::vector<Facet>& part : parts_) {
    for (const Facet& facet : part) {
      if (facet.hits.size() < 30) continue;
      noises.push_back(facet.noise);
      thicknesses.push_back(facet.thickness);
    }
  }
  if (noises.empty()) return;
  noise_ = std::max(quantile(std::move(noises), 0.4), 0.01F);
  thickness_ = median(std::move(thicknesses));
  if (TUNE("LOG", 0) > 1) { std::size_t n = 0, hits = 0; for (auto& p : parts_) {n += p.size(); for (auto& f : p) hits += f.hits.size();} std::fprintf(stderr, "facets %zu hits %zu of %zu noise %.2f thick %.2f t %.2f\n", n, hits, placement.points.size(), noise_, thickness_ * 1e3, std::clock() * 1e-6); }
}

/// Along a corridor, the errors of the walls' normals would pass for information. So where a sweep is blind in some
/// direction, the facets that lie nearly along it are taken to lie exactly so.
void Surfaces::square_up() {
  std::vector<Eigen::Matrix3f> sight(viewpoints_.size(), Eigen::Matrix3f::Zero());
  for (const std::vector<Facet>& part : parts_) {
    for (const Facet& facet : part) {
      const Eigen::Matrix3f across = facet.normal * facet.normal.transpose();
      for (const Hit& hit : facet.hits) sight[hit.sweep] += hit.weight * across;
    }
  }
  std::vector<Eigen::Matrix3f> blind(sight.size(), Eigen::Matrix3f::Zero());
  for (std::size_t sweep = 0; sweep < sight.size(); ++sweep) {
    const Spectrum spectrum = spectrum_of(sight[sweep].cast<double>());
    for (int k = 0; k < 2 && spectrum.values[k] < TUNE("BLIND", 0.01) * spectrum.values[2]; ++k) {
      const Eigen::Vector3f direction = spectrum.vectors.col(k).cast<float>();
      blind[sweep] += direction * direction.transpose();
    }
  }
  for_each_part([&](std::size_t part) {
    for (Facet& facet : parts_[part]) {
      const Eigen::Vector3f lean = blind[facet.hits[facet.hits.size() / 2].sweep] * facet.normal;
      const double doubt = TUNE("LEAN", 0.03) + 3 * std::sqrt(facet.covariance(1, 1) + facet.covariance(2, 2));
      if (lean.norm() < std::min(doubt, 0.5)) facet.normal = (facet.normal - lean).normalized();
      for (Hit& hit : facet.hits) hit.turn = padded(hit.turn.head<3>().cross(facet.normal));
    }
  });
}

Surfaces::Field Surfaces::zero_field() const {
  return {Eigen::Matrix4Xf::Zero(4, 4 * std::ssize(viewpoints_)),
          Eigen::Matrix4Xf::Zero(4, Beams::kGroups * std::ssize(problem_->lidars))};
}

Surfaces::Field Surfaces::spread(const VecX& step) const {
  Field field = zero_field();
  for (std::size_t s = 0; s < viewpoints_.size(); ++s) {
    const Sweep& sweep = problem_->sweeps[s];
    const auto at = [&](std::size_t node, std::size_t end) -> Vec6 {
      return step.segment<6>(Unknowns::node(node)) +
             viewpoints_[s].by_calibration[end] * step.segment<Lidar::kSize>(unknowns_.lidar(sweep.lidar));
    };
    const Vec6 first = at(sweep.from, 0);
    const Vec6 change = at(sweep.to, 1) - first;
    Eigen::Matrix<double, 3, 4> columns;
    columns << first.head<3>(), first.tail<3>(), change.head<3>(), change.tail<3>();
    field.sweeps.block<3, 4>(0, 4 * s) = columns.cast<float>();
  }
  field.beams.reshaped() = step.tail(field.beams.size()).cast<float>();
  return field;
}

/// Jᵀ W d, for the distances d that are left when each facet has followed its hits.
template <class Distance>
VecX Surfaces::gather(const Distance& distance_of) const {
  std::array<Field, kParts> forces;
  for_each_part([&](std::size_t part) {
    Field& force = forces[part] = zero_field();
    std::vector<float> distances;
    for (const Facet& facet : parts_[part]) {
      const Eigen::Vector4f normal = padded(facet.normal);
      distances.resize(std::max(distances.size(), facet.hits.size()));
      float* distance = distances.data();
      Eigen::Vector4d pull = Eigen::Vector4d::Zero();
      for (const Hit& hit : facet.hits) {
        *distance = distance_of(hit, normal);
        pull += (hit.weight * *distance++ * hit.where).template cast<double>();
      }
      const Eigen::Vector4f followed = (facet.covariance * pull).cast<float>();
      distance = distances.data();
      for (const Hit& hit : facet.hits) {
        const float push = hit.weight * (*distance++ - hit.where.dot(followed));
        auto sweep = force.sweeps.middleCols<4>(4 * hit.sweep);
        sweep.col(0) += push * hit.turn;
        sweep.col(1) += push * normal;
        sweep.col(2) += push * hit.phase * hit.turn;
        sweep.col(3) += push * hit.phase * normal;
        force.beams.col(hit.group) += push * hit.beam.aim;
        force.beams.col(common_group(hit) + 1) += push * hit.beam.shape;
      }
    }
  });
  Field& force = forces[0];
  for (std::size_t part = 1; part < kParts; ++part) {
    force.sweeps += forces[part].sweeps;
    force.beams += forces[part].beams;
  }
  for (Eigen::Index common = 0; common < force.beams.cols(); common += Beams::kGroups) {
    force.beams.col(common) = force.beams.middleCols<Beams::kBands>(common + 2).rowwise().sum();
  }

  VecX result = VecX::Zero(unknowns_.size);
  for (std::size_t s = 0; s < viewpoints_.size(); ++s) {
    const Sweep& sweep = problem_->sweeps[s];
    const Eigen::Matrix<double, 3, 4> columns = force.sweeps.block<3, 4>(0, 4 * s).cast<double>();
    const auto add = [&](std::size_t node, std::size_t end, const Vec6& share) {
      result.segment<6>(Unknowns::node(node)) += share;
      result.segment<Lidar::kSize>(unknowns_.lidar(sweep.lidar)) += viewpoints_[s].by_calibration[end].transpose() * share;
    };
    const Vec6 later = Vec6::Map(columns.data() + 6);
    add(sweep.from, 0, Vec6::Map(columns.data()) - later);
    add(sweep.to, 1, later);
  }
  result.tail(force.beams.size()) = force.beams.reshaped().cast<double>();
  return result;
}

VecX Surfaces::descent() const {
  return gather([](const Hit& hit, const Eigen::Vector4f& /*normal*/) { return -hit.distance; });
}

VecX Surfaces::times(const VecX& step) const {
  Field field = spread(step);
  for (Eigen::Index common = 0; common < field.beams.cols(); common += Beams::kGroups) {
    field.beams.middleCols<Beams::kBands>(common + 2).colwise() += Eigen::Vector4f(field.beams.col(common));
  }
  return gather([&](const Hit& hit, const Eigen::Vector4f& normal) {
    const auto sweep = field.sweeps.middleCols<4>(4 * hit.sweep);
    return (hit.turn.cwiseProduct(sweep.col(0) + hit.phase * sweep.col(2)) +
            normal.cwiseProduct(sweep.col(1) + hit.phase * sweep.col(3)) +
            hit.beam.aim.cwiseProduct(field.beams.col(hit.group)) +
            hit.beam.shape.cwiseProduct(field.beams.col(common_group(hit) + 1)))
        .sum();
  });
}

void Surfaces::add_to(Chain& chain) const {
  using Mat12 = Eigen::Matrix<float, 12, 12>;
  std::vector<Mat12> sweeps(viewpoints_.size(), Mat12::Zero());
  Eigen::Matrix4Xf beams = zero_field().beams;
  for (const std::vector<Facet>& part : parts_) {
    for (const Facet& facet : part) {
      for (const Hit& hit : facet.hits) {
        Eigen::Matrix<float, 12, 1> row;
        row << (1 - hit.phase) * hit.turn.head<3>(), (1 - hit.phase) * facet.normal, hit.phase * hit.turn.head<3>(),
            hit.phase * facet.normal;
        sweeps[hit.sweep].noalias() += (hit.weight * row).lazyProduct(row.transpose());
        beams.col(hit.group) += hit.weight * hit.beam.aim.cwiseAbs2();
        beams.col(common_group(hit)) += hit.weight * hit.beam.aim.cwiseAbs2();
        beams.col(common_group(hit) + 1) += hit.weight * hit.beam.shape.cwiseAbs2();
      }
    }
  }
  chain.add_to_beams(beams.reshaped().cast<double>());

  for (std::size_t s = 0; s < sweeps.size(); ++s) {
    const Sweep& sweep = problem_->sweeps[s];
    MatX information = sweeps[s].cast<double>();
    information.diagonal() *= 1.0001;  // Rounding must not make it indefinite.
    Term term(sweep.from, sweep.to, 12, unknowns_);
    term.by_from().topLeftCorner<6, 6>().setIdentity();
    term.by_to().bottomLeftCorner<6, 6>().setIdentity();
    term.by_constants().middleCols<Lidar::kSize>(Unknowns::lidar_at(sweep.lidar)) << viewpoints_[s].by_calibration[0],
        viewpoints_[s].by_calibration[1];
    chain.add(term, information);
  }
}

}  // namespace plait::adjustment
