#include "driver/batch/Readings.h"

#include <llvm/ADT/STLExtras.h>

namespace kcheck::batch {
namespace {

using launch::Toolchain;

struct Question {
  launch::Expr expression;
  std::vector<std::string> macros;

  /// Nothing where the preprocessor would fail.
  std::optional<Int> answerOf(const Toolchain &toolchain) const try {
    launch::Bindings bindings;
    for (const std::string &macro : macros)
      bindings[macro] = launch::valueOf(macro, toolchain).value_or(0);
    return launch::evaluate(expression, bindings);
  } catch (const InputError &) {
    return std::nullopt;
  }
};

std::vector<Question> parsed(const frontend::Questions &questions) {
  std::vector<Question> result;
  for (const std::string &text : llvm::make_first_range(questions.expressions)) {
    const launch::Expr expression = launch::parseExpr(text);
    result.push_back({expression, launch::namesIn(expression)});
  }
  return result;
}

/// Moves those of `pending` that answer as the reading's toolchain did into the reading.
void claimAgreeing(Reading &reading, std::vector<Toolchain> &pending) {
  const Toolchain own = reading.toolchains.front();
  const std::vector<Question> questions = parsed(reading.questions);
  reading.toolchains = {own};
  std::erase_if(pending, [&](const Toolchain &other) {
    const bool agrees = llvm::all_of(questions, [&](const Question &question) {
      return question.answerOf(other) == question.answerOf(own);
    });
    if (agrees && other != own)
      reading.toolchains.push_back(other);
    return agrees;
  });
}

bool isSkipped(const SourceLocation &place, const Reading &reading) {
  return llvm::any_of(reading.questions.skipped, [&](const frontend::Questions::Lines &lines) {
    return place.file == lines.file && lines.first <= place.line && place.line <= lines.last;
  });
}

} // namespace

Readings::Readings(const launch::Launch &launch, Reading first, const Reader &read,
                   const std::function<bool()> &mayGoOn) {
  first.toolchains = launch::possibleToolchains(launch.arch, launch.flags);
  all.push_back(std::move(first));
  respects.arch = launch::namedArchitectures(launch.arch).size() > 1;
  std::optional<launch::Respects> listed;
  while (true) {
    for (const auto &[text, place] : all.back().questions.expressions)
      for (const std::string &macro : launch::namesIn(launch::parseExpr(text))) {
        respects |= launch::respectsOf(macro);
        if (launch::respectsOf(macro) == launch::Respects())
          openMacros.emplace(macro, place);
      }
    // One side of a condition may ask about something new.
    if (std::exchange(listed, respects) != respects) {
      unread = launch::possibleToolchains(launch.arch, launch.flags, respects);
      for (Reading &earlier : llvm::drop_end(all))
        claimAgreeing(earlier, unread);
    }
    claimAgreeing(all.back(), unread);
    if (unread.empty() || !mayGoOn())
      return;
    all.push_back(read(launch::builtWith(launch, unread.front(), respects)));
    all.back().toolchains = {unread.front()};
  }
}

bool Readings::isImpossible(const Reading &reading) const {
  // What compiles for a newer architecture and not for this one needs something that this one
  // lacks. An error in lines of its own, however, may be one that nvcc would not have.
  const auto compilesThoseLines = [&](const Reading &other) {
    return other.kernel &&
           launch::isOlder(reading.toolchains.front().arch, other.toolchains.front().arch) &&
           llvm::none_of(reading.errorPlaces,
                         [&](const SourceLocation &place) { return isSkipped(place, other); });
  };
  return reading.isExcluded ||
         (!reading.errorPlaces.empty() && llvm::any_of(all, compilesThoseLines));
}

} // namespace kcheck::batch
