#include "tools/inspect/probe.hpp"

#include <algorithm>

#include "plait/error.hpp"

namespace plait::inspect {

Probe probe(Source& source, const Topic& topic, std::size_t count) {
  Probe result;
  Sensor sensor;
  sensor.name = sensor.type = topic.sensor_type;
  sensor.topic = topic.name;
  result.rig.add(sensor);
  try {
    source.select(result.rig, {.sensors = {0}, .duration = std::nullopt});
    while (result.messages.size() < std::min(count, topic.messages)) {
      std::optional<Message> message = source.next();
      if (!message) break;
      result.messages.push_back(std::move(*message));
    }
    const std::string prefix = sensor.name + ": ";
    for (const std::string& note : source.notes()) {
      if (note.starts_with(prefix)) result.notes.push_back(note.substr(prefix.size()));
    }
  } catch (const InputError& error) {
    result.error = error.what();
  }
  return result;
}

}  // namespace plait::inspect
