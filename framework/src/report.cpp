#include "plait/report.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace plait {

std::string_view to_string(Status status) {
  if (status == Status::kGood) return "good";
  return status == Status::kDegraded ? "degraded" : "lost";
}

void Report::add(std::string_view name, double value) {
  const std::size_t column = result_->values.size();
  if (new_names_ != nullptr) {
    new_names_->push_back(node_.empty() ? std::string(name) : fmt::format("{}.{}", node_, name));
  } else if (column >= result_->names->size() || !(*result_->names)[column].ends_with(name)) {
    throw std::logic_error(fmt::format("it reported `{}` out of turn; report the same names in every frame", name));
  }
  result_->values.push_back(value);
}

void Report::fault(std::string_view what) { result_->faults.push_back(fmt::format("{}: {}", node_, what)); }

void Report::note(std::string sentence) { result_->notes.push_back(std::move(sentence)); }

void Report::doubt(Status status, std::string_view reason) {
  if (status <= result_->status) return;
  result_->status = status;
  result_->doubt = node_.empty() ? std::string(reason) : fmt::format("{}: {}", node_, reason);
}

}  // namespace plait
