#pragma once

#include <map>
#include <optional>
#include <string>

#include "plait/messages.hpp"

namespace plait::sources {

/// TF ignores a leading slash.
std::string frame_named(const std::string& name);

/// The rigid joints among a recording's TF frames.
class Frames {
 public:
  /// Takes in a TFMessage. A joint that is seen to move is no longer rigid, unless the messages are `declared_static`.
  void add(const Record& message, bool declared_static);
  /// T_a_b, if rigid joints lead from one frame to the other.
  std::optional<Pose> between(const std::string& a, const std::string& b) const;
  /// Whether another frame that is joined to this one lies within `tolerance` of a place in it.
  bool has_frame_at(const std::string& frame, const Vec3& place, double tolerance) const;
  /// The last frame that rigid joints lead to, going up, and T_root_frame.
  std::pair<std::string, Pose> root_of(std::string frame) const;
  bool has_parent(const std::string& frame) const { return joints_.contains(frame); }

 private:
  struct Joint {
    std::string parent;
    Pose T_parent_child;
    bool moves = false;
  };

  std::map<std::string, Joint> joints_;  ///< By child.
};

}  // namespace plait::sources
