#include "driver/cli/Terminal.h"

#include <llvm/Support/raw_ostream.h>

#include <cstdlib>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utility>

namespace kcheck::cli {
namespace {

std::string_view environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

bool isCapableTerminal(int descriptor) {
  return isatty(descriptor) != 0 && environment("TERM") != "dumb";
}

} // namespace

bool usesColor(const std::string &choice, int descriptor) {
  return choice == "always" ||
         (choice == "auto" && environment("NO_COLOR").empty() && isCapableTerminal(descriptor));
}

unsigned terminalWidth(int descriptor, unsigned otherwise) {
  winsize size = {};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : otherwise;
}

ProgressBar::ProgressBar() : isEnabled(isCapableTerminal(STDERR_FILENO)) {}

void ProgressBar::show(size_t done, size_t total) {
  const auto now = std::chrono::steady_clock::now();
  if (!isEnabled || total < 2 || now - drawn < std::chrono::milliseconds(100))
    return;
  drawn = now;
  isVisible = true;
  constexpr size_t cells = 24;
  const size_t full = cells * done / total;
  llvm::errs() << "\r[" + std::string(full, '#') + std::string(cells - full, '.') + "] " +
                      std::to_string(done) + "/" + std::to_string(total) + " launches\033[K";
}

void ProgressBar::clear() {
  if (std::exchange(isVisible, false))
    llvm::errs() << "\r\033[K";
}

} // namespace kcheck::cli
