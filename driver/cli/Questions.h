#pragma once

#include "driver/cli/ArgumentParser.h"

namespace kcheck::cli {

/// The options that ask about kcheck itself.
struct Questions {
  bool version = false, listChecks = false;
  std::optional<std::string> explain, schema;

  void declare(ArgumentParser &parser);
  /// Nothing if none was asked. Throws InputError.
  std::optional<std::string> answer() const;
};

} // namespace kcheck::cli
