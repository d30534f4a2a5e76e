#pragma once

#include "driver/cli/ArgumentParser.h"

/// Each takes the words after the command's name and returns the exit status.
namespace kcheck::cli {

/// `kcheck FILE...`. The help lists `otherCommands`.
int runCheck(const Arguments &arguments, const std::string &otherCommands);

/// `kcheck FILE --init` and `kcheck FILE --emit-manifest`.
bool asksForManifest(const Arguments &arguments);
int runManifest(const Arguments &arguments);

int runHost(const Arguments &arguments);
int runReport(const Arguments &arguments);
int runMerge(const Arguments &arguments);
int runReplay(const Arguments &arguments);
int runProgram(const Arguments &arguments);
int runRuntimeWorker();
int runWorker(const Arguments &arguments);

} // namespace kcheck::cli
