#include <fmt/core.h>

#include <future>
#include <map>
#include <utility>

#include "plait/parallel.hpp"
#include "plugins/sources/containers/message_inflater.hpp"
#include "plugins/sources/containers/parts.hpp"

namespace plait::sources {
namespace {

/// The parts of a split recording overlap by a few messages at most.
constexpr Stamp kMostOverlap = 2'000'000'000;

/// Runs `work`, and names the file in whatever it finds wrong.
template <class Work>
auto naming(const std::filesystem::path& path, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).starts_with(path.string())) throw;
    throw InputError(fmt::format("{}: {}", path.string(), error.what()));
  }
}

/// Any number of files as one: a channel for each topic and type, and all messages in the order of recording.
class Recording final : public Container {
 public:
  explicit Recording(const std::filesystem::path& path) {
    // Opening decompresses a file that is compressed as a whole. Of several faults, the first file's is told.
    const std::vector<std::filesystem::path> files = parts_of(path);
    std::vector<std::packaged_task<std::unique_ptr<Container>()>> openings;
    openings.reserve(files.size());
    for (const auto& file : files) openings.emplace_back([&file] { return open_part(file); });
    parallel_in_order(files.size(), [&](std::size_t i) {
      openings[i]();
      return [&, i] { naming(files[i], [&] { add_part(files[i], openings[i].get_future().get()); }); };
    });
    std::ranges::stable_sort(parts_, {}, [](const Part& part) { return part.container->interval().first; });
    check_for_strangers(path);
  }

  std::vector<std::string> notes() const override {
    std::vector<std::string> notes;
    for (const Part& part : parts_) {
      for (const std::string& note : part.container->notes()) {
        notes.push_back(fmt::format("{}: {}.", part.path.filename().string(), note));
      }
    }
    if (inflater_.skipped() > 0)
      notes.push_back(fmt::format("{} compressed message(s) were damaged, and skipped.", inflater_.skipped()));
    return notes;
  }

  void list(const Visitor& visit) override {
    for (Part& part : parts_) {
      naming(part.path, [&] {
        part.container->list([&](std::size_t channel, Stamp recorded) {
          if (channel < part.channels.size()) visit(part.channels[channel], recorded);
        });
      });
    }
  }

  void select(const std::vector<bool>& wanted, const Interval& interval) override {
    for (Part& part : parts_) {
      std::vector<bool> own;
      for (const std::size_t channel : part.channels) own.push_back(wanted[channel]);
      naming(part.path, [&] { part.container->select(own, interval); });
    }
    started_ = 0;
    inflater_.restart();
    reading_.clear();
    last_read_ = nullptr;
  }

  std::optional<Packet> next() override { return inflater_.next(); }

 private:
  struct Part {
    std::filesystem::path path;
    std::unique_ptr<Container> container;
    std::vector<std::size_t> channels;  ///< The recording's channel for each of its own.
    std::optional<Packet> head;
  };

  void add_part(const std::filesystem::path& path, std::unique_ptr<Container> container) {
    Part part{path, std::move(container), {}, {}};
    for (const Channel& channel : part.container->channels()) {
      const auto [known, is_new] = channel_of_.try_emplace({channel.topic, channel.type}, channels().size());
      if (is_new) add_channel(channel);
      part.channels.push_back(known->second);
    }
    widen_interval(part.container->interval());
    parts_.push_back(std::move(part));
  }

  /// Files may follow each other, or hold different topics of the same time. Any others do not belong together.
  void check_for_strangers(const std::filesystem::path& folder) const {
    std::vector<const Part*> latest(channels().size());
    for (const Part& part : parts_) {
      if (part.container->interval().empty()) continue;
      for (const std::size_t channel : part.channels) {
        const Part* before = std::exchange(latest[channel], &part);
        const std::string& topic = channels()[channel].topic;
        if (before == nullptr || before == &part || !channels()[channel].type.starts_with("sensor_msgs")) continue;
        if (before->container->interval().last - part.container->interval().first < kMostOverlap) continue;
        throw InputError(
            fmt::format("{} holds more than one recording: {} and {} both have {} at the same time; name one file",
                        folder.string(), before->path.filename().string(), part.path.filename().string(), topic));
      }
    }
  }

  void read_head(Part& part) {
    part.head = naming(part.path, [&] { return part.container->next(); });
    if (!part.head) std::erase(reading_, &part);
  }

  Part* earliest() const {
    const auto found = std::ranges::min_element(reading_, {}, [](const Part* part) { return part->head->recorded; });
    return found == reading_.end() ? nullptr : *found;
  }

  /// The next message as it is stored. A part takes no memory for reading until its time comes.
  std::optional<Packet> read() {
    if (last_read_ != nullptr) read_head(*last_read_);
    while (started_ < parts_.size() &&
           (reading_.empty() || parts_[started_].container->interval().first <= earliest()->head->recorded)) {
      reading_.push_back(&parts_[started_]);
      read_head(parts_[started_++]);
    }
    last_read_ = earliest();
    if (last_read_ == nullptr) return std::nullopt;
    const Packet& head = *last_read_->head;
    return Packet{last_read_->channels[head.channel], head.recorded, head.data};
  }

  std::vector<Part> parts_;
  std::map<std::pair<std::string, std::string>, std::size_t> channel_of_;
  std::size_t started_ = 0;
  std::vector<Part*> reading_;
  Part* last_read_ = nullptr;
  MessageInflater inflater_{[this] { return read(); }, channels()};
};

}  // namespace

std::unique_ptr<Container> open_recording(const std::filesystem::path& path) {
  return std::make_unique<Recording>(path);
}

}  // namespace plait::sources
