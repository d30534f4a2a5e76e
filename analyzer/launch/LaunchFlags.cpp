#include "analyzer/launch/LaunchFlags.h"

#include "analyzer/launch/Architecture.h"
#include "analyzer/launch/CompilerFlags.h"
#include "analyzer/launch/Facts.h"
#include "analyzer/launch/Manifest.h"
#include "analyzer/launch/PastedForms.h"
#include "analyzer/launch/Toolchain.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include <set>

namespace kcheck::launch {
namespace {

/// Splits "NAME=VALUE". The name is empty if there is none, as in "N==4" or "2,3".
std::pair<std::string, std::string> splitAssignment(llvm::StringRef text) {
  const auto [name, value] = text.split('=');
  if (name.size() == text.size() || value.starts_with("=") ||
      name.find_first_of("<>!") != llvm::StringRef::npos)
    return {"", text.trim().str()};
  return {name.trim().str(), value.trim().str()};
}

template <typename Entry>
Entry &entryFor(std::vector<Entry> &entries, std::string Entry::*field, const std::string &key) {
  const auto found = std::ranges::find(entries, key, field);
  if (found != entries.end())
    return *found;
  entries.emplace_back().*field = key;
  return entries.back();
}

enum class Naming { Optional, Required };

/// Calls `assign(name, value)` for each use of an option.
template <typename Assign>
void forEachAssignment(const std::string &option, const std::vector<std::string> &texts,
                       Naming naming, Assign assign) {
  std::set<std::string> seen;
  unsigned unnamed = 0;
  for (const std::string &text : texts)
    inContext(option + " " + text.substr(0, 80), [&] {
      auto [name, value] = splitAssignment(text);
      if (name.empty() && naming == Naming::Required)
        throw InputError("expected NAME=VALUE");
      if (name.empty())
        name = "#" + std::to_string(unnamed++);
      if (!seen.insert(name).second)
        throw InputError(option + " is given twice for '" + name + "'");
      assign(name, value);
    });
}

void applyArguments(const LaunchFlags &flags, Launch &launch) {
  const auto set = [&](const char *option, const std::vector<std::string> &texts, Naming naming,
                       auto field, auto parse) {
    forEachAssignment(option, texts, naming, [&](const auto &name, const auto &value) {
      entryFor(launch.arguments, &ArgumentSpec::key, name).*field = parse(value);
    });
  };
  const auto asTyped = [](std::string text) { return text; };
  // What the options state, apart from what a manifest does, which they replace.
  std::map<std::string, ArgumentSpec> views;
  forEachAssignment("--stride", flags.strides, Naming::Optional,
                    [&](auto &name, auto &value) { views[name].strides = parseList(value); });
  forEachAssignment("--dtype", flags.dtypes, Naming::Optional,
                    [&](auto &name, auto &value) { views[name].dtype = parseDtype(value); });
  forEachAssignment("--shape", flags.shapes, Naming::Optional, [&](auto &name, auto &value) {
    entryFor(launch.arguments, &ArgumentSpec::key, name);
    takeShape(value, views[name]);
  });
  for (const auto &[name, view] : views) {
    ArgumentSpec &spec = entryFor(launch.arguments, &ArgumentSpec::key, name);
    spec.shape = view.shape ? view.shape : spec.shape;
    spec.strides = view.strides ? view.strides : spec.strides;
    spec.dtype = view.dtype ? view.dtype : spec.dtype;
  }
  set("--values", flags.values, Naming::Required, &ArgumentSpec::values, parseRanges);
  set("--contents", flags.contents, Naming::Required, &ArgumentSpec::contents, parseListing);
  set("--pointers", flags.pointers, Naming::Required, &ArgumentSpec::pointers, parsePointers);
  set("--bytes", flags.bytes, Naming::Required, &ArgumentSpec::bytes, parseExpr);
  set("--offset", flags.offsets, Naming::Required, &ArgumentSpec::offset, parseExpr);
  set("--alias", flags.aliases, Naming::Required, &ArgumentSpec::alias, asTyped);
  set("--role", flags.roles, Naming::Required, &ArgumentSpec::role, parseRole);
  set("--arg", flags.args, Naming::Required, &ArgumentSpec::value, asTyped);
  for (const llvm::StringRef name : flags.sorted)
    entryFor(launch.arguments, &ArgumentSpec::key, name.trim().str()).sorted = true;
}

void applyGeometry(const LaunchFlags &flags, Launch &launch) {
  StatedGeometry stated;
  if (flags.sharedMem)
    stated.sharedBytes = inContext("--shared-mem", [&] { return parseExpr(*flags.sharedMem); });
  if (flags.grid)
    inContext("--grid", [&] { stated.take(&StatedGeometry::grid, *flags.grid); });
  if (flags.block)
    inContext("--block", [&] { stated.take(&StatedGeometry::block, *flags.block); });
  stated.applyTo(launch);
}

ArgumentSpec parseVariable(const std::string &name, llvm::StringRef text) {
  if (text == "any")
    return {.key = name};
  if (text.contains(".."))
    return {.key = name, .values = parseRanges(text)};
  return {.key = name, .contents = parseListing(text)};
}

} // namespace

void applyFlags(const LaunchFlags &flags, Launch &launch) {
  applyArguments(flags, launch);
  forEachAssignment("--variable", flags.variables, Naming::Required,
                    [&](const std::string &name, const std::string &value) {
                      entryFor(launch.variables, &ArgumentSpec::key, name) =
                          parseVariable(name, value);
                    });
  forEachAssignment("--dim", flags.dims, Naming::Required,
                    [&](const std::string &name, const std::string &value) {
                      entryFor(launch.dims, &Dim::name, name).range = parseRange(value);
                    });
  for (const std::string &text : flags.assumptions)
    launch.assumptions.push_back(inContext("--assume", [&] { return parseExpr(text); }));
  applyGeometry(flags, launch);
  if (flags.cluster)
    launch.cluster = inContext("--cluster", [&] { return toExtent(parseList(*flags.cluster)); });
  launch.call = flags.call.value_or(launch.call);
  requireNoGeometryInCall(launch);

  const CompilerFlags compiler = normalizeCompilerFlags(flags.compilerFlags, "");
  llvm::append_range(launch.flags, compiler.flags);
  launch.arch = flags.arch.value_or(compiler.arch.empty() ? launch.arch : compiler.arch);
  for (const std::string &name : namedArchitectures(launch.arch))
    architecture(name);
}

} // namespace kcheck::launch
