#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#pragma GCC visibility push(default)

/// Runs Plait on a ROS 2 graph, over any middleware that carries serialised messages. The CMake target is
/// `plait::live`. This header needs only C++17 and its standard library, so it fits into any ROS package.
namespace plait::live {

/// A writer or a reader.
struct Endpoint {
  std::string topic;  ///< As in `/robot/imu`.
  std::string type;   ///< As in `sensor_msgs/msg/Imu`.
  bool reliable = true;
  bool latched = false;  ///< Its durability is transient-local.
};

/// A message as CDR. `owner` keeps the bytes alive, so that a cloud need not be copied.
struct Serialised {
  std::shared_ptr<const void> owner;
  std::string_view bytes;
};

/// A subscription, for as long as it lives.
class Reader {
 public:
  virtual ~Reader() = default;

  /// The QoS policy for which it last had to refuse a writer, if it did.
  virtual std::string mismatch() = 0;
};

/// Any thread may use it, and it never waits for a reader.
class Writer {
 public:
  virtual ~Writer() = default;

  virtual bool has_readers() = 0;
  virtual void write(std::string_view message) = 0;
};

/// The middleware. One thread calls these. They throw if it cannot carry a topic's name or type.
class Network {
 public:
  /// Any thread may call it, even a moment after its Reader has gone. It returns soon.
  using Receiver = std::function<void(Serialised)>;
  /// How many messages a reader or a writer should keep.
  using Depth = std::size_t;

  virtual ~Network() = default;

  /// Those that are there now.
  virtual std::vector<Endpoint> writers() = 0;
  virtual std::unique_ptr<Reader> subscribe(const Endpoint& endpoint, Depth depth, Receiver receiver) = 0;
  virtual std::unique_ptr<Writer> advertise(const Endpoint& endpoint, Depth depth) = 0;
};

/// Those of `plait live`.
struct Options {
  std::string rig;  ///< Empty takes the rig that topics, TF and CameraInfo describe.
  std::string pipeline = "default";
  std::vector<std::string> overlays;
  std::vector<std::string> settings;
  std::string within;
  std::string out;
  bool force = false;
  bool skip_rig_check = false;
  int threads = 0;
  std::string ros_namespace;
  std::string map_frame = "map";
  std::string odom_frame = "odom";
  std::string base_frame = "base_link";
};

/// The program that runs it. Only the thread of serve() calls these.
struct Host {
  enum Level { kNote, kWarning };

  std::function<bool()> must_stop;
  /// A line for the user, with no control characters.
  std::function<void(Level, const std::string&)> tell;
};

struct Result {
  std::string summary;  ///< A few lines for the user.
  bool trusted = true;  ///< Throughout.
};

/// Waits for the sensors, and estimates and publishes until it is asked to stop. Then it fills `options.out`. Bad input
/// is a plait::InputError. If anything fails on the way, what was estimated is saved before the exception leaves.
Result serve(const Options& options, Network& network, const Host& host);

}  // namespace plait::live

#pragma GCC visibility pop
