#pragma once

#include <cstddef>

namespace plait::live {

/// What this process's UDP sockets had to throw away, because their buffers were full.
struct SocketLosses {
  std::size_t datagrams = 0;
  std::size_t buffer_bytes = 0;  ///< Of a socket that lost some.
};

/// It asks the kernel, and so serves any middleware.
SocketLosses socket_losses();

}  // namespace plait::live
