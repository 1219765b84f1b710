#include "tools/run/reader.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "plait/error.hpp"

namespace plait::run {
namespace {

/// The reading thread pauses here, and goes on at half of it. A few frames bridge the bursts in which chunks are read.
constexpr std::size_t kQueueBytes = std::size_t{5} << 20;

}  // namespace

Reader::Reader(Source& source, Lookout& lookout, const Request& request, bool ahead)
    : source_(&source),
      lookout_(&lookout),
      dropout_(request.dropout),
      seed_(static_cast<std::uint64_t>(request.seed)),
      queue_(kQueueBytes, Overflow::kWait) {
  if (ahead) thread_ = std::thread(&Reader::read_ahead, this);
}

Reader::~Reader() {
  if (!thread_.joinable()) return;
  queue_.close();
  thread_.join();
}

void Reader::drop_points(Message& message) {
  auto* const scan = std::get_if<std::shared_ptr<const Scan>>(&message.data);
  if (scan == nullptr || dropout_ == 0) return;
  const auto threshold = static_cast<std::uint64_t>(std::ldexp(dropout_, 64));
  const std::uint64_t own_seed = seed_ + (static_cast<std::uint64_t>(message.sensor) << 32);
  std::mt19937_64& random = random_.try_emplace(message.sensor, own_seed).first->second;
  auto thinned = std::make_shared<Scan>(**scan);
  std::erase_if(thinned->points, [&](const LidarPoint& /*point*/) { return random() < threshold; });
  sort_by_time(*thinned);
  *scan = std::move(thinned);
}

std::optional<Message> Reader::read() {
  try {
    std::optional<Message> message = lookout_->next();
    if (!message) return std::nullopt;
    drop_points(*message);
    progress_ = source_->progress();
    return message;
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    throw PluginError(fmt::format("the source (plugin {}) failed: {}", source_->identity().plugin, error.what()));
  }
}

void Reader::read_ahead() {
  try {
    while (std::optional<Message> message = read()) {
      if (!queue_.push(std::move(*message))) break;
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
  queue_.close();
}

std::optional<Message> Reader::next() {
  if (!thread_.joinable()) return read();
  std::optional<Message> message = queue_.pop();
  if (!message && failure_) std::rethrow_exception(failure_);
  return message;
}

}  // namespace plait::run
