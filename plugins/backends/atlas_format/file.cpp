#include "plugins/backends/atlas_format/file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <utility>

#include "plugins/backends/atlas_format/wire.hpp"

namespace plait::atlas {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMagic = "\211ATLAS\r\n";
constexpr std::uint64_t kHeaderSize = 12;
constexpr std::uint64_t kEntrySize = 32;
constexpr std::uint64_t kFooterSize = 24;

std::uint64_t checksum_of(std::string_view bytes) { return XXH64(bytes.data(), bytes.size(), 0); }

void flush_to_disk(const fs::path& path) {
  const int file = ::open(path.c_str(), O_WRONLY | O_CLOEXEC);
  const int cause = file < 0 || ::fsync(file) != 0 ? errno : 0;
  if (file >= 0) ::close(file);
  if (cause != 0) throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

Writer::Writer(fs::path path) : path_(std::move(path)), part_(path_.string() + ".part"), file_(part_) {
  std::string header(kMagic);
  put(header, kFormatVersion);
  file_.write(header);
}

Writer::~Writer() {
  std::error_code renamed;
  fs::remove(part_, renamed);
}

void Writer::add(const Visit& visit) {
  add_block("PATH", {visits_, 0, 0}, encode(visit.trajectory));
  int number = 0;
  for (const View& view : visit.views) add_block("VIEW", {visits_, number++, 0}, encode(view));
  ++visits_;
}

void Writer::add_block(std::string_view kind, const Key& key, std::string_view bytes) {
  file_.write(bytes);
  directory_ += kind;
  for (const std::int32_t part : key) put(directory_, part);
  put<std::uint64_t>(directory_, bytes.size());
  put(directory_, checksum_of(bytes));
}

void Writer::close() {
  std::string footer;
  put<std::uint64_t>(footer, directory_.size() / kEntrySize);
  put(footer, checksum_of(directory_));
  file_.write(directory_ + footer + std::string(kMagic));
  file_.close();
  flush_to_disk(part_);
  fs::rename(part_, path_);
}

template <class Work>
auto Reader::naming_the_file(Work&& work) {
  try {
    return work();
  } catch (const Damage& damage) {
    throw InputError(fmt::format("the atlas {} is damaged: {}; copy it again, or make it anew with `plait run --atlas`",
                                 path_.string(), damage.what()));
  }
}

Reader::Reader(fs::path path) : path_(std::move(path)) {
  std::error_code error;
  if (fs::is_directory(path_, error)) {
    throw InputError(fmt::format("{} is a folder; name the atlas itself, which `plait run --atlas` writes as {}",
                                 path_.string(), (path_ / "atlas").string()));
  }
  const std::uint64_t size = fs::file_size(path_, error);
  if (!error) file_.open(path_, std::ios::binary);
  if (!error && !file_) error.assign(errno, std::generic_category());
  if (error) throw InputError(fmt::format("cannot read the atlas {}: {}", path_.string(), error.message()));
  naming_the_file([&] {
    if (!kMagic.starts_with(read(0, std::min(size, kMagic.size())))) {
      throw InputError(path_.string() + " is not an atlas; `plait run --atlas` writes one");
    }
    read_header();
    read_directory(size);
  });
}

void Reader::read_header() {
  const auto version = Cursor(read(kMagic.size(), sizeof(kFormatVersion))).get<std::uint32_t>();
  if (version == 0) throw Damage("its format version is 0");
  if (version <= kFormatVersion) return;
  throw InputError(fmt::format("the atlas {} has format version {}, and this Plait reads up to {}; use a newer Plait",
                               path_.string(), version, kFormatVersion));
}

void Reader::read_directory(std::uint64_t file_size) {
  const std::string footer = file_size < kHeaderSize + kFooterSize ? "" : read(file_size - kFooterSize, kFooterSize);
  if (!footer.ends_with(kMagic)) throw Damage("its end is missing");
  Cursor end(footer);
  const auto entries = end.get<std::uint64_t>();
  if (entries > (file_size - kHeaderSize - kFooterSize) / kEntrySize) throw Damage("its directory does not fit in it");
  const std::uint64_t blocks_end = file_size - kFooterSize - entries * kEntrySize;
  const std::string directory = read(blocks_end, entries * kEntrySize);
  if (checksum_of(directory) != end.get<std::uint64_t>()) throw Damage("its directory fails its checksum");

  std::uint64_t offset = kHeaderSize;
  for (Cursor cursor(directory); !cursor.rest().empty();) {
    const std::string kind(cursor.take(4));
    Key key;
    for (int& part : key) part = cursor.get<std::int32_t>();
    const Block block{offset, cursor.get<std::uint64_t>(), cursor.get<std::uint64_t>()};
    if (block.size > blocks_end - offset) throw Damage("a block does not fit in it");
    if (kind == "TILE" && corner_of(key).cwiseAbs().maxCoeff() > kFarthest) throw Damage("a tile is out of bounds");
    if (!blocks_[kind].emplace(key, block).second) throw Damage("a block is listed twice");
    read(block);
    offset += block.size;
  }
  if (offset != blocks_end) throw Damage("some of its bytes are in no block");
}

std::string Reader::read(std::uint64_t offset, std::uint64_t size) {
  std::string bytes(size, '\0');
  file_.clear();
  file_.seekg(static_cast<std::streamoff>(offset));
  if (!file_.read(bytes.data(), std::ssize(bytes))) throw Damage("its end is missing");
  return bytes;
}

std::string Reader::read(const Block& block) {
  std::string bytes = read(block.offset, block.size);
  if (checksum_of(bytes) == block.checksum) return bytes;
  throw Damage(fmt::format("the block at byte {} fails its checksum", block.offset));
}

std::vector<Key> Reader::tiles() const {
  std::vector<Key> keys;
  if (const auto found = blocks_.find("TILE"); found != blocks_.end()) {
    for (const auto& [key, block] : found->second) keys.push_back(key);
  }
  return keys;
}

Tile Reader::tile(const Key& key) {
  return naming_the_file([&] { return decode_tile(read(blocks_.at("TILE").at(key))); });
}

std::vector<Visit> Reader::visits() {
  return naming_the_file([&] {
    std::vector<Visit> all;
    for (const auto& [key, block] : blocks_["PATH"]) {
      if (key[0] != std::ssize(all)) throw Damage("a visit is missing");
      all.push_back({decode_trajectory(read(block)), {}});
    }
    for (const auto& [key, block] : blocks_["VIEW"]) {
      if (key[0] < 0 || key[0] >= std::ssize(all)) throw Damage("a view belongs to no visit");
      std::vector<View>& views = all[key[0]].views;
      views.push_back(decode_view(read(block)));
      if (views.size() > 1 && views.back().stamp <= views.rbegin()[1].stamp) throw Damage("its views are out of order");
    }
    return all;
  });
}

}  // namespace plait::atlas
