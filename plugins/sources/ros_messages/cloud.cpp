#include "plugins/sources/ros_messages/cloud.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "plugins/sources/decoding/returns.hpp"

namespace plait::sources {
namespace {

using Type = PointField::Type;

constexpr std::size_t kMaxPointFields = 1024;
constexpr std::array<std::size_t, 11> kTypeBytes{0, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8};

std::size_t bytes_of(Type type) {
  const auto index = static_cast<std::size_t>(type);
  return index < kTypeBytes.size() ? kTypeBytes[index] : 0;
}

void refuse_big_endian(bool big_endian) {
  if (big_endian) throw Damage("its points are big-endian; republish them from a little-endian computer");
}

/// Bits 0 and 1 of a Livox tag judge a point by its place, and bits 2 and 3 by its intensity. In each pair, 1 and 2
/// are the grades of doubt; 3 is the slightest one, or is unused.
bool marks_noise(std::uint8_t tag) { return ((tag ^ (tag >> 1)) & 0b0101) != 0; }

/// `position_of` takes a point's bytes, and `offset_of` those and its place in the cloud.
template <class PositionOf, class OffsetOf>
std::vector<LidarPoint> gather(const Cloud& cloud, PositionOf position_of, OffsetOf offset_of) {
  const auto intensity = cloud.find({"intensity", "reflectivity", "signal", "i"});
  const auto tag = cloud.is_livox() ? cloud.find({"tag"}) : std::nullopt;
  std::vector<LidarPoint> points(cloud.size());
  LidarPoint* out = points.data();
  const std::size_t columns = cloud.columns;
  const std::size_t step = cloud.point_step;
  for (std::size_t row = 0; row < cloud.rows; ++row) {
    const std::uint8_t* point = cloud.data.data() + row * cloud.row_step;
    for (std::size_t column = 0; column < columns; ++column) {
      const std::uint8_t* at = point + column * step;
      const auto [x, y, z] = position_of(at);
      const double offset = offset_of(at, row * columns + column);
      if (!is_return(x, y, z) || !(std::abs(offset) < kLongestSweep)) continue;
      if (tag && marks_noise(at[tag->offset])) continue;
      const float brightness = intensity ? static_cast<float>(intensity->of(at)) : 0;
      *out++ = {{x, y, z}, std::isfinite(brightness) ? brightness : 0, static_cast<std::int32_t>(offset)};
    }
  }
  points.resize(static_cast<std::size_t>(out - points.data()));
  return points;
}

template <class OffsetOf>
std::vector<LidarPoint> gather(const Cloud& cloud, OffsetOf offset_of) {
  using Position = std::array<float, 3>;
  if (cloud.size() == 0) return {};
  const PointField x = cloud.at("x");
  const PointField y = cloud.at("y");
  const PointField z = cloud.at("z");
  const bool all_floats = x.type == Type::kF32 && y.type == Type::kF32 && z.type == Type::kF32;
  const auto of_floats = [=](const std::uint8_t* point) {
    return Position{load<float>(point + x.offset), load<float>(point + y.offset), load<float>(point + z.offset)};
  };
  const auto of_any = [=](const std::uint8_t* point) {
    return Position{static_cast<float>(x.of(point)), static_cast<float>(y.of(point)), static_cast<float>(z.of(point))};
  };
  return all_floats ? gather(cloud, of_floats, offset_of) : gather(cloud, of_any, offset_of);
}

}  // namespace

double PointField::of_rare_type(const std::uint8_t* at) const {
  switch (type) {
    case Type::kI8:
      return load<std::int8_t>(at);
    case Type::kI16:
      return load<std::int16_t>(at);
    case Type::kU16:
      return load<std::uint16_t>(at);
    case Type::kI32:
      return load<std::int32_t>(at);
    case Type::kI64:
      return static_cast<double>(load<std::int64_t>(at));
    default:
      return static_cast<double>(load<std::uint64_t>(at));
  }
}

std::optional<PointField> Cloud::find(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto found = std::ranges::find(fields, name, &PointField::name);
    if (found != fields.end()) return *found;
  }
  return std::nullopt;
}

PointField Cloud::at(std::string_view name) const {
  if (const auto field = find({name})) return *field;
  throw Damage(fmt::format("its points have no field `{}`, only: {}", name, field_names()));
}

std::string Cloud::field_names() const {
  std::string names;
  for (const PointField& field : fields) names.append(names.empty() ? "" : ", ").append(field.name.substr(0, 40));
  return names;
}

PointTime Cloud::time(std::string_view name) const {
  return {at(name), name == "time_sec" ? find({"time_nsec"}) : std::nullopt};
}

Cloud read_point_cloud2(Wire& wire) {
  Cloud cloud;
  cloud.stamp = wire.header().stamp;
  cloud.rows = wire.read<std::uint32_t>();
  cloud.columns = wire.read<std::uint32_t>();
  check_limit(cloud.size(), kMaxPoints, "the cloud", "points");
  const auto field_count = wire.read<std::uint32_t>();
  check_limit(field_count, kMaxPointFields, "a point", "fields");
  for (std::uint32_t i = 0; i < field_count; ++i) {
    const PointField field{wire.text(), wire.read<std::uint32_t>(), wire.read<Type>()};
    wire.read<std::uint32_t>();
    if (bytes_of(field.type) > 0) cloud.fields.push_back(field);
  }
  refuse_big_endian(wire.read<std::uint8_t>() != 0);
  cloud.point_step = wire.read<std::uint32_t>();
  const std::size_t row_step = wire.read<std::uint32_t>();
  cloud.data = wire.counted_bytes();
  if (cloud.size() == 0) return {cloud.stamp, 0, 0, 0, 0, {}, {}};

  // Drivers often leave row_step at zero, or at its value before a filter.
  const std::size_t packed_row = cloud.columns * cloud.point_step;
  cloud.row_step = row_step > packed_row && cloud.rows * row_step <= cloud.data.size() ? row_step : packed_row;
  if (cloud.rows * cloud.row_step > cloud.data.size()) {
    throw Damage(fmt::format("its {} bytes are too few for {} points of {} bytes each", cloud.data.size(), cloud.size(),
                             cloud.point_step));
  }
  std::erase_if(cloud.fields,
                [&](const PointField& field) { return field.offset + bytes_of(field.type) > cloud.point_step; });
  return cloud;
}

Cloud read_livox_custom(Wire& wire) {
  constexpr std::size_t kPointBytes = 19;
  refuse_big_endian(wire.big_endian());
  Cloud cloud;
  // The driver stamps the header with the time base. Tools that move a recording to another clock change the header.
  cloud.stamp = wire.header().stamp;
  const auto time_base = wire.read<std::uint64_t>();
  if (cloud.stamp == 0 && time_base < std::uint64_t{1} << 62) cloud.stamp = static_cast<Stamp>(time_base);
  wire.read<std::uint32_t>();
  wire.bytes(4);
  cloud.rows = 1;
  cloud.columns = wire.read<std::uint32_t>();
  check_limit(cloud.size(), kMaxPoints, "the cloud", "points");
  // CDR pads each point but the last to a multiple of four bytes.
  cloud.point_step = wire.format() == WireFormat::kCdr ? kPointBytes + 1 : kPointBytes;
  if (cloud.columns > 0) cloud.data = wire.bytes((cloud.columns - 1) * cloud.point_step + kPointBytes);
  cloud.fields = {
      {"offset_time", 0, Type::kU32},  {"x", 4, Type::kF32},   {"y", 8, Type::kF32},   {"z", 12, Type::kF32},
      {"reflectivity", 16, Type::kU8}, {"tag", 17, Type::kU8}, {"line", 18, Type::kU8}};
  return cloud;
}

std::vector<LidarPoint> numbered_returns(const Cloud& cloud) {
  return gather(cloud, [](const std::uint8_t* /*point*/, std::size_t index) { return static_cast<double>(index); });
}

std::vector<LidarPoint> timed_returns(const Cloud& cloud, const PointTime& time, double origin, double nanoseconds) {
  return gather(
      cloud, [=](const std::uint8_t* point, std::size_t /*index*/) { return (time.of(point) - origin) * nanoseconds; });
}

}  // namespace plait::sources
