#include "calibration_file.hpp"

#include <fmt/format.h>

#include "plait/output.hpp"
#include "plait/yaml.hpp"

namespace plait::irradiance {
namespace {

constexpr int kFormat = 1;
/// Far beyond any camera, and well short of what would overflow.
constexpr double kLargest = 100;

VecX read_numbers(const Yaml& list, std::size_t count) {
  const std::vector<double> numbers = list.numbers(count);
  VecX vector = Eigen::Map<const VecX>(numbers.data(), static_cast<Eigen::Index>(count));
  if (vector.cwiseAbs().maxCoeff() > kLargest) {
    list.fail(fmt::format("the numbers of `{}` must be between -{} and {}", list.key(), kLargest, kLargest));
  }
  return vector;
}

}  // namespace

PhotometricCalibration read_calibration(const std::filesystem::path& file) {
  const Yaml root = Yaml::load(file);
  if (const Yaml* format = root.find("format"); format != nullptr && format->integer() != kFormat) {
    format->fail(fmt::format("this release reads format {} of a photometric calibration; use a newer one", kFormat));
  }
  root.allow_only({"format", "vignette", "response", "inverse_response"});
  return {read_numbers(root.at("vignette"), 2), monotonic(read_numbers(root.at("response"), 4))};
}

void write_calibration(const std::filesystem::path& file, const PhotometricCalibration& calibration) {
  const VecX curve = inverse_response(calibration.response);
  write_file(file, fmt::format("# A photometric calibration. The `calibration` parameter of `irradiance` reads it.\n"
                               "format: {}\n"
                               "# V = exp(a2 r^2 + a4 r^4), where r is 1 at half the image's diagonal.\n"
                               "vignette: {}\n"
                               "# The coefficients of the four basis functions.\n"
                               "response: {}\n"
                               "# The curve that they give, at grey levels 0 to 255, for other tools. It is not read.\n"
                               "inverse_response: [{:.6f}]\n",
                               kFormat, yaml_list({calibration.vignette.data(), 2}),
                               yaml_list({calibration.response.data(), 4}),
                               fmt::join(curve.data(), curve.data() + curve.size(), ", ")));
}

}  // namespace plait::irradiance
