#include "tools/live/sockets.hpp"

#include <linux/sock_diag.h>
#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>

namespace plait::live {

SocketLosses socket_losses() {
  const auto ask = [](int descriptor, int option, auto& answer) {
    socklen_t size = sizeof answer;
    return getsockopt(descriptor, SOL_SOCKET, option, &answer, &size) == 0;
  };
  SocketLosses losses;
  std::error_code ignored;
  for (const std::filesystem::path& open : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(open.filename());
    int type = 0;
    std::array<std::uint32_t, SK_MEMINFO_VARS> memory{};
    if (!ask(descriptor, SO_TYPE, type) || type != SOCK_DGRAM || !ask(descriptor, SO_MEMINFO, memory)) continue;
    if (memory[SK_MEMINFO_DROPS] == 0) continue;
    losses.datagrams += memory[SK_MEMINFO_DROPS];
    losses.buffer_bytes = memory[SK_MEMINFO_RCVBUF] / 2;  // The kernel doubles it, for its own bookkeeping.
  }
  return losses;
}

}  // namespace plait::live
