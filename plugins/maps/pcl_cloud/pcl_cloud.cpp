#include <fmt/format.h>
#include <pcl/console/print.h>
#include <pcl/io/pcd_io.h>
#include <pcl/io/ply_io.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <iomanip>

#include "plait/error.hpp"
#include "plait/plugin.hpp"
#include "plugins/backends/placing/cloud_reader.hpp"

namespace plait::pcl_cloud {
namespace {

bool read_pcd(const std::filesystem::path& file, pcl::PCLPointCloud2& cloud) {
  // PCL takes a header with no fields, and then crashes.
  pcl::PCDReader reader;
  return reader.readHeader(file, cloud) >= 0 && !cloud.fields.empty() && reader.read(file, cloud) >= 0;
}

/// PCL makes room for all that a header promises before it reads any.
void check_count(const std::filesystem::path& file) {
  constexpr double kMostPointsPerByte = 10;
  constexpr int kHeaderWords = 1000;
  std::ifstream stream(file);
  double cells = 1;
  std::string word;
  for (int i = 0; i < kHeaderWords && stream >> std::setw(100) >> word && word != "DATA" && word != "end_header"; ++i) {
    const bool is_side = word == "WIDTH" || word == "HEIGHT";
    double count = 0;
    if ((!is_side && word != "POINTS" && word != "vertex") || !(stream >> count)) continue;
    if (is_side) count = cells *= count;
    if (count > kMostPointsPerByte * static_cast<double>(std::filesystem::file_size(file))) {
      throw InputError(fmt::format("{} is too short for the {:.0f} points that its header names; export it again",
                                   file.string(), count));
    }
  }
}

pcl::PCLPointCloud2 load(const std::filesystem::path& file) {
  std::error_code error;
  if (std::filesystem::file_size(file, error) == static_cast<std::uintmax_t>(-1)) {
    throw InputError(fmt::format("cannot read the cloud {}: {}", file.string(), error.message()));
  }
  check_count(file);
  pcl::console::setVerbosityLevel(pcl::console::L_ALWAYS);
  const bool is_ply = ::strcasecmp(file.extension().c_str(), ".ply") == 0;
  pcl::PCLPointCloud2 cloud;
  std::string cause = "it is of another format, or cut short";
  try {
    if (is_ply ? pcl::PLYReader().read(file, cloud) >= 0 : read_pcd(file, cloud)) return cloud;
  } catch (const std::exception& failure) {
    cause = failure.what();
  }
  throw InputError(
      fmt::format("cannot read {} as a {} file: {}; export it again", file.string(), is_ply ? "PLY" : "PCD", cause));
}

/// A survey's coordinates are often doubles, because they are far from their origin.
class Coordinate {
 public:
  Coordinate(const pcl::PCLPointCloud2& cloud, const std::string& name, const std::filesystem::path& file) {
    const auto field = std::ranges::find(cloud.fields, name, &pcl::PCLPointField::name);
    if (field != cloud.fields.end()) {
      offset_ = field->offset;
      is_double_ = field->datatype == pcl::PCLPointField::FLOAT64;
      const bool is_real = is_double_ || field->datatype == pcl::PCLPointField::FLOAT32;
      if (is_real && offset_ + (is_double_ ? sizeof(double) : sizeof(float)) <= cloud.point_step) return;
    }
    throw InputError(
        fmt::format("the points of {} have no float or double `{}`; export it again", file.string(), name));
  }

  double of(const std::uint8_t* point) const { return is_double_ ? as<double>(point) : as<float>(point); }

 private:
  template <class Number>
  Number as(const std::uint8_t* point) const {
    Number number;
    std::memcpy(&number, point + offset_, sizeof(number));
    return number;
  }

  std::size_t offset_ = 0;
  bool is_double_ = false;
};

class PclCloud final : public Node, public placing::CloudReader {
 public:
  void declare(Declaration& declaration) override { declaration.offer<placing::CloudReader>(*this); }

  void read(const std::filesystem::path& file, const std::function<void(const Vec3&)>& take) const override {
    const pcl::PCLPointCloud2 cloud = load(file);
    const Coordinate x(cloud, "x", file);
    const Coordinate y(cloud, "y", file);
    const Coordinate z(cloud, "z", file);
    for (std::size_t i = 0; i < cloud.data.size() / cloud.point_step; ++i) {
      const std::uint8_t* point = &cloud.data[i * cloud.point_step];
      take({x.of(point), y.of(point), z.of(point)});
    }
  }
};

}  // namespace
}  // namespace plait::pcl_cloud

PLAIT_PLUGIN(plait::pcl_cloud::PclCloud, "pcl_cloud", "Reads PCD and PLY files with PCL, for a run within a cloud.")
