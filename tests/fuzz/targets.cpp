#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <numeric>
#include <utility>

#include "plait/intake.hpp"
#include "plait/ros_messages.hpp"
#include "plugins/sources/containers/container.hpp"
#include "plugins/sources/kitti_raw/text_files.hpp"
#include "tests/fuzz/harness.hpp"

namespace plait::fuzz {
namespace {

using ros_messages::WireFormat;
using sources::Bytes;

Bytes bytes_in(std::string_view input) { return {reinterpret_cast<const std::uint8_t*>(input.data()), input.size()}; }

void read_container(std::string_view input) {
  const InputFile file(input);
  const auto recording = sources::open_recording(file.path);
  const std::size_t channels = recording->channels().size();
  recording->list(
      [&](std::size_t channel, Stamp /*recorded*/) { require(channel < channels, "listed channels exist"); });
  recording->select(std::vector(channels, true), sources::Interval::always());
  while (const auto packet = recording->next()) {
    require(packet->channel < channels, "channels exist");
    require(std::accumulate(packet->data.begin(), packet->data.end(), 0LL) >= 0, "all bytes can be read");
  }
}

void check_promises(const decltype(Message::data)& data) {
  if (const auto* scan = std::get_if<std::shared_ptr<const Scan>>(&data)) {
    const auto is_finite = [](const LidarPoint& point) { return point.position.allFinite(); };
    require(std::ranges::is_sorted((*scan)->points, {}, &LidarPoint::offset), "points are in time order");
    require(std::ranges::all_of((*scan)->points, is_finite), "points are finite");
  } else if (const auto* image = std::get_if<std::shared_ptr<const Image>>(&data)) {
    require(std::ssize((*image)->grey) == std::ptrdiff_t{(*image)->width} * (*image)->height, "images are whole");
    require((*image)->rgb.empty() || (*image)->rgb.size() == 3 * (*image)->grey.size(), "colours are whole");
  }
}

void decode(const Sensor& sensor, const ros_messages::MessageType& type, Bytes message) {
  ros_messages::Decoder decoder(sensor, type, true);
  decoder.study(message, 0);
  decoder.decide();
  const std::optional<Message> decoded = decoder.decode(message, 0);
  if (!decoded) throw InputError("it is damaged");
  check_promises(decoded->data);
}

/// The first byte picks the type and the wire format, and the second the `shrink` of a camera of 16 × 8 pixels.
void read_message(std::string_view input) {
  constexpr std::array<std::string_view, 5> kTypes{"sensor_msgs/Imu", "sensor_msgs/PointCloud2",
                                                   "livox_ros_driver/CustomMsg", "sensor_msgs/Image",
                                                   "sensor_msgs/CompressedImage"};
  sources::Cursor cursor(bytes_in(input));
  const auto choice = cursor.read<std::uint8_t>();
  const std::string_view type = kTypes.at(choice / 2 % kTypes.size());
  const WireFormat format = choice % 2 == 0 ? WireFormat::kRos1 : WireFormat::kCdr;
  Sensor sensor;
  sensor.type = ros_messages::sensor_type_of(type);
  sensor.shrink = 1 + cursor.read<std::uint8_t>() % 4;
  sensor.camera.emplace(Camera::Calibration{Camera::Model::kRadtan, 16, 8, {9, 9, 8, 4}, {}});
  decode(sensor, {type, format}, cursor.take(cursor.remaining()));
}

/// A definition, a zero byte, and a message, which is CDR if it starts as CDR does.
void read_record(std::string_view input) {
  const std::string_view text = input.substr(0, input.find('\0'));
  const std::string_view message = input.substr(std::min(text.size() + 1, input.size()));
  const WireFormat format = message.starts_with('\0') ? WireFormat::kCdr : WireFormat::kRos1;
  Sensor sensor;
  sensor.type = "other";
  decode(sensor, {"a/A", format, text}, bytes_in(message));
}

void read_kitti_text(std::string_view input) {
  const InputFile file(input);
  if (input.starts_with('R')) {
    require(kitti_raw::read_entry(file.path, "R", 9).size() == 9, "entries are whole");
  } else {
    kitti_raw::read_times(file.path);
  }
}

/// Each three bytes are a message: its sensor, and the digits and scale of its step in time.
void take_in_stamps(std::string_view input) {
  Rig rig;
  for (const std::string_view type : {kImu, std::string_view("other")}) {
    Sensor sensor;
    sensor.name = sensor.type = type;
    rig.add(sensor);
  }
  std::array<std::optional<Stamp>, 2> last;
  Intake intake(rig, [&](const Message& message) {
    require(std::exchange(last.at(message.sensor), message.stamp()) < message.stamp(), "stamps rise");
  });
  std::array<std::uint64_t, 2> now{};
  for (sources::Cursor cursor(bytes_in(input)); cursor.remaining() >= 3;) {
    const int sensor = cursor.read<std::uint8_t>() % 2;
    const auto digits = static_cast<std::uint64_t>(std::int64_t{cursor.read<std::int8_t>()});
    const auto stamp = static_cast<Stamp>(now.at(sensor) += digits << cursor.read<std::uint8_t>() % 57);
    intake.push(sensor == 0 ? Message{0, ImuSample{stamp}}
                            : Message{1, std::make_shared<Record>(Record{stamp, "", {}})});
  }
  intake.flush();
}

template <void (*Parse)(std::string_view)>
bool accepts(std::string_view input) {
  try {
    Parse(input);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

const std::map<std::string, Target>& targets() {
  static const std::map<std::string, Target> kTargets{{"container", accepts<read_container>},
                                                      {"message", accepts<read_message>},
                                                      {"record", accepts<read_record>},
                                                      {"kitti_text", accepts<read_kitti_text>},
                                                      {"stamps", accepts<take_in_stamps>},
                                                      {"rig", accepts<read_rig_file>},
                                                      {"calibration", accepts<read_calibrations>},
                                                      {"pipeline", accepts<read_pipeline>},
                                                      {"library", accepts<read_library>},
                                                      {"trajectory", accepts<read_trajectory_file>},
                                                      {"frames", accepts<read_frame_table>},
                                                      {"atlas", accepts<read_atlas>},
                                                      {"atlas_block", accepts<read_atlas_block>},
                                                      {"map", accepts<read_map>}};
  return kTargets;
}

}  // namespace plait::fuzz

#ifdef PLAIT_LIBFUZZER
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const plait::fuzz::Target kTarget = plait::fuzz::targets().at(std::getenv("PLAIT_FUZZ_TARGET"));
  kTarget(plait::sources::as_text({data, size}));
  return 0;
}
#endif
