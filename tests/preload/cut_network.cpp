// Preloaded, it fails the sockets of a process once the file cut.PID exists. Only NCCL reads with recv by then.

#include <cerrno>
#include <string>

#include <sys/socket.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the C library's names are reserved
extern "C" ssize_t recv(int socket, void* buffer, size_t bytes, int flags) {
  const std::string sign = "cut." + std::to_string(getpid());
  if (access(sign.c_str(), F_OK) != 0) return recvfrom(socket, buffer, bytes, flags, nullptr, nullptr);
  errno = ECONNRESET;
  return -1;
}
