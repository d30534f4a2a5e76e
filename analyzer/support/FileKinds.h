#pragma once

#include <string>
#include <string_view>

/// Names a file of the wrong kind, and says what to do instead. Each throws InputError if it knows
/// the kind, and otherwise returns.
namespace kcheck {

/// For archives and other binary formats, by a magic number that no source starts with.
void refuseForeignBinary(const std::string &path, std::string_view contents);

/// What a file was given as.
enum class GivenAs { Cuda, Ir, Ptx, Manifest, Report };

/// Judges by the look of a text, so it is only for a file that has failed as what it was given as.
/// It can then change a message, but never turn a valid file away.
void explainWrongKind(const std::string &path, std::string_view contents, GivenAs given,
                      std::string_view failure = {});

} // namespace kcheck
