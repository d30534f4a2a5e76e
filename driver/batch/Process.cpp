#include "driver/batch/Process.h"

#include "report/Summary.h"

#include <clang/Basic/Stack.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/Threading.h>
#include <llvm/Support/thread.h>

#include <alloca.h>
#include <csignal>
#include <link.h>
#include <unistd.h>

namespace kcheck::batch {
namespace {

constexpr int crashSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};

/// Safe in a signal handler.
[[noreturn]] void failWith(std::string_view reason) {
  for (const std::string_view part :
       {std::string_view("kcheck: internal error: "), reason, std::string_view("\n")})
    if (write(STDERR_FILENO, part.data(), part.size()) < 0)
      break;
  _exit(report::exitBug);
}

void handleCrashes(void (*handler)(int)) {
  struct sigaction action = {};
  action.sa_handler = handler;
  action.sa_flags = SA_ONSTACK;
  for (const int signal : crashSignals)
    sigaction(signal, &action, nullptr);
}

/// Lets a handler run on this thread after its stack has overflowed.
class SignalStack {
public:
  SignalStack() {
    const stack_t stack{.ss_sp = memory.get(), .ss_flags = 0, .ss_size = bytes};
    sigaltstack(&stack, &earlier);
  }
  ~SignalStack() { sigaltstack(&earlier, nullptr); }

private:
  static constexpr size_t bytes = 128 << 10;
  std::unique_ptr<char[]> memory = std::make_unique_for_overwrite<char[]>(bytes);
  stack_t earlier{};
};

int findBuildId(dl_phdr_info *program, size_t, void *result) {
  for (const ElfW(Phdr) &segment : llvm::ArrayRef(program->dlpi_phdr, program->dlpi_phnum)) {
    const auto *at = reinterpret_cast<const char *>(program->dlpi_addr + segment.p_vaddr);
    const char *end = segment.p_type == PT_NOTE ? at + segment.p_memsz : at;
    while (at < end) {
      const auto *note = reinterpret_cast<const ElfW(Nhdr) *>(at);
      const char *description = at + sizeof *note + llvm::alignTo(note->n_namesz, 4);
      if (note->n_type == NT_GNU_BUILD_ID)
        *static_cast<std::string *>(result) = llvm::toHex({description, note->n_descsz});
      at = description + llvm::alignTo(note->n_descsz, 4);
    }
  }
  return 1; // The executable comes first.
}

} // namespace

void exitOnInternalErrors() {
  thread_local const SignalStack signalStack;
  handleCrashes([](int signal) { failWith(signal == SIGABRT ? "aborted" : "crashed"); });
  const auto onFatalError = [](void *, const char *reason, bool) { failWith(reason); };
  llvm::install_fatal_error_handler(onFatalError);
  llvm::install_bad_alloc_error_handler(onFatalError);
}

void dieOnCrashes() { handleCrashes(SIG_DFL); }

void onLargeStack(const std::function<void()> &work) {
  constexpr unsigned stackBytes = 512U << 20;
  std::exception_ptr failure;
  llvm::thread(std::optional(stackBytes), [&] {
    const SignalStack signalStack;
    // Clang takes every stack to have 8 MiB. Near that depth it moves to a new thread, where the
    // front end's guard cannot measure its recursion; beyond it, it stays. So start beyond it.
    clang::noteBottomOfStack();
    [[maybe_unused]] void *volatile skipped = alloca(clang::DesiredStackSize);
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
  }).join();
  if (failure)
    std::rethrow_exception(failure);
}

unsigned usableCores() { return llvm::hardware_concurrency().compute_thread_count(); }

std::string buildIdentity() {
  std::string identity;
  dl_iterate_phdr(findBuildId, &identity);
  if (llvm::sys::fs::file_status status;
      identity.empty() && !llvm::sys::fs::status("/proc/self/exe", status))
    identity = std::to_string(status.getLastModificationTime().time_since_epoch().count());
  return KCHECK_VERSION " " + identity;
}

} // namespace kcheck::batch
