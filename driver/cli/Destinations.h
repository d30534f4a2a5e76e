#pragma once

#include "driver/cli/ArgumentParser.h"
#include "report/Format.h"

namespace kcheck::cli {

struct Destination {
  report::Format format = report::Format::Text;
  /// "-" is standard output.
  std::string path = "-";
};

/// Pairs the values of --format with those of -o. Throws InputError.
std::vector<Destination> chooseDestinations(const Arguments &formats, const Arguments &files);

/// Throws InputError if writing to `path` would replace one of `inputs`, a source or a manifest, or
/// is bound to fail.
void checkWritable(const std::string &path, const Arguments &inputs);

} // namespace kcheck::cli
