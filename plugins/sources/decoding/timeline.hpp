#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "plait/source.hpp"
#include "plugins/sources/decoding/interval.hpp"

namespace plait::sources {

/// A topic whose messages were recorded at these times, in any order.
Topic topic_of(std::string name, std::string message_type, std::string_view sensor_type, std::vector<Stamp> times);

/// The part of a recording that a selection asks for. Throws an InputError if it starts after the end.
Interval selected_part(const Interval& whole, const Selection& selection, const std::filesystem::path& recording);

}  // namespace plait::sources
