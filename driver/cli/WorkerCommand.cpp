#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/Pool.h"
#include "driver/cli/CheckOptions.h"
#include "driver/cli/Commands.h"
#include "driver/cli/InputFiles.h"
#include "driver/cli/Rules.h"
#include "report/Format.h"
#include "report/JsonReport.h"
#include "report/Summary.h"

#include <llvm/ADT/StringRef.h>

#include <cstdio>

namespace kcheck::cli {
namespace {

using json::Value;

/// Null if the key is absent or null.
const Value *member(const Value &object, const char *key) {
  const Value *value = object.find(key);
  return value && !value->is(Value::Kind::Null) ? value : nullptr;
}

bool isSet(const Value &object, const char *key) {
  const Value *value = member(object, key);
  return value && json::asBool(*value, key);
}

batch::Plan planOf(const Value &request, launch::Geometry geometry) {
  const Value *base = member(request, "base"), *inlineText = member(request, "source_text");
  std::string folder = base ? json::asString(*base, "'base'") : "";
  std::optional<std::string> sourceText;
  if (inlineText)
    sourceText = json::asString(*inlineText, "'source_text'");

  Value manifest = json::required(request, "manifest");
  std::string path, text;
  if (manifest.is(Value::Kind::String)) {
    path = resolvePath(folder, manifest.text);
    folder = folderOf(path);
    text = decodeText(readFile(path == "-" ? "./-" : path));
  } else {
    if (sourceText && !json::asObject(manifest, "'manifest'").find("source"))
      manifest.add("source", json::string(standardInputName(*sourceText)));
    text = json::compact(manifest);
  }

  batch::Plan plan;
  std::optional<std::string> source;
  const auto adjust = [&](const launch::Launch &launch, const batch::Plan::Origin &) {
    if (sourceText && source.value_or(launch.source) != launch.source)
      throw InputError("with 'source_text', all launches must have the same source");
    source = launch.source;
    return true;
  };
  plan.add(launch::Manifest(text, folder, geometry), {.manifest = path}, adjust, sourceText);
  return plan;
}

class Service {
public:
  Service(unsigned size, const batch::WorkerSettings &settings, batch::Request defaults)
      : pool(size, settings), defaults(std::move(defaults)) {}

  std::string answer(std::string_view line) {
    Exchange exchange;
    try {
      handle(json::parse(line), exchange);
    } catch (const InputError &error) {
      exchange.report.launches.push_back({.error = error.what()});
    }
    const report::Report &result = exchange.report;
    Value response = json::object({{"id", exchange.id},
                                   {"verdict", json::string(name(verdictOf(result)))},
                                   {"exit_status", json::integer(exitStatus(result))}});
    response.add("report", json::raw(renderJson(result, report::Layout::OneLine)));
    for (const auto &[formatName, format] : exchange.formats)
      response.add(formatName, json::string(render(result, format, allRules(), exchange.style)));
    return json::compact(response) + "\n";
  }

private:
  /// As much as has been learnt when a request turns out to be bad.
  struct Exchange {
    Value id;
    std::map<std::string, report::Format> formats{{"text", report::Format::Text}};
    report::TextStyle style;
    report::Report report;
  };

  batch::Pool pool;
  batch::Request defaults;

  void handle(const Value &request, Exchange &exchange) {
    if (const Value *id = request.find("id"))
      exchange.id = *id;
    json::asObject(request, "a request",
                   {"id", "manifest", "source_text", "base", "options", "formats"});
    if (const Value *formats = member(request, "formats"))
      for (const std::string &name : json::asStrings(*formats, "'formats'"))
        exchange.formats[llvm::StringRef(name).lower()] = report::parseFormat(name);

    const Value options = member(request, "options") ? *request.find("options") : json::object();
    json::asObject(options, "'options'",
                   {"checks", "replay", "max_safe", "timeout", "dump_smt", "verbose", "color",
                    "allow_unknown", "infer_launch", "cross_check", "find_causes", "quick",
                    "guard"});
    batch::Request common = defaults;
    batch::readOptions(options, common.options);
    if (const Value *guard = member(options, "guard"))
      common.guard = batch::readGuard(*guard);
    exchange.style = {.color = isSet(options, "color"), .verbose = common.options.verbose};
    exchange.report.allowUnknown = isSet(options, "allow_unknown");

    const auto geometry =
        isSet(options, "infer_launch") ? launch::Geometry::Optional : launch::Geometry::Required;
    pool.run(planOf(request, geometry), common, [&](report::LaunchReport launch) {
      exchange.report.launches.push_back(std::move(launch));
    });
  }
};

} // namespace

int runWorker(const Arguments &arguments) {
  ArgumentParser parser("kcheck worker [options]",
                        "Answers each line of JSON on standard input with one on standard output.",
                        R"(A request: {"id": 1, "manifest": {...}, "source_text": "..."})");
  AnalysisOptions analysis;
  PoolOptions pool;
  analysis.declare(parser);
  pool.declare(parser);
  if (!parser.parse(arguments))
    return 0;
  if (!parser.operands.empty() || !parser.trailing.empty())
    throw InputError("kcheck worker takes no files; it reads requests from standard input");
  batch::WorkerSettings settings = pool.settings();
  settings.reuse = batch::Reuse::Service;
  Service service(pool.size(), settings,
                  {.options = analysis.resolve(), .cacheFolder = pool.cacheFolder()});

  char *line = nullptr;
  size_t capacity = 0;
  for (ssize_t length = 0; (length = getline(&line, &capacity, stdin)) >= 0;)
    if (const llvm::StringRef request = llvm::StringRef(line, length).trim(); !request.empty())
      writeFile("-", service.answer(request));
  std::free(line);
  return 0;
}

} // namespace kcheck::cli
