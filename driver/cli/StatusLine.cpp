#include "driver/cli/StatusLine.h"

#include "analyzer/support/Assert.h"
#include "driver/cli/Terminal.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/raw_ostream.h>

#include <cmath>
#include <unistd.h>
#include <utility>

namespace kcheck::cli {
namespace {

using Stage = verify::Progress::Stage;
using namespace std::chrono_literals;

const char *nameOf(Stage stage) {
  switch (stage) {
  case Stage::Compiling: return "compiling";
  case Stage::FollowingHost: return "following the host code";
  case Stage::Modelling: return "modelling";
  case Stage::Proving: return "proving";
  case Stage::Solving: return "solving";
  case Stage::Replaying: return "replaying";
  case Stage::Explaining: return "looking for the cause";
  case Stage::FindingMaxSafe: return "finding --max-safe";
  }
  KCHECK_UNREACHABLE("every stage has a name");
}

/// The subject gives way, so that the line fits. Each byte takes one column.
std::string describe(const batch::Activity &activity, size_t room) {
  std::string state = std::string(": ") + nameOf(activity.stage);
  if (activity.total != 0)
    state += ", " + std::to_string(activity.done) + "/" + std::to_string(activity.total) +
             " obligations";
  state += ", " + std::to_string(std::llround(std::min(activity.secondsLeft, 1e9))) + " s left";
  std::string subject = activity.subject;
  std::ranges::replace_if(subject, [](char c) { return !llvm::isPrint(c); }, '?');
  constexpr size_t shortest = 12;
  if (const size_t most = std::max(room, state.size() + shortest) - state.size();
      subject.size() > most)
    subject = subject.substr(0, most - 3) + "...";
  return subject + state;
}

} // namespace

StatusLine::StatusLine() : isOnTerminal(isCapableTerminal(STDERR_FILENO)), isInLog(runsInCi()) {}

void StatusLine::show(size_t done, size_t total, const batch::Activity &oldest) {
  const auto now = std::chrono::steady_clock::now();
  const bool isLong = oldest.seconds >= 1;
  if (!(isOnTerminal || isInLog) || (total < 2 && !isLong) ||
      now - drawn < (isOnTerminal ? 100ms : 30'000ms))
    return;
  drawn = now;
  std::string line = isOnTerminal ? "" : "kcheck: ";
  if (total > 1) {
    constexpr size_t cells = 24;
    const size_t full = cells * done / total;
    if (isOnTerminal && !isLong)
      line += "[" + std::string(full, '#') + std::string(cells - full, '.') + "] ";
    line +=
        std::to_string(done) + "/" + std::to_string(total) + (isLong ? " launches; " : " launches");
  }
  // A line that wraps could not be taken back.
  const size_t width = isOnTerminal ? terminalWidth(STDERR_FILENO, 80) - 1 : 200;
  if (isLong)
    line += describe(oldest, width - std::min(width, line.size()));
  isVisible = isOnTerminal;
  llvm::errs() << (isOnTerminal ? "\r" + line.substr(0, width) + "\033[K" : line + "\n");
}

void StatusLine::clear() {
  if (std::exchange(isVisible, false))
    llvm::errs() << "\r\033[K";
}

} // namespace kcheck::cli
