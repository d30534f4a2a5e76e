#include "runtime-shim/client/Connection.h"

#include <cstring>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kcheck::shim {

void Connection::connect() {
  sockaddr_un address{AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  socket = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (socket < 0 ||
      ::connect(socket, reinterpret_cast<sockaddr *>(&address), sizeof address) != 0) {
    const std::string cause = std::strerror(errno);
    close();
    throw WorkerError("cannot reach kcheck run: " + cause, false);
  }
}

void Connection::spawn() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw WorkerError(std::string("cannot make a socket: ") + std::strerror(errno), false);
  socket = ends[0];

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  // In a group of its own, so that a Ctrl-C which the program handles does not end it.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::string command = "runtime-worker";
  std::array<char *, 3> words{path.data(), command.data(), nullptr};
  const int error =
      posix_spawnp(&worker, path.c_str(), &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  ::close(ends[1]);
  if (error != 0) {
    worker = 0;
    close();
    throw WorkerError("cannot start '" + path + "': " + std::strerror(error), false);
  }
}

void Connection::close() {
  // A child of this process may hold the socket too, so the worker is told outright.
  if (worker != 0 && owner == getpid()) {
    shutdown(socket, SHUT_RDWR);
    while (waitpid(worker, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  if (socket >= 0)
    ::close(socket);
  socket = -1;
  worker = 0;
}

Message Connection::ask(const std::string &verb, Message request) {
  if (socket < 0 || owner != getpid()) {
    close();
    owner = getpid();
    if (way == Way::Socket)
      connect();
    else
      spawn();
  }
  request.add("version", protocolVersion).add("verb", verb);
  std::optional<Message> reply;
  if (sendMessage(socket, request))
    reply = receiveMessage(socket);
  if (!reply) {
    close();
    throw WorkerError("kcheck's worker ended without an answer", false);
  }
  if (!reply->text("error").empty())
    throw WorkerError(reply->text("error"), reply->number("internal") == 0);
  return std::move(*reply);
}

} // namespace kcheck::shim
