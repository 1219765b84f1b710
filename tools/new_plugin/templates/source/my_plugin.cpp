#include <algorithm>
#include <fstream>
#include <plait/error.hpp>
#include <plait/plugin.hpp>
#include <plait/source.hpp>
#include <sstream>

namespace {

using namespace plait;

/// Reads a text file with one message a line: nanoseconds, the sensor's name in the rig, and its numbers.
///
///     1700000000000000000 imu   wx wy wz ax ay az
///     1700000000005000000 lidar x y z nanoseconds  x y z nanoseconds ...
class TextLog final : public Source {
 public:
  bool recognises(const std::filesystem::path& recording) const override { return recording.extension() == ".log"; }

  void open(const std::filesystem::path& recording) override {
    path_ = recording;
    file_.open(path_);
    if (!(file_ >> first_)) throw InputError(path_.string() + " cannot be read, or does not start with a stamp");
    size_ = static_cast<double>(std::filesystem::file_size(path_));
  }

  void select(const Rig& rig, const Selection& selection) override {
    rig_ = &rig;
    selection_ = selection;
    file_ = std::ifstream(path_);
    line_number_ = 0;
    bytes_read_ = 0;
  }

  std::optional<Message> next() override {
    for (std::string line; std::getline(file_, line);) {
      ++line_number_;
      bytes_read_ += static_cast<double>(line.size() + 1);
      std::istringstream words(line);
      if ((words >> std::ws).eof()) continue;
      Stamp stamp = 0;
      std::string name;
      if (!(words >> stamp >> name)) fail("expected a stamp and a sensor's name");

      const Stamp elapsed = stamp - first_ - selection_.start;
      if (selection_.duration && elapsed > *selection_.duration) break;
      const Sensor* sensor = rig_->find(name);
      if (elapsed < 0 || sensor == nullptr || std::ranges::count(selection_.sensors, sensor->index) == 0) continue;
      if (sensor->type == kImu) return Message{sensor->index, read_imu(stamp, words)};
      if (sensor->type == kLidar) return Message{sensor->index, read_scan(stamp, words)};
    }
    return std::nullopt;
  }

  double progress() const override { return bytes_read_ / size_; }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw InputError(path_.string() + ":" + std::to_string(line_number_) + ": " + cause);
  }

  ImuSample read_imu(Stamp stamp, std::istream& words) const {
    ImuSample sample{stamp};
    for (double& value : sample.angular_rate) words >> value;
    for (double& value : sample.specific_force) words >> value;
    if (!words) fail("an IMU sample has six numbers");
    return sample;
  }

  std::shared_ptr<const Scan> read_scan(Stamp stamp, std::istream& words) const {
    auto scan = std::make_shared<Scan>();
    scan->stamp = stamp;
    while (!(words >> std::ws).eof()) {
      LidarPoint& point = scan->points.emplace_back();
      words >> point.position.x() >> point.position.y() >> point.position.z() >> point.offset;
      if (!words) fail("a point has four numbers");
    }
    sort_by_time(*scan);
    return scan;
  }

  std::filesystem::path path_;
  std::ifstream file_;
  Stamp first_ = 0;
  const Rig* rig_ = nullptr;
  Selection selection_;
  int line_number_ = 0;
  double bytes_read_ = 0;
  double size_ = 1;
};

}  // namespace

PLAIT_PLUGIN(TextLog, "my_plugin", "IMU samples and scans from a text file.")
