#include "tools/run/lookout.hpp"

#include <utility>

#include "plait/error.hpp"
#include "plait/preparation.hpp"
#include "tools/run/interrupt.hpp"

namespace plait::run {
namespace {

constexpr int kScansAhead = 400;

}  // namespace

Lookout::Lookout(Source& source, std::function<void()> rewind, rig_check::Watch* watch)
    : source_(&source), rewind_(std::move(rewind)), watch_(watch) {}

std::optional<Message> Lookout::read() {
  std::optional<Message> message = source_->next();
  if (watch_ == nullptr || ++position_ <= watched_) return message;
  watched_ = position_;
  message ? watch_->see(*message) : watch_->finish();
  return message;
}

void Lookout::look_ahead() {
  const std::size_t given = position_;
  try {
    for (int scans = 0; scans < kScansAhead && watch_->suspicious() && !Interrupt::requested();) {
      const std::optional<Message> message = read();
      if (!message) break;
      scans += std::holds_alternative<std::shared_ptr<const Scan>>(message->data) ? 1 : 0;
    }
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): it comes again, after the messages before it.
  }
  watch_->settle_faults();
  watch_->refuse_faults();
  rewind_();
  for (position_ = 0; position_ < given && !Interrupt::requested();) read();
}

std::optional<Message> Lookout::next() {
  if (watch_ != nullptr) {
    watch_->refuse_faults();
    if (watch_->suspicious() && !std::exchange(looked_ahead_, true)) look_ahead();
  }
  const double before = Preparation::seconds();
  std::optional<Message> message = read();
  preparation_seconds_ += Preparation::seconds() - before;
  return message;
}

}  // namespace plait::run
