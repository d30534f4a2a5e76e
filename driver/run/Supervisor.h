#pragma once

#include "driver/run/Settings.h"
#include "runtime-shim/client/Tally.h"

namespace kcheck::run {

/// Runs a program with the interposer preloaded, and gives each of its processes a worker.
class Supervisor {
public:
  /// Both throw InputError.
  Supervisor(shim::Mode mode, Settings settings);
  /// Returns the program's exit status, or 128 plus the signal that ended it.
  int run(const std::vector<std::string> &command);

  Supervisor(const Supervisor &) = delete;
  Supervisor &operator=(const Supervisor &) = delete;
  ~Supervisor();

  const shim::Tally &tally() const { return *counts; }
  /// As they were given, and with the run's own files.
  Settings settings;

private:
  struct Folder {
    Folder();
    Folder(const Folder &) = delete;
    Folder &operator=(const Folder &) = delete;
    ~Folder();
    std::string path;
  };

  void prepareEnvironment() const;
  void startWorker();
  void collect(int signal, int program, int &status);

  Folder folder;
  shim::Tally *counts = nullptr;
  int listener = -1;
  std::vector<int> workers;
};

} // namespace kcheck::run
