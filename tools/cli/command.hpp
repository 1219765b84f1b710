#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace plait::cli {

/// The exit statuses of the `plait` command.
enum ExitStatus : int { kDone = 0, kFailed = 1, kBadInput = 2, kTrackingLost = 3 };

/// One subcommand. Defining a `const Command` at namespace scope adds it to `plait`.
struct Command {
  /// Takes the arguments after the subcommand's name. An InputError that escapes is printed and exits with kBadInput.
  using Handler = int (*)(const std::vector<std::string>& arguments);

  Command(std::string_view command_name, std::string_view command_summary, Handler command_handler) noexcept;

  std::string_view name;
  std::string_view summary;
  Handler handler;
};

}  // namespace plait::cli
