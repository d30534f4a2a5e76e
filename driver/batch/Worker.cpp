#include "driver/batch/Worker.h"

#include "analyzer/support/Reason.h"
#include "driver/batch/Process.h"
#include "report/JsonReport.h"
#include "report/Summary.h"
#include "runtime-shim/client/Protocol.h"

#include <llvm/Support/ErrorHandling.h>

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>
#include <utility>

// The child answers a request with an empty message after each compilation, and then the report.

namespace kcheck::batch {
namespace {

using report::LaunchReport;

constexpr std::chrono::milliseconds patrolInterval(50);

std::string textOf(const LaunchReport &launch) { return json::compact(toJson(launch)); }

/// A peer that has died is noticed by the next read.
void send(int socket, std::string text) {
  shim::sendMessage(socket, shim::Message().add("text", std::move(text)));
}

bool isReadable(int socket) {
  pollfd request{socket, POLLIN, 0};
  return poll(&request, 1, 0) > 0;
}

LaunchReport internalError(std::string message) {
  return {.error = std::move(message), .internalError = true};
}

LaunchReport undecided(Reason limit, std::string message, std::string hint) {
  return {.verdict = report::Verdict::Unknown,
          .findings = {{.check = limit.code,
                        .message = std::move(message),
                        .hint = std::move(hint),
                        .reason = limit.code}}};
}

[[noreturn]] void serve(int socket, Reuse reuse, verify::Progress *progress) {
  // The parent's standard input and output carry its own protocol or report.
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  dieOnCrashes();
  llvm::remove_fatal_error_handler();
  llvm::install_fatal_error_handler(
      [](void *socket, const char *reason, bool) {
        send(*static_cast<int *>(socket), textOf(internalError(reason)));
        _exit(report::exitBug);
      },
      &socket);

  onLargeStack([&] {
    Checker checker(reuse, [&] { send(socket, ""); });
    Request request;
    while (const std::optional<shim::Message> message = shim::receiveMessage(socket)) {
      request = decode(message->text("text"), request);
      request.options.progress = progress;
      send(socket, textOf(checker.check(request)));
    }
    _exit(0);
  });
  _exit(0);
}

LaunchReport death(int status) {
  if (!WIFSIGNALED(status))
    return internalError("the worker exited with status " + std::to_string(WEXITSTATUS(status)));
  if (WTERMSIG(status) == SIGKILL)
    return internalError("the worker was killed, perhaps for lack of memory");
  return internalError(std::string("the worker crashed: ") + strsignal(WTERMSIG(status)));
}

} // namespace

Worker::~Worker() {
  stop();
  if (progress)
    munmap(progress, sizeof *progress);
}

void Worker::start() {
  if (!progress) {
    void *memory =
        mmap(nullptr, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
      throw std::system_error(errno, std::generic_category(), "cannot share memory with a worker");
    progress = static_cast<verify::Progress *>(memory);
  }
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot connect to a worker");
  const pid_t parent = getpid();
  child = fork();
  if (child < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start a worker");
  if (child == 0) {
    // However the parent ends, Ctrl-C included, no worker outlives it.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
      _exit(report::exitBug);
    close(ends[0]);
    try {
      serve(ends[1], settings.reuse, progress);
    } catch (const std::exception &error) {
      send(ends[1], textOf(internalError(error.what())));
    } catch (...) {
      send(ends[1], textOf(internalError("an unknown exception was thrown")));
    }
    _exit(report::exitBug);
  }
  close(ends[1]);
  socket = ends[0];
}

int Worker::stop() {
  int status = 0;
  if (child > 0) {
    kill(child, SIGKILL);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    close(socket);
  }
  child = socket = -1;
  previous = {};
  return status;
}

void Worker::submit(const Request &request) {
  busy = true;
  timeoutSeconds = request.options.timeoutSeconds;
  submitted = memoryChecked = Clock::now();
  compileTime.reset();
  if (settings.inProcess) {
    if (!local)
      local = std::make_unique<Checker>(settings.reuse, [] {});
    onLargeStack([&] { received = textOf(local->check(request)); });
    return;
  }
  // An idle worker has nothing to say, unless it has died.
  if (child > 0 && isReadable(socket))
    stop();
  if (child < 0)
    start();
  std::construct_at(progress);
  send(socket, encode(request, previous));
  previous.wantedKernels = request.wantedKernels;
}

Activity Worker::activity() const {
  Activity activity{.seconds = elapsed()};
  activity.secondsLeft = std::max(0.0, timeoutSeconds - activity.seconds + compileTime.value_or(0));
  if (progress) {
    activity.stage = progress->stage;
    activity.total = progress->total;
    activity.done = std::min<size_t>(progress->done, activity.total);
  }
  return activity;
}

double Worker::elapsed() const {
  return std::chrono::duration<double>(Clock::now() - submitted).count();
}

uint64_t Worker::residentBytes() const {
  uint64_t mapped = 0, resident = 0;
  std::ifstream("/proc/" + std::to_string(child) + "/statm") >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

std::optional<LaunchReport> Worker::readReport() {
  while (received.empty()) {
    if (!isReadable(socket))
      return std::nullopt;
    const std::optional<shim::Message> message = shim::receiveMessage(socket);
    if (!message)
      return death(stop());
    received = message->text("text");
    if (received.empty())
      compileTime = elapsed();
  }
  return report::launchFromJson(json::parse(std::exchange(received, {})));
}

std::optional<LaunchReport> Worker::enforceLimits() {
  // The verifier stops by itself at the timeout and says what is left; this is for when it cannot.
  if (elapsed() - compileTime.value_or(0) > timeoutSeconds * 1.1 + 2)
    return undecided(reason::timeout,
                     "stopped after the time limit of " + json::real(timeoutSeconds).text + " s",
                     "raise --timeout");
  if (Clock::now() - memoryChecked < patrolInterval)
    return std::nullopt;
  memoryChecked = Clock::now();
  if (residentBytes() >> 20 < settings.memoryLimitMegabytes)
    return std::nullopt;
  return undecided(reason::memoryLimit,
                   "stopped at the memory limit of " +
                       std::to_string(settings.memoryLimitMegabytes) + " MB",
                   "raise --memory-limit");
}

std::optional<LaunchReport> Worker::collect() {
  std::optional<LaunchReport> result = readReport();
  if (!result) {
    result = enforceLimits();
    if (!result)
      return std::nullopt;
    stop();
  }
  busy = false;
  if (result->seconds == 0)
    result->seconds = elapsed();
  // What one launch leaves behind must not count against the next.
  const bool isBloated =
      child > 0 && !result->cached && residentBytes() >> 20 > settings.memoryLimitMegabytes / 4;
  if (result->internalError || isBloated)
    stop();
  return result;
}

void Worker::waitForAny(std::list<Worker> &workers) {
  std::vector<pollfd> sockets;
  for (const Worker &worker : workers)
    if (worker.busy && worker.socket >= 0)
      sockets.push_back({worker.socket, POLLIN, 0});
  if (!sockets.empty())
    poll(sockets.data(), sockets.size(), patrolInterval.count());
}

} // namespace kcheck::batch
