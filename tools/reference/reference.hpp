#pragma once

#include <string>
#include <vector>

#include "plait/installation.hpp"

/// What plugins declare about themselves, written out for people and for editors.
namespace plait::reference {

/// One plugin, for the terminal.
std::string plain_text(const Plugin& plugin);
/// The reference page.
std::string markdown(const std::vector<Plugin>& plugins);
/// A JSON Schema (draft 7) of pipeline files.
std::string schema(const std::vector<Plugin>& plugins);

}  // namespace plait::reference
