#include "config/abi.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <fstream>
#include <string>
#include <string_view>

#include "plait/error.hpp"

namespace plait {
namespace {

constexpr Abi kHostAbi = PLAIT_ABI;

template <class Value>
void require_same(const std::filesystem::path& file, std::string_view what, const Value& plugin, const Value& host,
                  std::string_view way_out) {
  if (plugin == host) return;
  throw InputError(
      fmt::format("{} was built with {} {}, but Plait with {}; {}", file.string(), what, plugin, host, way_out));
}

void require_same_sanitizer(const std::filesystem::path& file, std::string_view sanitizer) {
  require_same<std::string_view>(file, "the sanitizer", sanitizer, kHostAbi.sanitizer,
                                 "give both the same -fsanitize option");
}

std::string dotted(std::uint32_t version) {
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

/// Reads parts of a library's file, and refuses to read past its end.
class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& path) : path_(path), stream_(path, std::ios::binary) {
    std::error_code error;
    size_ = std::filesystem::file_size(path, error);
    if (error || !stream_) throw InputError("cannot read " + path.string());
  }

  std::string bytes(std::uint64_t offset, std::uint64_t count) {
    if (offset > size_ || count > size_ - offset) refuse();
    std::string result(count, '\0');
    stream_.seekg(static_cast<std::streamoff>(offset)).read(result.data(), std::ssize(result));
    return result;
  }

  template <class Header>
  Header header(std::uint64_t offset) {
    Header result{};
    bytes(offset, sizeof result).copy(reinterpret_cast<char*>(&result), sizeof result);
    return result;
  }

  [[noreturn]] void refuse() const {
    throw InputError(path_.string() + " is no Plait plugin: it is not a whole 64-bit shared library");
  }

 private:
  std::filesystem::path path_;
  std::ifstream stream_;
  std::uint64_t size_ = 0;
};

}  // namespace

void check_library(const std::filesystem::path& file) {
  ElfFile elf(file);
  const auto header = elf.header<Elf64_Ehdr>(0);
  if (elf.bytes(0, SELFMAG) != ELFMAG || header.e_ident[EI_CLASS] != ELFCLASS64) elf.refuse();
  for (std::uint64_t index = 0; index < header.e_shnum; ++index) {
    const auto section = elf.header<Elf64_Shdr>(header.e_shoff + index * sizeof(Elf64_Shdr));
    if (section.sh_type != SHT_STRTAB || (section.sh_flags & SHF_ALLOC) == 0) continue;
    const std::string dynamic_names = elf.bytes(section.sh_offset, section.sh_size);
    if (dynamic_names.find("__asan_init") != std::string::npos) require_same_sanitizer(file, "address");
    if (dynamic_names.find("__tsan_init") != std::string::npos) require_same_sanitizer(file, "thread");
  }
}

void check_abi(const std::filesystem::path& file, const Abi& plugin) {
  // The version comes first: under another one, the other fields may mean something else.
  require_same(file, "interface version", plugin.interface_version, kHostAbi.interface_version,
               "build it again against this Plait");
  require_same<std::string_view>(file, "the standard library", plugin.standard_library, kHostAbi.standard_library,
                                 "build it again with Plait's");
  require_same(file, "Eigen", dotted(plugin.eigen_version), dotted(kHostAbi.eigen_version),
               "build it again with Plait's");
  require_same(file, "an Eigen alignment of", plugin.eigen_alignment, kHostAbi.eigen_alignment,
               "give both the same -march option, which is none by default");
  require_same_sanitizer(file, plugin.sanitizer);
}

}  // namespace plait
