#include "tools/run/reader.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "plait/error.hpp"

namespace plait::run {
namespace {

/// The reading thread pauses here, and goes on at half of it. A frame or two keeps the estimator busy.
constexpr std::size_t kQueueBytes = std::size_t{2} << 20;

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

}  // namespace

Reader::Reader(Source& source, const Request& request, bool ahead)
    : source_(&source), dropout_(request.dropout), random_(static_cast<std::uint64_t>(request.seed)) {
  if (ahead) thread_ = std::thread(&Reader::read_ahead, this);
}

Reader::~Reader() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    abandoned_ = true;
  }
  has_room_.notify_one();
  thread_.join();
}

void Reader::drop_points(Message& message) {
  auto* const scan = std::get_if<std::shared_ptr<const Scan>>(&message.data);
  if (scan == nullptr || dropout_ == 0) return;
  const auto threshold = static_cast<std::uint64_t>(std::ldexp(dropout_, 64));
  auto thinned = std::make_shared<Scan>(**scan);
  std::erase_if(thinned->points, [&](const LidarPoint& /*point*/) { return random_() < threshold; });
  sort_by_time(*thinned);
  *scan = std::move(thinned);
}

std::optional<Reader::Item> Reader::read() {
  try {
    std::optional<Message> message = source_->next();
    if (!message) return std::nullopt;
    drop_points(*message);
    return Item{std::move(*message), source_->progress()};
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw PluginError(fmt::format("the source (plugin {}) failed: {}", source_->identity().plugin, error.what()));
  }
}

void Reader::read_ahead() {
  std::exception_ptr failure;
  try {
    while (std::optional<Item> item = read()) {
      std::unique_lock lock(mutex_);
      queued_bytes_ += bytes_of(item->message);
      queue_.push_back(std::move(*item));
      has_items_.notify_one();
      if (queued_bytes_ >= kQueueBytes) {
        has_room_.wait(lock, [&] { return abandoned_ || queued_bytes_ <= kQueueBytes / 2; });
      }
      if (abandoned_) break;
    }
  } catch (...) {
    failure = std::current_exception();
  }
  const std::scoped_lock lock(mutex_);
  failure_ = failure;
  ended_ = true;
  has_items_.notify_one();
}

std::optional<Reader::Item> Reader::next() {
  if (!thread_.joinable()) return read();
  std::unique_lock lock(mutex_);
  has_items_.wait(lock, [&] { return ended_ || !queue_.empty(); });
  if (queue_.empty()) {
    if (failure_) std::rethrow_exception(failure_);
    return std::nullopt;
  }
  Item item = std::move(queue_.front());
  queue_.pop_front();
  queued_bytes_ -= bytes_of(item.message);
  if (queued_bytes_ <= kQueueBytes / 2) has_room_.notify_one();
  return item;
}

}  // namespace plait::run
