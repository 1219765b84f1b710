#include "plugins/sources/containers/parts.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <array>
#include <cstdlib>
#include <fstream>

#include "plait/parallel.hpp"
#include "plugins/sources/containers/compression.hpp"
#include "plugins/sources/decoding/file.hpp"

namespace plait::sources {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kMetadata = "metadata.yaml";
constexpr std::size_t kMaxMetadataBytes = 16 << 20;
constexpr std::size_t kCopyBytes = 2 << 20;
constexpr std::uint64_t kMaxCompressionRatio = 1000;

using Opener = std::unique_ptr<Container> (*)(const fs::path&);

Opener opener_for(std::string_view start) {
  if (start.starts_with("#ROSBAG V2.0\n")) return open_ros1_bag;
  if (start.starts_with("\x89MCAP0\r\n")) return open_mcap;
  if (start.starts_with("SQLite format 3")) return open_db3;
  return nullptr;
}

std::string start_of(const fs::path& path) {
  File file(path);
  return std::string(as_text(file.view(0, std::min<std::uint64_t>(file.size(), 32))));
}

bool is_named_as_part(fs::path path) {
  if (path.extension() == ".zstd" || path.extension() == ".zst" || path.extension() == ".active") path = path.stem();
  return path.extension() == ".bag" || path.extension() == ".db3" || path.extension() == ".mcap";
}

std::vector<fs::path> parts_in(const fs::path& folder) {
  std::vector<fs::path> parts;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    const fs::path& path = entry.path();
    if (!entry.is_regular_file(error) || !is_named_as_part(path) || path.filename().string().starts_with('.')) continue;
    // Playing a compressed recording leaves the decompressed files beside it.
    if (path.extension() != ".zstd" || !fs::exists(folder / path.stem(), error)) parts.push_back(path);
  }
  std::ranges::sort(parts);
  return parts;
}

/// The files say all that is needed to read them. The metadata, if it survived, tells only whether one is missing.
void check_against_metadata(const fs::path& folder) {
  std::error_code error;
  if (fs::file_size(folder / kMetadata, error) > kMaxMetadataBytes || error) return;
  std::vector<std::string> names;
  try {
    const YAML::Node metadata = YAML::LoadFile(folder / kMetadata);
    names = metadata["rosbag2_bagfile_information"]["relative_file_paths"].as<std::vector<std::string>>();
  } catch (const YAML::Exception&) {
    return;
  }
  for (const fs::path name : names) {
    const fs::path path = folder / name.filename();
    const bool has_twin =
        fs::exists(path.extension() == ".zstd" ? folder / path.stem() : fs::path(path) += ".zstd", error);
    if (fs::exists(path, error) || has_twin) continue;
    throw InputError(fmt::format("{} is missing, though {} lists it; restore it, or remove {} to read the rest",
                                 path.string(), kMetadata, kMetadata));
  }
}

/// A file that has a name only while this object lives. Whoever opened it by then can go on reading it.
class TemporaryFile {
 public:
  TemporaryFile() {
    std::error_code error;
    std::string name = fs::temp_directory_path(error) / "plait-XXXXXX";
    const int descriptor = error ? -1 : ::mkstemp(name.data());
    if (descriptor < 0) throw Damage("no temporary file can be made to decompress it; set TMPDIR to a writable folder");
    ::close(descriptor);
    path_ = name;
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { ::unlink(path_.c_str()); }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// A zstd frame can only be decompressed in order, so all that a second thread can do is to write the piece before.
void decompress_file(const fs::path& from, const fs::path& to) {
  File file(from);
  std::ofstream output(to, std::ios::binary);
  const Inflater step = make_inflater(Compression::kZstd);
  Bytes in;
  std::uint64_t read = 0;
  const auto fill = [&](Buffer& buffer) {
    auto out = buffer.room(kCopyBytes);
    for (bool hungry = false; !out.empty() && !(hungry && read == file.size());) {
      if (hungry) in = file.view(read, std::min<std::uint64_t>(kCopyBytes, file.size() - read));
      if (hungry) read += in.size();
      step(in, out);
      hungry = in.empty();
    }
    return buffer.first(kCopyBytes - out.size());
  };
  std::array<Buffer, 2> buffers;
  std::uint64_t written = 0;
  for (Bytes piece = fill(buffers[0]); !piece.empty() && output;) {
    const std::string_view text = as_text(piece);
    written += text.size();
    if (written > kMaxMessageBytes + kMaxCompressionRatio * (read - in.size())) {
      throw Damage("it grows over a thousandfold when decompressed; if that is right, run `zstd -d` on it first");
    }
    std::swap(buffers[0], buffers[1]);
    parallel_chunks(2, 1, [&](std::size_t task, std::size_t /*end*/) {
      if (task == 0) piece = fill(buffers[0]);
      if (task == 1) output << text;
    });
  }
  output.close();
  if (!output) {
    throw Damage(
        fmt::format("there is no room to decompress it in {}; set TMPDIR to a larger disk", to.parent_path().string()));
  }
}

std::unique_ptr<Container> open_plain_part(const fs::path& path) {
  const std::string start = start_of(path);
  if (const Opener open = opener_for(start)) return open(path);
  if (start.empty()) throw Damage("the file is empty");
  if (start.starts_with("#ROS")) throw Damage("it is not in version 2.0 of the bag format; run `rosbag fix` on it");
  if (start.starts_with("version https://git-lfs")) throw Damage("it is only a Git LFS pointer; run `git lfs pull`");
  throw Damage("it does not start as a ROS 1 bag, an MCAP file or an SQLite database does");
}

}  // namespace

bool is_recording(const fs::path& path) {
  std::error_code error;
  if (fs::is_directory(path, error)) return !parts_in(path).empty();
  if (is_named_as_part(path) || path.filename() == kMetadata) return true;
  try {
    return opener_for(start_of(path)) != nullptr;
  } catch (const InputError&) {
    return false;
  }
}

std::vector<fs::path> parts_of(const fs::path& path) {
  std::error_code error;
  const fs::path place = path.filename() == kMetadata ? fs::absolute(path).parent_path() : path;
  if (!fs::is_directory(place, error)) return {path};
  check_against_metadata(place);
  std::vector<fs::path> parts = parts_in(place);
  if (parts.empty()) throw InputError(fmt::format("{} holds no .bag, .db3 or .mcap file", place.string()));
  return parts;
}

std::unique_ptr<Container> open_part(const fs::path& path) {
  if (!start_of(path).starts_with(kZstdMagic)) return open_plain_part(path);
  const TemporaryFile plain;
  decompress_file(path, plain.path());
  return open_plain_part(plain.path());
}

}  // namespace plait::sources
