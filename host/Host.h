#pragma once

#include "report/Report.h"

/// Checks of the C++ code that launches kernels. They work on Clang's syntax tree.
namespace kcheck::host {

inline constexpr const char *danglingShape = "dangling-shape";
inline constexpr const char *summary =
    "Host code keeps a view of sizes or strides after their storage is gone.";
inline constexpr const char *advice = R"(Reported by `kcheck host`.

    std::span<const int64_t> sizes = shapeOf(tensor);    // a view of a temporary

Keep the numbers in a container that owns them.)";

struct Job {
  std::string path;
  /// As for `clang++`, without the program's name and the file.
  std::vector<std::string> flags;
  /// Qualified names of classes or class templates that are views, besides the known ones.
  std::vector<std::string> views;
};

struct Result {
  /// The compiler's messages if the file does not compile.
  std::string errors;
  /// In the order of the source.
  std::vector<report::Finding> findings;
  /// The places where a view is initialised, assigned or returned.
  unsigned bindings = 0;
  /// The user's function templates that the file never instantiates.
  std::vector<std::string> unusedTemplates;
};

Result check(const Job &job);

} // namespace kcheck::host
