#pragma once

#include "runtime-shim/client/Protocol.h"

#include <stdexcept>
#include <sys/types.h>

namespace kcheck::shim {

struct WorkerError : std::runtime_error {
  WorkerError(const std::string &message, bool blamesInput)
      : std::runtime_error(message), blamesInput(blamesInput) {}
  bool blamesInput;
};

/// A line to a worker. It is opened when first used, and again after a fork or the worker's death.
class Connection {
public:
  enum class Way { Socket, Spawn };

  /// `path` is a socket that `kcheck run` listens on, or the kcheck program.
  Connection(Way way, std::string path) : way(way), path(std::move(path)) {}
  Connection(const Connection &) = delete;
  Connection &operator=(const Connection &) = delete;
  ~Connection() { close(); }

  /// Throws WorkerError.
  Message ask(const std::string &verb, Message request);
  /// Has the worker print a line. Throws WorkerError.
  void tell(const std::string &severity, const std::string &text) {
    ask("tell", Message().add("severity", severity).add("text", text));
  }

private:
  void connect();
  void spawn();
  void close();

  Way way;
  std::string path;
  int socket = -1;
  pid_t owner = 0, worker = 0;
};

} // namespace kcheck::shim
