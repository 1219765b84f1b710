#include "plugins/sources/containers/message_inflater.hpp"

#include <algorithm>
#include <utility>

#include "plait/parallel.hpp"
#include "plugins/sources/containers/compression.hpp"

namespace plait::sources {
namespace {

constexpr std::size_t kLargeBytes = 32 << 10;  ///< Worth a thread.
constexpr std::size_t kMostWaiting = 512;
/// A message that grows more than this waits for its own turn, which bounds the memory of reading ahead.
constexpr std::size_t kUsualGrowth = 8;

bool is_large(const Packet& packet) { return packet.data.size() > kLargeBytes; }

Bytes inflate_message(Bytes stored, std::size_t limit, Buffer& buffer) {
  limit = std::min(limit, kMaxMessageBytes);
  return inflate(Compression::kZstd, stored, std::min(4 * stored.size(), limit), limit, buffer);
}

}  // namespace

/// No CDR message starts as a zstd frame does.
bool MessageInflater::is_compressed(const Packet& packet) const {
  return as_text(packet.data).starts_with(kZstdMagic) && (*channels_)[packet.channel].encoding == "cdr";
}

void MessageInflater::add(const Packet& packet) {
  Waiting& message = waiting_.emplace_back();
  if (is_large(packet) && !spare_.empty()) {
    message = std::move(spare_.back());
    spare_.pop_back();
  }
  message.packet = packet;
  message.compressed = is_compressed(packet);
  const std::span<std::uint8_t> copy = message.stored.room(packet.data.size());
  std::copy_n(packet.data.data(), copy.size(), copy.data());
  message.packet.data = copy;
  large_ += is_large(packet) ? 1 : 0;
  if (!is_large(packet) || !message.compressed || waiting_.size() == 1) return;
  message.ahead =
      std::async(std::launch::async, inflate_message, copy, kUsualGrowth * copy.size(), std::ref(message.inflated));
}

/// It looks no farther ahead than it has come, since many readings take only a few messages.
void MessageInflater::read_ahead() {
  const auto threads = static_cast<std::size_t>(thread_limit());
  try {
    while (threads > 1 && !failure_ && large_ <= threads && waiting_.size() < std::min(given_, kMostWaiting)) {
      const std::optional<Packet> packet = read_();
      if (!packet) return;
      add(*packet);
    }
  } catch (const InputError&) {
    failure_ = std::current_exception();
  }
}

void MessageInflater::drop_first() {
  if (is_large(waiting_.front().packet)) {
    spare_.push_back(std::move(waiting_.front()));
    --large_;
  }
  waiting_.pop_front();
}

std::optional<Packet> MessageInflater::next() {
  for (;; ++skipped_) {
    if (!waiting_.empty()) drop_first();
    if (waiting_.empty()) {
      if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
      const std::optional<Packet> packet = read_();
      if (!packet || !is_compressed(*packet)) return packet;
      add(*packet);
    }
    Waiting& message = waiting_.front();
    ++given_;
    if (!message.compressed) return message.packet;
    read_ahead();
    if (const std::optional<Bytes> data = message.inflate(buffer_))
      return Packet{message.packet.channel, message.packet.recorded, *data};
  }
}

std::optional<Bytes> MessageInflater::Waiting::inflate(Buffer& otherwise) {
  try {
    if (ahead.valid()) return ahead.get();
  } catch (const Damage&) {  // NOLINT(bugprone-empty-catch): it may only be larger than usual.
  }
  try {
    return inflate_message(packet.data, kMaxMessageBytes, otherwise);
  } catch (const Damage&) {
    return std::nullopt;
  }
}

void MessageInflater::restart() {
  waiting_.clear();
  large_ = given_ = skipped_ = 0;
  failure_ = nullptr;
}

}  // namespace plait::sources
