#include "tools/live/request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "plait/ros_messages.hpp"
#include "plait/yaml.hpp"
#include "plugins/sources/described_rig/frames.hpp"
#include "tools/run/results.hpp"

namespace plait::live {

Options with_plain_names(Options options) {
  std::string& space = options.ros_namespace;
  if (!space.starts_with('/')) space.insert(space.begin(), '/');
  if (space.ends_with('/')) space.pop_back();
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '/';
  };
  if (!std::ranges::all_of(space, is_allowed) || (space + '/').find("//") != std::string::npos) {
    throw InputError(
        fmt::format("`{}` is no ROS namespace; use letters, digits and `_` between slashes, as in /robot_1", space));
  }
  std::set<std::string> frames;
  for (std::string* frame : {&options.map_frame, &options.odom_frame, &options.base_frame}) {
    *frame = sources::frame_named(*frame);
    if (frame->empty() || !frames.insert(*frame).second) {
      throw InputError("the map frame, the odom frame and the base frame need three different names");
    }
  }
  return options;
}

run::Request request_for(const Options& options) {
  run::Request request;
  request.rig = options.rig;
  request.pipeline = options.pipeline;
  request.overlays = {"live"};
  if (!options.out.empty()) request.overlays.insert(request.overlays.end(), {"map", "atlas"});
  if (!options.within.empty()) {
    request.overlays.emplace_back("within");
    request.settings.push_back("within.map=" + yaml_text(options.within));
  }
  request.overlays.insert(request.overlays.end(), options.overlays.begin(), options.overlays.end());
  request.settings.insert(request.settings.end(), options.settings.begin(), options.settings.end());
  request.threads = options.threads;
  request.out = options.out;
  request.force = options.force;
  request.skip_rig_check = options.skip_rig_check;
  run::check_numbers(request);
  return request;
}

Pose initial_pose(const Parcel& parcel, const std::string& map_frame) {
  Sensor reader;
  reader.type = "record";
  const std::optional<Message> message =
      ros_messages::Decoder(reader, {kInitialPoseType}).decode(parcel.packet().data, parcel.arrival);
  if (!message) throw InputError("it is malformed");
  const Record& record = *std::get<std::shared_ptr<const Record>>(message->data);
  if (sources::frame_named(record.text("header.frame_id")) != map_frame) {
    throw InputError(fmt::format("it is not in the frame `{}`; make that RViz's fixed frame", map_frame));
  }
  const Vec3 position = record.vector("pose.pose.position");
  const Vec3 axis = record.vector("pose.pose.orientation");
  const Eigen::Quaterniond rotation(record.number("pose.pose.orientation.w"), axis.x(), axis.y(), axis.z());
  constexpr double kFarthest = 1e8;
  if (!(position.norm() < kFarthest && std::abs(rotation.norm() - 1) < 0.01)) throw InputError("it is no pose");
  return {rotation.normalized().toRotationMatrix(), position};
}

}  // namespace plait::live
