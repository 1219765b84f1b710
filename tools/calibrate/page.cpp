#include "tools/report/page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <nlohmann/json.hpp>

#include "plait/installation.hpp"
#include "tools/calibrate/wording.hpp"
#include "tools/inspect/overlay.hpp"

namespace plait::calibrate {
namespace {

using nlohmann::json;

constexpr std::string_view kScript =
#include "calibration.js.inc"
    ;

/// One quantity through all the passes, laid end to end, as its distance from where the search ended.
json convergence_of(const Result& result, const std::vector<int>& quantity, const Footage& footage) {
  constexpr std::size_t kPointsPerPass = 150;
  const Unknown& first = result.unknowns[quantity.front()];
  const Traits& traits = traits_of(first.kind);
  json curves = json::array();
  for (const int i : quantity) {
    json points = json::array();
    double before = 0;
    for (const Pass& pass : result.search.passes) {
      const double start = result.unknowns.minus(pass.start, result.search.best)[i];
      const bool took_part = pass.change[i] != 0;
      for (std::size_t k = 0; took_part && k < pass.history.size(); k += pass.history.size() / kPointsPerPass + 1) {
        const auto& [stamp, change, sigma] = pass.history[k];
        points.push_back({{"x", before + to_seconds(stamp - footage.begin)},
                          {"y", static_cast<float>(traits.in_unit * (start + change[i]))},
                          {"sigma", static_cast<float>(traits.in_unit * sigma[i])}});
      }
      before += footage.seconds();
      points.push_back({{"x", before}, {"y", nullptr}});
    }
    const std::string_view axis = traits.axes[result.unknowns[i].axis];
    curves.push_back({{"name", axis.empty() ? traits.name : axis}, {"points", points}});
  }
  return {{"title", fmt::format("{} {}", result.given.rig.sensors[first.sensor].name, traits.name)},
          {"unit", traits.unit},
          {"curves", curves}};
}

/// The image that the rig turned least in.
const Image* stillest_image(const Sensor& camera, const Footage& footage, const Track& body) {
  const Image* stillest = nullptr;
  double least = 0;
  for (const Image* image : footage.of<Image>(camera)) {
    const Stamp time = image->stamp - from_seconds(camera.time_offset);
    const std::optional<Pose> motion = body.between(time - from_seconds(0.3), time + from_seconds(0.3));
    if (!motion || (stillest != nullptr && log_so3(motion->R).norm() >= least)) continue;
    least = log_so3(motion->R).norm();
    stillest = image;
  }
  return stillest;
}

/// The returns of the scans around an image, drawn where `rig` puts them, as a PNG in base 64.
std::string picture_of(const Image& image, int index, const Rig& rig, const Search& search, const Footage& footage) {
  const Sensor& camera = rig.sensors[index];
  const Stamp time = image.stamp - from_seconds(camera.time_offset);
  std::vector<Vec3> points;
  for (const Sensor* lidar : rig.of_type(kLidar)) {
    if (!search.sensors.contains(lidar->index)) continue;
    for (const Scan* scan : footage.of<Scan>(*lidar)) {
      const Stamp start = scan->stamp - from_seconds(lidar->time_offset);
      if (std::abs(to_seconds(start - time) + 0.05) > 0.15) continue;
      for (const LidarPoint& point : scan->points) {
        const std::optional<Pose> motion = search.passes.back().track.between(time, start + point.offset);
        if (!motion) continue;
        points.push_back(camera.T_imu_sensor.inverse() * *motion * lidar->T_imu_sensor *
                         Vec3(point.position.cast<double>()));
      }
    }
  }
  const std::string png = inspect::draw_points(image, points, camera.camera.value(), 1000);
  namespace boost = ::boost::archive::iterators;
  using Base64 = boost::base64_from_binary<boost::transform_width<std::string::const_iterator, 6, 8>>;
  return {Base64(png.begin()), Base64(png.end())};
}

json pictures_of(const Result& result, const Footage& footage) {
  const Search& search = result.search;
  Rig before = result.given.rig;
  for (const int index : result.given.unmounted)
    before.sensors[index].T_imu_sensor = search.placed.sensors[index].T_imu_sensor;
  json pictures = json::array();
  for (const Sensor* camera : result.judgement.rig.of_type(kCamera)) {
    if (!search.sensors.contains(camera->index)) continue;
    const Image* const image = stillest_image(*camera, footage, search.passes.back().track);
    if (image == nullptr) continue;
    pictures.push_back({{"camera", camera->name},
                        {"guessed", !result.given.unmounted.empty()},
                        {"before", picture_of(*image, camera->index, before, search, footage)},
                        {"after", picture_of(*image, camera->index, result.judgement.rig, search, footage)}});
  }
  return pictures;
}

}  // namespace

void write_report(const std::filesystem::path& file, const std::string& title, const Result& result,
                  const Footage& footage) {
  json charts = json::array();
  for (const std::vector<int>& quantity : result.unknowns.quantities()) {
    const auto moved = [&](const Pass& pass) { return pass.change[quantity.front()] != 0; };
    if (std::ranges::any_of(result.search.passes, moved)) charts.push_back(convergence_of(result, quantity, footage));
  }
  const json page{{"version", version()},
                  {"title", title},
                  {"headline", headline(result)},
                  {"seconds", footage.seconds()},
                  {"passes", result.search.passes.size()},
                  {"table", verdict_table(result)},
                  {"notes", result.notes},
                  {"pictures", pictures_of(result, footage)},
                  {"charts", charts}};
  report::write_page(file, page, {kScript});
}

}  // namespace plait::calibrate
