#include "host/launcher/Follow.h"

#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"
#include "host/interpreter/Arithmetic.h"
#include "host/launcher/Run.h"
#include "report/Wording.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::host {
namespace {

constexpr unsigned mostPaths = 512;

struct Entry {
  Offer offer;
  std::vector<HostParameter> parameters;
};

/// A name that a module gives comes before the same one in C++. Throws Stuck.
Entry findEntry(frontend::HostCode &code, Codes &codes, const launch::Launch &call,
                const FollowOptions &options) {
  const std::string file = "'" + call.source + "'";
  if (call.call == "main") {
    llvm::Function *main = code.module->getFunction("main");
    if (!main || main->isDeclaration())
      throw frontend::MissingKernel(file + " has no function 'main'");
    return {{.function = main}};
  }
  const launch::BoundLaunch nothing;
  const launch::Signature none;
  Paths paths(nothing, none, options.isOutOfTime);
  Session session{codes, paths, {}, Kernels(options)};
  Run run(session);
  const auto attempt = [&](llvm::Function &function) {
    // Whatever else a module's code does, the names that it has given by then hold.
    try {
      run.interpreter.call(function, {});
      return true;
    } catch (const Stuck &) {
      return false;
    } catch (const Refusal &) {
      return false;
    } catch (const Finished &) {
      return false;
    }
  };
  bool hasAllNames = true;
  for (llvm::Function &function : *code.module) {
    if (!function.getName().starts_with("__kcheck_offer_"))
      continue;
    const size_t before = run.offers.size();
    hasAllNames &= attempt(function);
    if (function.getName().ends_with("wanted") && run.offers.size() > before)
      run.offers.back().rank = Offer::Rank::CppName;
  }

  std::ranges::sort(run.offers, std::greater(), &Offer::rank);
  const auto offer = std::ranges::find(run.offers, call.call, &Offer::name);
  if (offer == run.offers.end()) {
    std::vector<std::string> known;
    known.reserve(run.offers.size());
    for (const Offer &other : run.offers)
      known.push_back(other.name);
    const bool isMissing =
        code.lookupError.empty() || llvm::StringRef(code.lookupError).contains("undeclared");
    throw InputError(isMissing ? file + " has no host function '" + call.call + "'" +
                                     spellingHint(call.call, known)
                               : "cannot call '" + call.call + "' in " + file +
                                     "; it must name one function:\n" + code.lookupError);
  }
  const auto refuse = [&](const std::string &why) {
    throw Stuck{reason::unmodelledHostCode,
                "kcheck cannot tell what '" + call.call + "' calls, since " + why};
  };
  if (!offer->function)
    refuse("it is bound to no plain function; a lambda must capture nothing");
  if (!hasAllNames && offer->rank == Offer::Rank::CppName)
    refuse("the module's own code cannot be followed to its end");
  for (const Offer &other : run.offers)
    if (other.name == offer->name && other.rank == offer->rank && other.function != offer->function)
      refuse("it is bound to several functions; call one by its C++ name");
  Entry entry{*offer};
  if (!frontend::kernelLaunchedBy(*entry.offer.function).empty())
    throw InputError(
        "'" + call.call +
        "' is a kernel; name it with --kernel, or call the host function that launches it");
  attempt(*entry.offer.describe);
  entry.parameters = run.parameters;
  const std::vector<std::string> names = frontend::parameterNames(*entry.offer.function);
  for (auto [position, parameter] : llvm::enumerate(entry.parameters))
    parameter.name = position < names.size() && !names[position].empty() ? names[position]
                                                                         : std::to_string(position);
  for (auto [parameter, keyword] : llvm::zip(entry.parameters, entry.offer.keywords))
    parameter.keyword = keyword;
  return entry;
}

/// The program's command line. It is taken out of the call, whose `main` then has no parameters.
std::vector<std::string> takeCommandLine(launch::Launch &call) {
  std::vector<std::string> words{"program"};
  for (const launch::ArgumentSpec &spec : std::exchange(call.arguments, {})) {
    if (spec.key != std::to_string(words.size() - 1) || !spec.value)
      throw InputError(
          "'main' takes the words of its command line by position, as in --arg 0=1024");
    words.push_back(*spec.value);
  }
  return words;
}

void callMain(Run &run, llvm::Function &main, const std::vector<std::string> &words) {
  const Value list = run.allocate(Object::Space::Host, Value::of(8 * Int(words.size() + 1)));
  for (size_t i = 0; i <= words.size(); ++i)
    run.memory.store(advanced(run.paths, list, Value::of(8 * Int(i))), 8,
                     i < words.size() ? run.stringConstant(words[i]) : Value::of(0));
  run.interpreter.call(main, {Value::of(words.size()), list, run.unknown()});
}

bool usesState(Run &run) {
  return llvm::any_of(run.session.codes.module.globals(), [&](const llvm::GlobalVariable &global) {
    return !global.isConstant() && global.hasInitializer() && !frontend::isShadow(global) &&
           !global.getName().starts_with("_ZSt") && run.interpreter.objectOf(global) != 0;
  });
}

class Follower {
public:
  Follower(Session &session, const Offer &offer, std::vector<std::string> commandLine)
      : session(session), offer(offer), commandLine(std::move(commandLine)) {}

  void followAll() {
    for (unsigned count = 0; session.paths.next(); ++count) {
      if (count == mostPaths || session.budget.stepsLeft == 0 || session.paths.isOutOfTime()) {
        giveUp(session.paths.isOutOfTime() ? reason::timeout : reason::tooLarge,
               "the host code has more paths than kcheck could follow; narrow the dims", {});
        break;
      }
      Run run(session);
      followPath(run);
      try {
        run.finish();
      } catch (const Stuck &stuck) {
        giveUp(stuck.reason, stuck.message, run.here());
      }
      if (!offer.call)
        continue;
      if (usesState(run))
        session.assume("this is the first call, so the host's variables hold their initial values");
    }
    Followed &result = session.result;
    result.hasCutLoop = session.budget.hasCutLoop;
    if (returned.size() == 1)
      result.returned = *returned.begin();
    if (!isAccepted)
      result.refusal = refusals.empty() ? "" : refusals.front();
    for (const std::string &refusal : refusals)
      session.assume("the arguments are not such that " + refusal);
  }

private:
  void giveUp(Reason why, const std::string &message, const SourceLocation &place) {
    isAccepted = true;
    returned.insert("");
    session.add({.check = why.code, .message = message, .location = place, .reason = why.code});
  }

  void stopAfterLastLaunch(const Stuck &stuck, const SourceLocation &place) {
    session.result.openChecks.insert("unwritten-output");
    session.result.warning =
        "the result is not known, since " + stuck.message + " at " + report::describe(place);
  }

  void followPath(Run &run) {
    try {
      run.interpreter.initialize();
      if (offer.call)
        run.interpreter.call(*offer.call, {run.interpreter.constant(*offer.function)});
      else
        callMain(run, *offer.function, commandLine);
      isAccepted = true;
      run.expectStatedOutputs();
      returned.insert(run.describeResult());
    } catch (const Finished &) {
      isAccepted = true;
    } catch (const Refusal &refusal) {
      const std::string text =
          refusal.message + (run.here().line == 0 ? "" : " at " + report::describe(run.here()));
      // A program that has launched something may fail on its results, or for its GPU.
      const bool hasLaunched = !offer.call && run.interpreter.distinctLaunches > 0;
      if (hasLaunched && run.interpreter.isCertain() && run.paths.splits() == 0)
        giveUp(reason::unmodelledHostCode, "the program always fails here: " + refusal.message,
               run.here());
      else if (hasLaunched)
        isAccepted = true;
      else if (!llvm::is_contained(refusals, text))
        refusals.push_back(text);
    } catch (const Stuck &stuck) {
      isAccepted = true;
      returned.insert("");
      if (run.interpreter.wasStuckBeforeLaunch ||
          llvm::StringRef(stuck.reason.code) == reason::undefinedBehaviour.code)
        giveUp(stuck.reason, stuck.message, run.here());
      else if (offer.call)
        stopAfterLastLaunch(stuck, run.here());
      else
        session.assume("the host code is right from " + report::describe(run.here()) +
                       " on, where " + stuck.message);
    } catch (const IntOverflow &) {
      giveUp(reason::tooLarge, "a size of the host code grows past 2^126", run.here());
    }
  }

  Session &session;
  const Offer &offer;
  const std::vector<std::string> commandLine;
  bool isAccepted = false;
  std::vector<std::string> refusals;
  /// What each path returns; empty for one whose result is not known.
  std::set<std::string> returned;
};

} // namespace

Followed follow(frontend::HostCode &code, const launch::Launch &stated,
                const FollowOptions &options) {
  Codes codes(*code.module, isHarmless);
  Entry entry;
  try {
    entry = findEntry(code, codes, stated, options);
  } catch (const Stuck &stuck) {
    return {
        .findings = {
            {.check = stuck.reason.code, .message = stuck.message, .reason = stuck.reason.code}}};
  }
  launch::Launch given = stated;
  const std::vector<std::string> commandLine =
      entry.offer.call ? std::vector<std::string>() : takeCommandLine(given);
  const Call call(std::move(given), entry.parameters);
  Paths paths(call.bound, call.signature, options.isOutOfTime);
  Session session{codes, paths, {}, Kernels(options), &call};
  if (options.isPatient)
    session.budget = {.stepsInLoop = 20'000'000, .launchesInLoop = 4096};

  session.budget.needsResult = entry.offer.call != nullptr;
  for (const launch::Dim &dim : call.bound.dims)
    session.assume(
        dim.name +
        (dim.range.min == dim.range.max ? " = " : " in " + toString(dim.range.min) + "..") +
        toString(dim.range.max));
  for (const std::string &assumption : call.assumptions)
    session.assume(assumption);
  if (commandLine.size() == 1 && !entry.offer.function->arg_empty())
    session.assume("the program is run without arguments");
  Follower(session, entry.offer, commandLine).followAll();
  return std::move(session.result);
}

} // namespace kcheck::host
