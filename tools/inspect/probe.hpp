#pragma once

#include <string>
#include <vector>

#include "plait/source.hpp"

namespace plait::inspect {

/// The first messages of one topic, read with no rig.
struct Probe {
  Rig rig;  ///< Its one sensor is named after its type.
  std::vector<Message> messages;
  std::vector<std::string> notes;  ///< What the source inferred about this topic.
  std::string error;               ///< Why it cannot be read, if it cannot.

  /// Null unless the first message is a Scan or an Image, as asked.
  template <class Data>
  const Data* first() const {
    const auto* const held = messages.empty() ? nullptr : std::get_if<std::shared_ptr<const Data>>(&messages[0].data);
    return held == nullptr ? nullptr : held->get();
  }
};

/// Reads up to `count` messages of a topic that has a sensor type. The source must be selected again afterwards.
Probe probe(Source& source, const Topic& topic, std::size_t count);

}  // namespace plait::inspect
