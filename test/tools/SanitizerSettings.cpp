// NOLINTBEGIN(bugprone-reserved-identifier): the runtimes look for these names.

/// LLVM's allocators poison memory in their headers, and its uninstrumented archives never undo it.
extern "C" const char *__asan_default_options() {
  return "allow_user_poisoning=0:log_path='" KCHECK_REPORTS "/report'";
}

extern "C" const char *__ubsan_default_options() {
  return "print_stacktrace=1:log_path='" KCHECK_REPORTS "/report'";
}

// NOLINTEND(bugprone-reserved-identifier)
