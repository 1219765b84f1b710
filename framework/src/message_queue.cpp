#include "plait/message_queue.hpp"

#include <algorithm>
#include <utility>

namespace plait {
namespace {

std::size_t bytes_of(const Message& message) {
  constexpr std::size_t kOverhead = 128;
  if (const auto* scan = std::get_if<std::shared_ptr<const Scan>>(&message.data)) {
    return kOverhead + (*scan)->points.size() * sizeof(LidarPoint);
  }
  if (const auto* image = std::get_if<std::shared_ptr<const Image>>(&message.data)) {
    return kOverhead + (*image)->grey.size() + (*image)->rgb.size();
  }
  const auto* record = std::get_if<std::shared_ptr<const Record>>(&message.data);
  return kOverhead * (1 + (record == nullptr ? 0 : (*record)->fields.size()));
}

bool is_bulky(const Message& message) {
  return std::holds_alternative<std::shared_ptr<const Scan>>(message.data) ||
         std::holds_alternative<std::shared_ptr<const Image>>(message.data);
}

}  // namespace

bool MessageQueue::push(Message message) {
  std::unique_lock lock(mutex_);
  if (closed_) return false;
  const std::size_t bytes = bytes_of(message);
  while (overflow_ == Overflow::kDropOldest && !messages_.empty() && bytes_ + bytes > max_bytes_) drop_oldest();
  bytes_ += bytes;
  if (is_bulky(message)) ++bulky_;
  messages_.push_back({std::move(message), Clock::now()});
  has_messages_.notify_one();
  if (overflow_ == Overflow::kWait && bytes_ >= max_bytes_) {
    has_room_.wait(lock, [&] { return closed_ || bytes_ <= max_bytes_ / 2; });
  }
  return true;
}

Message MessageQueue::remove(const std::deque<Entry>::iterator& entry) {
  Message message = std::move(entry->message);
  messages_.erase(entry);
  bytes_ -= bytes_of(message);
  if (is_bulky(message)) --bulky_;
  if (bytes_ <= max_bytes_ / 2) has_room_.notify_all();
  return message;
}

void MessageQueue::drop_oldest() {
  ++dropped_[remove(bulky_ > 0 ? std::ranges::find_if(messages_, is_bulky, &Entry::message) : messages_.begin())
                 .sensor];
}

bool MessageQueue::must_shed(const Entry& entry) {
  if (!shedding_ || !is_bulky(entry.message)) return false;
  const Clock::time_point now = Clock::now();
  if (now - entry.pushed < shedding_->late_after) return false;
  late_since_ = late_since_.value_or(now);
  return now - *late_since_ >= shedding_->grace;
}

std::optional<Message> MessageQueue::pop() {
  std::unique_lock lock(mutex_);
  while (true) {
    if (messages_.empty()) late_since_.reset();
    has_messages_.wait(lock, [&] { return closed_ || !messages_.empty(); });
    if (messages_.empty()) return std::nullopt;
    if (!must_shed(messages_.front())) return remove(messages_.begin());
    drop_oldest();
  }
}

void MessageQueue::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  has_room_.notify_all();
  has_messages_.notify_all();
}

std::map<int, std::size_t> MessageQueue::dropped() const {
  const std::scoped_lock lock(mutex_);
  return dropped_;
}

}  // namespace plait
