#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kcheck::cli {

using Arguments = std::vector<std::string>;

/// The options of one command. Wraps CLI11, whose header is slow to compile.
class ArgumentParser {
public:
  /// `usage` follows "Usage: " in the help; `epilogue` ends it.
  ArgumentParser(const std::string &usage, const std::string &summary, const std::string &epilogue);
  ~ArgumentParser();

  /// The heading in the help for the options that follow.
  void section(const std::string &title);
  /// `names` is "--jobs" or "-j,--jobs". The last use counts.
  void option(const std::string &names, const std::string &valueName,
              std::optional<std::string> &value, const std::string &help);
  /// May be repeated.
  void option(const std::string &names, const std::string &valueName, Arguments &values,
              const std::string &help);
  void flag(const std::string &names, bool &value, const std::string &help);

  /// The words that are not options, and those after "--".
  Arguments operands, trailing;

  /// Returns false after printing the help. Throws InputError, but first fills in all that it
  /// could read, so that the error can be reported in the format that was asked for.
  bool parse(const Arguments &arguments);

private:
  struct State;
  std::unique_ptr<State> state;
};

/// The value of `option` as a number of at least `least`. Throws InputError.
unsigned parseCount(const std::string &option, const std::string &text, unsigned least);

/// Splits each word at its commas.
Arguments splitAtCommas(const Arguments &words);

} // namespace kcheck::cli
