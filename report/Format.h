#pragma once

#include "report/Text.h"

namespace kcheck::report {

enum class Format { Text, Json };

/// Throws InputError.
Format parseFormat(const std::string &name);
/// The format that a file's extension stands for.
std::optional<Format> formatOfFile(const std::string &path);

std::string render(const Report &report, Format format, const TextStyle &style = {});

} // namespace kcheck::report
