#include "plugins/sources/containers/chunked_file.hpp"

#include <fmt/core.h>

#include <utility>

namespace plait::sources {

Bytes Region::view(std::uint64_t offset, std::uint64_t count) const {
  if (!holds(offset, count)) throw Damage("a record runs past the end of its chunk or file");
  return file_ != nullptr ? file_->view(begin_ + offset, count) : bytes_.subspan(offset, count);
}

std::vector<std::string> ChunkedFile::notes() const {
  std::vector<std::string> notes;
  if (cut_short_) notes.emplace_back("it was cut short and has no index, so it is read up to its last whole message");
  if (!damage_.empty()) {
    notes.push_back(fmt::format("messages were skipped in {} damaged chunk(s), the first near byte {}: {}",
                                damage_.size(), damage_.begin()->first, damage_.begin()->second));
  }
  return notes;
}

void ChunkedFile::declare_channel(std::uint32_t id, Channel channel) {
  if (channel_of_id_.contains(id)) return;
  add_channel(std::move(channel));
  channel_of_id_[id] = channels().size() - 1;
}

void ChunkedFile::add_chunk(Chunk chunk) {
  if (chunk.interval.empty()) return;
  widen_interval(chunk.interval);
  chunks_.push_back(std::move(chunk));
}

void ChunkedFile::add_listed(Chunk chunk, const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) {
    chunk.interval.include({entry.recorded, entry.recorded});
    if (channel_of_id_.contains(entry.id)) chunk.ids.push_back(entry.id);
  }
  std::ranges::sort(chunk.ids);
  chunk.ids = std::vector(chunk.ids.begin(), std::unique(chunk.ids.begin(), chunk.ids.end()));
  add_chunk(std::move(chunk));
}

void ChunkedFile::add_unindexed(const Extent& extent) {
  OpenChunk opened;
  opened.extent = extent;
  try {
    add_listed({extent.begin, {}, {}, extent}, walk(records_of(opened)));
  } catch (const Damage& damage) {
    damage_.emplace(extent.begin, damage.what());
  }
}

std::uint64_t ChunkedFile::recover_chunk(std::uint64_t position, const Extent& extent) {
  std::uint64_t after = extent.begin + extent.stored;
  const std::vector<Entry> entries = read_index(after);
  // The cut may have taken some index records of the last chunk: those are never as long as this.
  const bool near_the_end = file_.size() - after < extent.inflated + 4096;
  const auto is_known = [&](const Entry& entry) { return channel_of_id_.contains(entry.id); };
  if (entries.empty() || near_the_end || !std::ranges::all_of(entries, is_known)) {
    add_unindexed(extent);
  } else {
    add_listed({position, {}, {}, std::nullopt}, entries);
  }
  return after;
}

void ChunkedFile::forget_chunks() {
  chunks_.clear();
  set_interval({});
}

const Region& ChunkedFile::records_of(OpenChunk& chunk) {
  if (chunk.records) return *chunk.records;
  const Extent& extent = chunk.extent;
  if (extent.compression == Compression::kNone) return chunk.records.emplace(file_, extent.begin, extent.stored);
  chunk.inflated = inflater_.take(extent);
  return chunk.records.emplace(chunk.inflated->records);
}

std::vector<ChunkedFile::Entry> ChunkedFile::entries_of(const Chunk& chunk, OpenChunk& opened) {
  try {
    opened.extent = chunk.unindexed ? *chunk.unindexed : extent_at(chunk.position);
    std::uint64_t after = opened.extent.begin + opened.extent.stored;
    std::vector<Entry> entries = chunk.unindexed ? std::vector<Entry>() : read_index(after);
    return entries.empty() ? walk(records_of(opened)) : entries;
  } catch (const Damage& damage) {
    damage_.emplace(chunk.position, damage.what());
    return {};
  }
}

void ChunkedFile::list(const Visitor& visit) {
  const std::size_t known = channels().size();
  for (const Chunk& chunk : chunks_) {
    OpenChunk opened;
    for (const Entry& entry : entries_of(chunk, opened)) {
      const auto found = channel_of_id_.find(entry.id);
      if (found != channel_of_id_.end() && found->second < known) visit(found->second, entry.recorded);
    }
  }
}

std::optional<std::size_t> ChunkedFile::wanted_channel(std::uint32_t id) const {
  const auto found = channel_of_id_.find(id);
  if (found == channel_of_id_.end() || found->second >= wanted_.size() || !wanted_[found->second]) return std::nullopt;
  return found->second;
}

void ChunkedFile::select(const std::vector<bool>& wanted, const Interval& interval) {
  wanted_ = wanted;
  selected_ = interval;
  pending_ = {};
  current_.reset();
  held_bytes_ = 0;
  waiting_.clear();
  const auto is_wanted = [&](std::uint32_t id) { return wanted_channel(id).has_value(); };
  for (const Chunk& chunk : chunks_) {
    if (!chunk.interval.meets(interval)) continue;
    if (chunk.ids.empty() || std::ranges::any_of(chunk.ids, is_wanted)) waiting_.push_back(&chunk);
  }
  std::ranges::sort(waiting_, std::greater(), [](const Chunk* chunk) { return chunk->interval.first; });
  unprepared_ = waiting_.size();
  only_a_look_ = waiting_.size() <= 2 && chunks_.size() > 8;
  inflater_.restart();
}

void ChunkedFile::prepare_chunks() {
  if (unprepared_ < waiting_.size()) return;
  std::vector<Extent> extents;
  try {
    for (std::size_t batch = 1; unprepared_ > 0 && extents.size() < batch;) {
      const Chunk& chunk = *waiting_[--unprepared_];
      const Extent extent = chunk.unindexed ? *chunk.unindexed : extent_at(chunk.position);
      batch = ChunkInflater::batch_size(extent.compression);
      if (batch > 0) extents.push_back(extent);
    }
    inflater_.prepare(extents);
  } catch (const Damage&) {  // NOLINT(bugprone-empty-catch): it is found again, and noted, when its chunk is read.
  }
}

void ChunkedFile::queue_chunk(const Chunk& chunk) {
  const auto opened = std::make_shared<OpenChunk>();
  for (const Entry& entry : entries_of(chunk, *opened)) {
    const auto channel = wanted_channel(entry.id);
    if (channel && selected_.holds(entry.recorded)) pending_.push({entry, *channel, opened});
  }
  if (opened.use_count() > 1) hold(*opened);
}

void ChunkedFile::hold(OpenChunk& chunk) {
  if (!chunk.records || chunk.held > 0 || chunk.extent.compression == Compression::kNone) return;
  chunk.held = chunk.records->size();
  held_bytes_ += chunk.held;
  if (held_bytes_ > 2 * kMaxChunkBytes) {
    throw InputError("over 2 GiB of its compressed chunks overlap in time; decompress it, or sort it by time");
  }
}

void ChunkedFile::retire_current() {
  if (current_ && current_.use_count() == 1) held_bytes_ -= current_->held;
  current_.reset();
}

std::optional<Packet> ChunkedFile::next() {
  for (;;) {
    retire_current();
    while (!waiting_.empty() &&
           (pending_.empty() || waiting_.back()->interval.first <= pending_.top().entry.recorded)) {
      prepare_chunks();
      queue_chunk(*waiting_.back());
      waiting_.pop_back();
      unprepared_ = std::min(unprepared_, waiting_.size());
    }
    if (pending_.empty()) break;
    const Pending message = pending_.top();
    pending_.pop();
    current_ = message.chunk;
    if (current_->damaged) continue;
    try {
      const Region& records = records_of(*current_);
      hold(*current_);
      return Packet{message.channel, message.entry.recorded, payload_at(records, message.entry.offset)};
    } catch (const Damage& damage) {
      current_->damaged = !current_->records;
      damage_.emplace(current_->extent.begin, damage.what());
    }
  }
  file_.release();
  if (!only_a_look_) inflater_.release();
  return std::nullopt;
}

}  // namespace plait::sources
