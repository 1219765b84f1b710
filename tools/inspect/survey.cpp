#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "plait/intake.hpp"
#include "plugins/sources/decoding/raw_packets.hpp"
#include "plugins/sources/described_rig/described_rig.hpp"
#include "tools/inspect/inspect.hpp"
#include "tools/inspect/probe.hpp"

namespace plait::inspect {
namespace {

using Lines = std::vector<std::string>;

double seconds_of(const Topic& topic) { return to_seconds(topic.last - topic.first); }

double period_of(const Topic& topic) {
  return topic.messages < 2 ? 0 : seconds_of(topic) / static_cast<double>(topic.messages - 1);
}

std::string topic_table(const std::vector<Topic>& topics) {
  std::size_t name_width = 5;
  std::size_t type_width = 4;
  for (const Topic& topic : topics) {
    name_width = std::max(name_width, topic.name.size());
    type_width = std::max(type_width, topic.message_type.size());
  }
  const auto row = [&](std::string_view name, std::string_view type, const Lines& figures) {
    return fmt::format("{:{}}  {:{}}  {:>9}\n", name, name_width, type, type_width, fmt::join(figures, "  "));
  };
  std::string table = row("Topic", "Type", {"Messages", "Seconds", "Rate, Hz", "Longest gap, s"});
  for (const Topic& topic : topics) {
    Lines figures{std::to_string(topic.messages)};
    if (period_of(topic) > 0) {
      figures.insert(figures.end(),
                     {fmt::format("{:.1f}", seconds_of(topic)), fmt::format("{:.1f}", 1 / period_of(topic)),
                      fmt::format("{:14.3f}", to_seconds(topic.longest_gap))});
    }
    table += row(topic.name, topic.message_type, figures);
  }
  return table;
}

/// What the message itself says of its form.
std::string layout_of(const Record& record) {
  Lines parts;
  if (record.has("header.frame_id") && !record.text("header.frame_id").empty())
    parts.push_back(fmt::format("frame `{}`", record.text("header.frame_id")));
  for (const char* key : {"encoding", "format"}) {
    if (record.has(key)) parts.push_back(fmt::format("{} {}", key, record.text(key)));
  }
  constexpr std::array kTypes{"?", "i8", "u8", "i16", "u16", "i32", "u32", "f32", "f64"};
  Lines fields;
  for (int i = 0; record.has(fmt::format("fields[{}].datatype", i)); ++i) {
    const auto type = static_cast<std::size_t>(record.number(fmt::format("fields[{}].datatype", i)));
    fields.push_back(fmt::format("{}:{}", record.text(fmt::format("fields[{}].name", i)),
                                 kTypes.at(type < kTypes.size() ? type : 0)));
  }
  if (!fields.empty()) parts.push_back(fmt::format("fields {}", fmt::join(fields, " ")));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_scan(const Scan& scan) {
  if (scan.points.empty()) return "the first scan is empty";
  const auto range = [](const LidarPoint& point) { return point.position.norm(); };
  const auto [near, far] = std::ranges::minmax(scan.points, {}, range);
  return fmt::format("the first scan has {} returns over {:.0f} ms, from {:.1f} to {:.1f} m", scan.points.size(),
                     1e3 * to_seconds(scan.end() - scan.stamp), range(near), range(far));
}

/// The readings as the estimator would get them, and the units that were inferred on the way.
Lines describe_imu(const Probe& first) {
  Vec3 force = Vec3::Zero();
  double fastest = 0;
  int count = 0;
  Intake intake(first.rig, [&](const Message& message) {
    const auto& sample = std::get<ImuSample>(message.data);
    force += sample.specific_force;
    fastest = std::max(fastest, sample.angular_rate.norm());
    ++count;
  });
  for (const Message& message : first.messages) intake.push(message);
  intake.flush();
  Lines lines;
  for (const std::string& note : intake.notes()) lines.push_back(note.substr(note.starts_with("imu: ") ? 5 : 0));
  if (lines.empty()) lines.emplace_back("its units are taken as m/s^2 and rad/s");
  if (count == 0) return lines;
  force /= count;
  lines.push_back(fmt::format("at the start it feels ({:.2f}) m/s^2 and turns at up to {:.2f} rad/s",
                              fmt::join(force.data(), force.data() + 3, ", "), fastest));
  return lines;
}

Lines describe_sensor(Source& source, const Topic& topic, const Probe& first) {
  Lines lines;
  if (std::string layout = layout_of(sources::first_record(source, topic)); !layout.empty()) lines.push_back(layout);
  if (!first.error.empty()) lines.push_back("cannot be read: " + first.error);
  if (const auto* scan = first.first<Scan>()) lines.push_back(describe_scan(*scan));
  if (const auto* image = first.first<Image>())
    lines.push_back(fmt::format("{}x{} pixels", image->width, image->height));
  if (topic.sensor_type == kImu && !first.messages.empty())
    std::ranges::move(describe_imu(first), std::back_inserter(lines));
  lines.insert(lines.end(), first.notes.begin(), first.notes.end());
  if (to_seconds(topic.longest_gap) > std::max(0.1, 3.5 * period_of(topic))) {
    lines.push_back(
        fmt::format("messages are missing or came in bunches: none for {:.2f} s", to_seconds(topic.longest_gap)));
  }
  return lines;
}

/// A topic's time by its own stamps, taking them to run at the recorder's pace.
struct Clock {
  const Topic* topic;
  Stamp first;

  Stamp last() const { return first + (topic->last - topic->first); }
  double age() const { return to_seconds(topic->first - first); }
};

std::string describe_clocks(const std::vector<Clock>& clocks) {
  if (clocks.size() < 2) return "";
  const double overlap =
      to_seconds(std::ranges::min(clocks, {}, &Clock::last).last() - std::ranges::max(clocks, {}, &Clock::first).first);
  const auto [ahead, behind] = std::ranges::minmax(clocks, {}, &Clock::age);
  std::string text = overlap > 0 ? fmt::format("\nClocks: the sensors' stamps overlap for {:.1f} s.", overlap)
                                 : "\nClocks: there is no time that all the sensors' stamps cover.";
  if (behind.age() - ahead.age() > 1) {
    text += fmt::format(" Those of {} are {:.3f} s ahead of those of {}: they are on different clocks.",
                        ahead.topic->name, behind.age() - ahead.age(), behind.topic->name);
  }
  return text + "\n";
}

}  // namespace

std::string describe_recording(Source& source) {
  const std::vector<Topic> topics = source.topics();
  std::string text = topics.empty() ? "It has no topics.\n" : topic_table(topics);
  for (const std::string& note : source.notes()) text += note + "\n";
  std::vector<Clock> clocks;
  const bool has_clouds = std::ranges::count(topics, kLidar, &Topic::sensor_type) > 0;
  for (const Topic& topic : topics) {
    if (!has_clouds && sources::holds_raw_packets(topic.message_type)) {
      text += fmt::format("\n{} holds raw packets, not point clouds: {}\n", topic.name, sources::kPacketAdvice);
    }
    if (topic.sensor_type.empty() || topic.messages == 0) continue;
    const Probe first = probe(source, topic, topic.sensor_type == kImu ? 200 : 1);
    Lines lines = describe_sensor(source, topic, first);
    if (!first.messages.empty()) {
      const double age = clocks.emplace_back(Clock{&topic, first.messages.front().stamp()}).age();
      if (age != 0) {
        lines.push_back(fmt::format("the first message was recorded {:.3f} s {} its stamp", std::abs(age),
                                    age < 0 ? "before" : "after"));
      }
    }
    text += fmt::format("\n{} ({})\n  {}\n", topic.name, topic.sensor_type, fmt::join(lines, "\n  "));
  }
  return text + describe_clocks(clocks);
}

}  // namespace plait::inspect
