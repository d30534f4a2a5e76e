#include "driver/cli/Terminal.h"

#include <cstdlib>
#include <sys/ioctl.h>
#include <unistd.h>

namespace kcheck::cli {
namespace {

std::string_view environment(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

} // namespace

bool isCapableTerminal(int descriptor) {
  return isatty(descriptor) != 0 && environment("TERM") != "dumb";
}

bool runsInCi() { return !environment("CI").empty() && environment("CI") != "false"; }

bool usesColor(const std::string &choice, int descriptor) {
  return choice == "always" ||
         (choice == "auto" && environment("NO_COLOR").empty() && isCapableTerminal(descriptor));
}

unsigned terminalWidth(int descriptor, unsigned otherwise) {
  winsize size = {};
  return ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : otherwise;
}

} // namespace kcheck::cli
