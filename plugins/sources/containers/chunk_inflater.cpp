#include "plugins/sources/containers/chunk_inflater.hpp"

#include <algorithm>

#include "plait/parallel.hpp"

namespace plait::sources {
namespace {

constexpr std::uint64_t kMostReadyBytes = 64 << 20;
/// Each sensor's first messages are read several times before a run. In bz2 that would take seconds, so this much of
/// the start is kept until a reading gets well past it.
constexpr std::uint64_t kOpeningBytes = 20 << 20;
constexpr std::uint64_t kPastOpening = 32 << 20;
/// So that a file of tiny chunks cannot make the lists long.
constexpr std::size_t kMostListedChunks = 256;

}  // namespace

std::size_t ChunkInflater::batch_size(Compression compression) {
  // Two for each thread, because chunks differ in size. lz4 is nearly as quick as the copy that a batch takes.
  const auto threads = static_cast<std::size_t>(thread_limit());
  return threads > 1 && (compression == Compression::kBz2 || compression == Compression::kZstd) ? 2 * threads : 0;
}

std::shared_ptr<ChunkInflater::Inflated> ChunkInflater::unused() {
  const auto found = std::ranges::find_if(pool_, [](const auto& chunk) { return chunk.use_count() == 1; });
  if (found != pool_.end()) return *found;
  auto added = std::make_shared<Inflated>();
  if (pool_.size() < kMostListedChunks) pool_.push_back(added);
  return added;
}

std::uint64_t ChunkInflater::ready_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& entry : ready_) bytes += entry.second.chunk->records.size();
  return bytes;
}

void ChunkInflater::prepare(const std::vector<Extent>& extents) {
  struct Job {
    Extent extent;
    Bytes stored;
    std::shared_ptr<Inflated> chunk;
  };
  std::vector<Job> jobs;
  std::uint64_t bytes = ready_bytes();
  for (const Extent& extent : extents) {
    if (ready_.contains(extent.begin)) continue;
    bytes += std::max(extent.stored, extent.inflated);
    if (bytes > kMostReadyBytes || ready_.size() + jobs.size() >= kMostListedChunks) break;
    const Bytes stored = file_->view(extent.begin, extent.stored);
    if (stored_.size() == jobs.size()) stored_.emplace_back();
    const std::span<std::uint8_t> copy = stored_[jobs.size()].room(stored.size());
    std::copy_n(stored.data(), stored.size(), copy.data());
    jobs.push_back({extent, copy, unused()});
  }
  parallel_chunks(jobs.size(), 1, [&jobs](std::size_t index, std::size_t /*end*/) {
    auto& [extent, stored, chunk] = jobs[index];
    try {
      chunk->records = inflate(extent.compression, stored, extent.inflated, extent.inflated, chunk->buffer);
    } catch (const Damage&) {
      chunk.reset();  // It is damaged, or larger than it claims. take() finds out which.
    }
  });
  for (Job& job : jobs) {
    if (job.chunk) ready_[job.extent.begin] = {std::move(job.chunk)};
  }
}

std::shared_ptr<const ChunkInflater::Inflated> ChunkInflater::take(const Extent& extent) {
  std::shared_ptr<const Inflated> chunk;
  if (const auto ready = ready_.extract(extent.begin)) {
    chunk = ready.mapped().chunk;
  } else {
    const std::shared_ptr<Inflated> made = unused();
    const Bytes stored = file_->view(extent.begin, extent.stored);
    made->records = inflate(extent.compression, stored, extent.inflated, kMaxChunkBytes, made->buffer);
    chunk = made;
  }

  const bool was_opening = taken_bytes_ <= kPastOpening;
  taken_bytes_ += chunk->records.size();
  if (extent.compression != Compression::kBz2 || !was_opening) return chunk;
  if (taken_bytes_ > kPastOpening) {
    std::erase_if(ready_, [](const auto& entry) { return entry.second.taken; });
    pool_.clear();
  } else if (taken_bytes_ <= kOpeningBytes && ready_.size() < kMostListedChunks / 2) {
    ready_[extent.begin] = {chunk, true};
  }
  return chunk;
}

void ChunkInflater::restart() {
  if (taken_bytes_ > kPastOpening || ready_bytes() > kMostReadyBytes / 2 + kOpeningBytes) release();
  taken_bytes_ = 0;
}

void ChunkInflater::release() {
  ready_.clear();
  stored_.clear();
  pool_.clear();
}

}  // namespace plait::sources
