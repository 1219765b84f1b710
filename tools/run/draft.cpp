#include "tools/run/draft.hpp"

namespace plait::run {

namespace fs = std::filesystem;

Draft::Draft(Folder& folder) : folder_(&folder), path_(folder.path() / "plait-unfinished") {
  std::error_code ignored;
  folder_is_new_ = !fs::exists(folder.path(), ignored);
  folder.create();
  fs::remove_all(path_);
  fs::create_directory(path_);
}

Draft::~Draft() {
  if (kept_) return;
  std::error_code ignored;
  fs::remove_all(path_, ignored);
  if (folder_is_new_) fs::remove(folder_->path(), ignored);
}

void Draft::publish() {
  kept_ = true;
  const Files files = files_in(path_);
  folder_->refuse_to_overwrite(files);
  folder_->clear();
  const std::set<fs::path> parents_first(files.begin(), files.end());
  for (const fs::path& file : parents_first) {
    if (fs::is_directory(path_ / file)) {
      fs::create_directory(folder_->path() / file);
    } else {
      fs::rename(path_ / file, folder_->path() / file);
    }
  }
  fs::remove_all(path_);
  path_ = folder_->path();
  folder_->record();
}

void Draft::salvage() {
  kept_ = true;
  if (!folder_->has_results()) publish();
}

}  // namespace plait::run
