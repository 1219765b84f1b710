#include "tools/bench/libraries.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <vector>

#include "plait/installation.hpp"

namespace plait::bench {
namespace {

namespace fs = std::filesystem;

/// Asking the loader gives the very file that it chose. Null if it has loaded none by that name.
const link_map* loaded(const char* name) {
  void* const handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  link_map* library = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &library);
  dlclose(handle);
  return library;
}

std::vector<const char*> needed_by(const link_map& library) {
  ElfW(Addr) strings = 0;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
  }
  if (strings < library.l_addr) strings += library.l_addr;  // Where the loader leaves the table unrelocated.
  std::vector<const char*> names;
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as integers.
    if (entry->d_tag == DT_NEEDED) names.push_back(reinterpret_cast<const char*>(strings + entry->d_un.d_val));
  }
  return names;
}

/// A security update of the C library should not cost a week of runs. A packaged Plait lies there too, though.
bool is_the_systems(const fs::path& file) {
  constexpr std::array kFolders = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"};
  return std::ranges::any_of(kFolders, [&](const char* folder) { return file.native().starts_with(folder); }) &&
         !file.filename().native().starts_with("libplait");
}

void add_needed(const link_map& library, std::set<fs::path>& files) {
  for (const char* name : needed_by(library)) {
    const link_map* needed = loaded(name);
    if (needed == nullptr || is_the_systems(needed->l_name)) continue;
    if (files.insert(needed->l_name).second) add_needed(*needed, files);
  }
}

}  // namespace

fs::path own_library() {
  Dl_info library{};
  dladdr(version().data(), &library);
  return library.dli_fname != nullptr ? library.dli_fname : "";
}

std::set<fs::path> libraries_of(const fs::path& plugin) {
  std::set<fs::path> files;
  if (const link_map* library = loaded(plugin.c_str())) add_needed(*library, files);
  files.erase(own_library());
  return files;
}

}  // namespace plait::bench
