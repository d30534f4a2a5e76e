#include "driver/batch/Request.h"

#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::batch {
namespace {

/// In the order of verify::Options::Replay.
std::vector<std::string> replayNames() { return {"cpu", "gpu", "off"}; }

} // namespace

verify::Options::Replay parseReplay(const std::string &name) {
  const std::vector<std::string> names = replayNames();
  const auto found = llvm::find(names, name);
  if (found == names.end())
    throw InputError("unknown replay '" + name + "'" + spellingHint(name, names));
  return static_cast<verify::Options::Replay>(found - names.begin());
}

double parseTimeout(const std::string &text) {
  constexpr double longest = 1e8;
  llvm::StringRef number = text;
  number.consume_back("s");
  double seconds = 0;
  if (!llvm::to_float(number, seconds) || !(seconds > 0))
    throw InputError("the timeout must be a positive number of seconds, not '" + text + "'");
  return std::min(seconds, longest);
}

json::Value toJson(const verify::Options &options) {
  return json::object({{"checks", json::strings(options.checks)},
                       {"replay", json::string(replayNames()[static_cast<size_t>(options.replay)])},
                       {"max_safe", json::string(options.maxSafe)},
                       {"timeout", json::real(options.timeoutSeconds)},
                       {"dump_smt", json::string(options.dumpSmt)},
                       {"verbose", json::boolean(options.verbose)},
                       {"cross_check", json::boolean(options.crossCheck)},
                       {"find_causes", json::boolean(options.explain)},
                       {"quick", json::boolean(options.quick)},
                       {"exhaustive", json::boolean(options.exhaustive)}});
}

void readOptions(const json::Value &object, verify::Options &options) {
  for (const auto &[key, value] : llvm::zip(object.keys, object.items)) {
    const std::string what = "'" + key + "'";
    if (value.is(json::Value::Kind::Null))
      continue;
    if (key == "checks")
      options.checks = json::asStrings(value, what);
    else if (key == "replay")
      options.replay = parseReplay(json::asString(value, what));
    else if (key == "max_safe")
      options.maxSafe = json::asString(value, what);
    else if (key == "timeout")
      options.timeoutSeconds = parseTimeout(value.text);
    else if (key == "dump_smt")
      options.dumpSmt = json::asString(value, what);
    else if (key == "verbose")
      options.verbose = json::asBool(value, what);
    else if (key == "cross_check")
      options.crossCheck = json::asBool(value, what);
    else if (key == "find_causes")
      options.explain = json::asBool(value, what);
    else if (key == "quick")
      options.quick = json::asBool(value, what);
    else if (key == "exhaustive")
      options.exhaustive = json::asBool(value, what);
  }
}

verify::GuardRequest readGuard(const json::Value &object) {
  json::asObject(object, "'guard'", {"sites", "driver", "faults"});
  const auto number = [](const json::Value &value) {
    int result = 0;
    if (!llvm::to_integer(value.text, result, 10) || result < 0)
      throw InputError("'sites' and 'driver' take natural numbers, not " + json::compact(value));
    return result;
  };
  verify::GuardRequest guard{.driverVersion = number(json::required(object, "driver"))};
  for (const json::Value &site : json::asArray(json::required(object, "sites"), "'sites'"))
    guard.sites.push_back(number(site));
  if (const json::Value *faults = object.find("faults");
      faults && !llvm::tryGetFromHex(json::asString(*faults, "'faults'"), guard.table))
    throw InputError("'faults' must be hexadecimal");
  return guard;
}

// A line of JSON, the manifest's line, then the source as raw bytes: it may be bitcode.
std::string encode(const Request &request, const Request &previous) {
  json::Value head = toJson(request.options);
  if (request.wantedKernels != previous.wantedKernels)
    head.add("kernels",
             request.wantedKernels ? json::strings(*request.wantedKernels) : json::array());
  head.add("cache", json::string(request.cacheFolder))
      .add("has_text", json::boolean(request.sourceText.has_value()));
  if (request.launchedKernels)
    head.add("launched", json::strings(*request.launchedKernels));
  if (const auto &guard = request.guard) {
    json::Value sites = json::array();
    for (const unsigned site : guard->sites)
      sites.items.push_back(json::integer(site));
    head.add("guard", json::object({{"sites", sites},
                                    {"driver", json::integer(guard->driverVersion)},
                                    {"faults", json::string(llvm::toHex(guard->table))}}));
  }
  return json::compact(head) + "\n" + request.manifest + "\n" + request.sourceText.value_or("");
}

Request decode(std::string_view message, const Request &previous) {
  const auto [headLine, rest] = llvm::StringRef(message).split('\n');
  const auto [manifest, text] = rest.split('\n');
  const json::Value head = json::parse(headLine);
  Request request{.manifest = manifest.str(),
                  .wantedKernels = previous.wantedKernels,
                  .cacheFolder = json::required(head, "cache").text};
  if (const json::Value *kernels = head.find("kernels"))
    request.wantedKernels =
        std::make_shared<std::vector<std::string>>(json::asStrings(*kernels, "kernels"));
  if (const json::Value *launched = head.find("launched"))
    request.launchedKernels = json::asStrings(*launched, "launched");
  if (const json::Value *guard = head.find("guard"))
    request.guard = readGuard(*guard);
  readOptions(head, request.options);
  if (json::asBool(json::required(head, "has_text"), "has_text"))
    request.sourceText = text.str();
  return request;
}

} // namespace kcheck::batch
