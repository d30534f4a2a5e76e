#pragma once

namespace kcheck {

/// Ends the process as a fatal error in LLVM does, which gives exit status 4.
[[noreturn]] void failAssertion(const char *what, const char *file, unsigned line);

} // namespace kcheck

/// A contract within kcheck. It stays on in release builds, since a crash beats a wrong verdict.
#define KCHECK_ASSERT(condition)                                                                   \
  ((condition) ? void() : ::kcheck::failAssertion(#condition, __FILE_NAME__, __LINE__))

#define KCHECK_UNREACHABLE(why) ::kcheck::failAssertion(why, __FILE_NAME__, __LINE__)
