#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "plait/output.hpp"
#include "plugins/backends/atlas_format/contents.hpp"

namespace plait::atlas {

/// Raised only for a change that older readers would get wrong. They skip blocks of a kind that they do not know.
inline constexpr std::uint32_t kFormatVersion = 1;

/// Writes beside `path`, and takes that name only when the atlas is whole and on the disk.
class Writer {
 public:
  /// Throws InputError if it cannot write there.
  explicit Writer(std::filesystem::path path);
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer();

  void add(const Visit& visit);
  void add(const Key& key, const Tile& tile) { add_block("TILE", key, encode(tile)); }
  /// `kind` has four letters.
  void add_block(std::string_view kind, const Key& key, std::string_view bytes);
  void close();

 private:
  std::filesystem::path path_;
  std::filesystem::path part_;
  OutputFile file_;
  std::string directory_;
  int visits_ = 0;
};

/// An open atlas. Every fault of the file is an InputError with its name and the cause.
class Reader {
 public:
  /// Checks every checksum, so that damage shows before a run and not in the middle of it.
  explicit Reader(std::filesystem::path path);

  std::vector<Key> tiles() const;
  Tile tile(const Key& key);
  std::vector<Visit> visits();

 private:
  struct Block {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint64_t checksum = 0;
  };

  void read_header();
  void read_directory(std::uint64_t file_size);
  std::string read(std::uint64_t offset, std::uint64_t size);
  std::string read(const Block& block);
  template <class Work>
  auto naming_the_file(Work&& work);

  std::filesystem::path path_;
  std::ifstream file_;
  std::map<std::string, std::map<Key, Block>, std::less<>> blocks_;  ///< By kind.
};

}  // namespace plait::atlas
