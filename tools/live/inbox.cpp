#include "tools/live/inbox.hpp"

#include <utility>

namespace plait::live {
namespace {

constexpr std::size_t kInboxBytes = std::size_t{512} << 20;

std::size_t weight_of(const Parcel& parcel) { return sizeof parcel + parcel.message.bytes.size(); }

}  // namespace

Stamp time_of_day() { return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count(); }

void Inbox::put(Parcel parcel) {
  std::unique_lock express_lock(express_mutex_);
  if (diverted_.contains(parcel.channel)) return express_(parcel);
  {
    const std::scoped_lock lock(mutex_);
    express_lock.unlock();
    if (bytes_ > kInboxBytes) {
      ++refused_[parcel.channel];
      return;
    }
    bytes_ += weight_of(parcel);
    parcels_.push_back(std::move(parcel));
  }
  has_parcels_.notify_one();
}

std::optional<Parcel> Inbox::take(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  if (!has_parcels_.wait_until(lock, deadline, [&] { return !parcels_.empty(); })) return std::nullopt;
  Parcel parcel = std::move(parcels_.front());
  parcels_.pop_front();
  bytes_ -= weight_of(parcel);
  return parcel;
}

void Inbox::divert(std::set<std::size_t> channels, Express express) {
  const std::scoped_lock locks(express_mutex_, mutex_);
  diverted_ = std::move(channels);
  express_ = std::move(express);
  for (Parcel& parcel : std::exchange(parcels_, {})) {
    if (diverted_.contains(parcel.channel)) {
      bytes_ -= weight_of(parcel);
      express_(parcel);
    } else {
      parcels_.push_back(std::move(parcel));
    }
  }
}

std::map<std::size_t, std::size_t> Inbox::refused() const {
  const std::scoped_lock lock(mutex_);
  return refused_;
}

}  // namespace plait::live
