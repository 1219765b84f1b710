#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plait/messages.hpp"
#include "plugins/sources/ros_messages/wire.hpp"

namespace plait::sources {

using ros_messages::built_in_definition;
using ros_messages::plain_type_name;

/// A message type with all the types that it uses, which reads its messages into Records. A message gives the same
/// Record in ROS 1 and in ROS 2: names are ROS 2's, and headers have no sequence number.
class Definition {
 public:
  /// An array with more elements than this is left out of the Record, but for its `size`.
  static constexpr std::size_t kLongestArray = 4096;

  /// `text` is the type's .msg file, followed by the others, each after a row of `=` and `MSG: name`. Throws Damage.
  Definition(std::string_view type, std::string_view text, WireFormat format);

  /// The stamp is the header's, or zero. Throws Damage.
  Record read(Wire& wire) const;

 private:
  enum class Kind { kI8, kU8, kI16, kU16, kI32, kU32, kI64, kU64, kF32, kF64, kText, kMessage };
  struct Field {
    std::string name;
    Kind kind = Kind::kMessage;
    std::size_t type = 0;  ///< For a message: its place in types_.
    bool is_array = false;
    std::optional<std::uint32_t> length;  ///< For an array whose length is not in the message.
    bool hidden = false;
  };
  class Parser;
  class Reader;

  std::string type_;
  std::vector<std::vector<Field>> types_;  ///< The message's own is the last.
};

}  // namespace plait::sources
