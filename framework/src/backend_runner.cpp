#include "backend_runner.hpp"

#include <chrono>
#include <limits>
#include <utility>

#include "blame.hpp"
#include "plait/parallel.hpp"
#include "stopwatch.hpp"

namespace plait {

BackendRunner::BackendRunner(std::vector<Backend*> backends, int lag)
    : backends_(std::move(backends)), lag_(static_cast<std::size_t>(lag)) {
  if (thread_limit() > 1) start_worker();
}

void BackendRunner::start_worker() {
  if (backends_.empty() || worker_.joinable()) return;
  worker_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

void BackendRunner::stop_waiting() {
  patient_ = false;
  start_worker();
}

void BackendRunner::submit(const Estimate& posterior) {
  Jobs jobs;
  for (Backend* backend : backends_) {
    if (auto job = blaming(*backend, [&] { return backend->collect(posterior); })) {
      jobs.emplace_back(backend, std::move(job));
    }
  }
  constexpr std::size_t kMostOverdue = 600;
  take_until(++frame_, patient_);
  if (promised_.size() > lag_ + kMostOverdue) take_until(promised_.front().due, true);
  if (!jobs.empty()) enqueue(std::move(jobs));
}

void BackendRunner::finish(const State& last) {
  Jobs jobs;
  for (Backend* backend : backends_) jobs.emplace_back(backend, [backend, &last] { backend->finish(last); });
  enqueue(std::move(jobs));
  // The worker must be idle before an earlier job's failure is passed on.
  work_if_alone();
  promised_.back().result.wait();
  drain();
}

void BackendRunner::enqueue(Jobs jobs) {
  Task task([this, batch = std::move(jobs)]() mutable {
    const Stopwatch stopwatch(busy_milliseconds_);
    for (const auto& [backend, job] : std::exchange(batch, {})) blaming(*backend, job);
    std::optional<Correction> latest;
    for (Backend* backend : backends_) {
      if (auto changed = blaming(*backend, [&] { return backend->correction(); })) latest = std::move(changed);
    }
    return latest;
  });
  promised_.push_back({frame_ + lag_, task.get_future()});
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  wake_.notify_one();
}

void BackendRunner::work_if_alone() {
  for (; !worker_.joinable() && !tasks_.empty(); tasks_.pop_front()) tasks_.front()();
}

void BackendRunner::drain() { take_until(std::numeric_limits<std::size_t>::max(), true); }

void BackendRunner::take_until(std::size_t frame, bool waiting) {
  while (!promised_.empty() && promised_.front().due <= frame) {
    work_if_alone();
    if (!waiting && promised_.front().result.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    auto result = std::move(promised_.front().result);
    promised_.pop_front();
    if (auto changed = result.get()) correction_ = std::move(*changed);
  }
}

void BackendRunner::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (wake_.wait(lock, stop, [this] { return !tasks_.empty(); }) && !stop.stop_requested()) {
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    lock.lock();
  }
}

}  // namespace plait
