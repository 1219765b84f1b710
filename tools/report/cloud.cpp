#include "tools/report/cloud.hpp"

#include <fmt/core.h>

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iterator>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <sstream>

#include "plait/error.hpp"

namespace plait::report {
namespace {

struct Layout {
  struct Property {
    std::string type;
    std::size_t offset = 0;
  };
  std::map<std::string, Property> properties;
  std::size_t stride = 0;
  std::size_t count = 0;

  /// The offsets of three properties, if all have this type.
  std::optional<std::array<std::size_t, 3>> find(const std::array<const char*, 3>& names, std::string_view type) const {
    std::array<std::size_t, 3> offsets{};
    for (std::size_t i = 0; i < 3; ++i) {
      const auto found = properties.find(names[i]);
      if (found == properties.end() || found->second.type != type) return std::nullopt;
      offsets[i] = found->second.offset;
    }
    return offsets;
  }
};

/// Empty unless the file is binary, little-endian and holds only vertices.
Layout read_ply_header(std::istream& stream) {
  static const std::map<std::string, std::size_t> kSizes = {{"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2},
                                                            {"int", 4},  {"uint", 4},  {"float", 4}, {"double", 8}};
  Layout layout;
  for (std::string line; std::getline(stream, line) && line != "end_header";) {
    std::istringstream words(line);
    std::string keyword;
    std::string kind;
    words >> keyword >> kind;
    if (keyword == "format" && kind != "binary_little_endian") return {};
    if (keyword == "element" && (kind != "vertex" || !(words >> layout.count))) return {};
    if (keyword != "property") continue;
    std::string name;
    if (!kSizes.contains(kind) || !(words >> name)) return {};
    layout.properties[name] = {kind, layout.stride};
    layout.stride += kSizes.at(kind);
  }
  return layout;
}

/// Empty unless the file is binary, and each field is one number of four bytes.
Layout read_pcd_header(std::istream& stream) {
  std::map<std::string, std::vector<std::string>> lines;
  for (std::string line; !lines.contains("DATA") && std::getline(stream, line);) {
    std::istringstream words(line);
    if (std::string keyword; words >> keyword) lines[keyword].assign(std::istream_iterator<std::string>(words), {});
  }
  const std::vector<std::string>& names = lines["FIELDS"];
  const auto all = [&](const char* key, const char* word) {
    return lines[key] == std::vector<std::string>(names.size(), word);
  };
  if (lines["DATA"] != std::vector<std::string>{"binary"} || lines["SIZE"].size() != names.size() ||
      !all("COUNT", "1") || lines["TYPE"].size() != names.size() || lines["POINTS"].empty()) {
    return {};
  }
  Layout layout;
  std::istringstream(lines["POINTS"].front()) >> layout.count;
  for (std::size_t i = 0; i < names.size(); ++i) {
    const bool wide = lines["SIZE"][i] == "8";
    if (!wide && lines["SIZE"][i] != "4") return {};
    std::size_t offset = layout.stride;
    layout.stride += wide ? 8 : 4;
    const char* const real = wide ? "double" : "float";
    layout.properties[names[i]] = {lines["TYPE"][i] == "F" ? real : "uint", offset};
    if (names[i] != "rgb") continue;
    for (const char* channel : {"blue", "green", "red"}) layout.properties[channel] = {"uchar", offset++};
  }
  return layout;
}

template <typename T>
std::array<T, 3> fields_of(const std::vector<char>& record, const std::array<std::size_t, 3>& offsets) {
  std::array<T, 3> values{};
  for (std::size_t i = 0; i < 3; ++i) std::memcpy(&values[i], &record[offsets[i]], sizeof(T));
  return values;
}

/// Without padding, which browsers do not need.
std::string base64_of(std::span<const std::byte> bytes) {
  namespace iterators = boost::archive::iterators;
  using Encoder = iterators::base64_from_binary<iterators::transform_width<const char*, 6, 8>>;
  const auto* first = reinterpret_cast<const char*>(bytes.data());
  return {Encoder(first), Encoder(first + bytes.size())};
}

}  // namespace

Cloud sample_map(const std::filesystem::path& file, std::size_t most) {
  std::ifstream stream(file, std::ios::binary);
  const Layout layout = stream.peek() == 'p' ? read_ply_header(stream) : read_pcd_header(stream);
  const auto floats = layout.find({"x", "y", "z"}, "float");
  const auto doubles = layout.find({"x", "y", "z"}, "double");
  const auto colour = layout.find({"red", "green", "blue"}, "uchar");
  if (!floats && !doubles)
    throw InputError(fmt::format("{}: is not a binary PLY or PCD file of points.", file.string()));

  // A file that was cut short has fewer points than its header says.
  const std::uintmax_t bytes = stream.good() ? std::filesystem::file_size(file) - stream.tellg() : 0;
  Cloud cloud{.points = {}, .colours = {}, .total = std::min<std::uintmax_t>(layout.count, bytes / layout.stride)};
  std::minstd_rand random;  // A fixed stride would alias with the order of the points.
  std::vector<char> record(layout.stride);
  // One point from each of `most` equal stretches.
  const std::size_t stretches = std::min(cloud.total, most);
  for (std::size_t i = 0; i < stretches; ++i) {
    const std::size_t stretch = (i + 1) * cloud.total / stretches - i * cloud.total / stretches;
    const std::size_t chosen = random() % stretch;
    stream.ignore(static_cast<std::streamsize>(chosen * layout.stride));
    if (!stream.read(record.data(), std::ssize(record))) break;
    stream.ignore(static_cast<std::streamsize>((stretch - chosen - 1) * layout.stride));
    const Vec3 point = floats ? Eigen::Vector3f(fields_of<float>(record, *floats).data()).cast<double>().eval()
                              : Vec3(fields_of<double>(record, *doubles).data());
    if (!std::isfinite(point.squaredNorm())) continue;  // Nor may the cloud's size overflow.
    cloud.points.push_back(point);
    if (colour) cloud.colours.push_back(fields_of<std::uint8_t>(record, *colour));
  }
  return cloud;
}

PackedCloud pack(const Cloud& cloud) {
  if (cloud.points.empty()) return {};
  Eigen::AlignedBox3d box;
  for (const auto& point : cloud.points) box.extend(point);
  const double step = std::max(box.sizes().maxCoeff(), 1.0) / UINT16_MAX;
  std::vector<std::uint16_t> steps;
  for (const auto& point : cloud.points) {
    for (const double along : Vec3(point - box.min()))
      steps.push_back(static_cast<std::uint16_t>(std::lround(along / step)));
  }
  return {box.min(), step, base64_of(std::as_bytes(std::span(steps))),
          base64_of(std::as_bytes(std::span(cloud.colours)))};
}

}  // namespace plait::report
