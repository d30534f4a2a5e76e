#pragma once

#include <string>

namespace kcheck::cli {

/// Whether `choice` ("auto", "always" or "never") means colour on a file descriptor.
bool usesColor(const std::string &choice, int descriptor);

/// The width of the terminal on a file descriptor, if it is one.
unsigned terminalWidth(int descriptor, unsigned otherwise);

/// Whether a file descriptor is a terminal that takes escape sequences.
bool isCapableTerminal(int descriptor);

/// Whether a CI service runs this, so that standard error is its log.
bool runsInCi();

} // namespace kcheck::cli
