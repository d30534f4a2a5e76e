#include "driver/run/Supervisor.h"

#include "analyzer/support/InputError.h"
#include "driver/run/Service.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <filesystem>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kcheck::run {
namespace {

namespace fs = std::filesystem;

void require(bool succeeded, const std::string &action) {
  if (!succeeded)
    throw InputError("cannot " + action + ": " + std::strerror(errno));
}

void prepend(const char *variable, const std::string &entry) {
  const char *rest = std::getenv(variable);
  setenv(variable, (rest && *rest ? entry + ":" + rest : entry).c_str(), 1);
}

} // namespace

Supervisor::Folder::Folder() {
  // A socket's path is short, and LD_PRELOAD splits at spaces and colons.
  const char *given = std::getenv("TMPDIR");
  const bool isUsable =
      given && *given == '/' && std::strlen(given) < 64 && !std::strpbrk(given, " :");
  path = std::string(isUsable ? given : "/tmp") + "/kcheck-run-XXXXXX";
  require(mkdtemp(path.data()) != nullptr, "make " + path);
}

Supervisor::Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

Supervisor::Supervisor(shim::Mode mode, Settings given) : settings(std::move(given)) {
  settings.scratchFolder = folder.path + "/headers";
  settings.faultList = folder.path + "/faults";
  const int file =
      open((folder.path + shim::tallyName).c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  require(file >= 0 && ftruncate(file, sizeof(shim::Tally)) == 0, "write in " + folder.path);
  void *mapping = mmap(nullptr, sizeof(shim::Tally), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  close(file);
  require(mapping != MAP_FAILED, "map a file in " + folder.path);
  counts = new (mapping) shim::Tally{mode};

  sockaddr_un address{AF_UNIX};
  (folder.path + shim::socketName).copy(address.sun_path, sizeof address.sun_path - 1);
  listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  require(listener >= 0 &&
              bind(listener, reinterpret_cast<sockaddr *>(&address), sizeof address) == 0 &&
              listen(listener, SOMAXCONN) == 0,
          "open a socket in " + folder.path);
}

Supervisor::~Supervisor() {
  close(listener);
  for (const pid_t worker : workers) {
    kill(worker, SIGKILL);
    waitpid(worker, nullptr, 0);
  }
  munmap(counts, sizeof(shim::Tally));
}

void Supervisor::prepareEnvironment() const {
  const fs::path installed =
      fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/kcheck";
  if (!exists(installed / "libkcheck_preload.so"))
    throw InputError("this installation lacks " + (installed / "libkcheck_preload.so").string());
  // A link, as the installation's own path may hold a space or a colon.
  fs::create_directory_symlink(installed, folder.path + "/lib");
  prepend("LD_PRELOAD", folder.path + "/lib/libkcheck_preload.so");
  prepend("PYTHONPATH", folder.path + "/lib/site");
  setenv(shim::folderVariable, folder.path.c_str(), 1);
  // A kernel from CuPy's disk cache never passes through NVRTC, and so has no source.
  setenv("CUPY_CACHE_IN_MEMORY", "1", 0);
  // XLA then asks the driver for each array, where it would cut them from one slab.
  setenv("XLA_PYTHON_CLIENT_ALLOCATOR", "cuda_async", 0);
}

void Supervisor::startWorker() {
  const int connection = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
  if (connection < 0)
    return;
  const pid_t worker = fork();
  if (worker == 0) {
    close(listener);
    try {
      serve(connection, settings);
    } catch (const std::exception &) {
      _exit(1);
    }
    _exit(0);
  }
  if (worker > 0)
    workers.push_back(worker);
  close(connection);
}

void Supervisor::collect(int signal, int program, int &status) {
  if (signal != SIGCHLD) {
    kill(program, signal);
    return;
  }
  int result = 0;
  for (pid_t child = 0; (child = waitpid(-1, &result, WNOHANG)) > 0;) {
    std::erase(workers, child);
    if (child == program)
      status = WIFSIGNALED(result) ? 128 + WTERMSIG(result) : WEXITSTATUS(result);
  }
}

int Supervisor::run(const std::vector<std::string> &command) {
  prepareEnvironment();
  sigset_t handled, before;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP})
    sigaddset(&handled, signal);
  std::signal(SIGCHLD, SIG_DFL);
  sigprocmask(SIG_BLOCK, &handled, &before);
  const int signals = signalfd(-1, &handled, SFD_CLOEXEC);
  require(signals >= 0, "watch for signals");

  std::vector<char *> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i)
    words[i] = const_cast<char *>(command[i].c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &before);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t program = 0;
  const int error = posix_spawnp(&program, words[0], nullptr, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  errno = error;
  require(error == 0, "run '" + command.front() + "'");

  int status = -1;
  while (status < 0) {
    std::array<pollfd, 2> events{{{listener, POLLIN}, {signals, POLLIN}}};
    poll(events.data(), events.size(), -1);
    if (events[0].revents != 0)
      startWorker();
    signalfd_siginfo received{};
    if (events[1].revents == 0 || read(signals, &received, sizeof received) <= 0)
      continue;
    // What the terminal sends has reached the program already.
    if (received.ssi_code != SI_KERNEL)
      collect(static_cast<int>(received.ssi_signo), program, status);
  }
  close(signals);
  return status;
}

} // namespace kcheck::run
