#include "driver/cli/ArgumentParser.h"

#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <llvm/ADT/StringExtras.h>

namespace kcheck::cli {
namespace {

class HelpFormatter : public CLI::Formatter {
public:
  explicit HelpFormatter(std::string usage) : usage(std::move(usage)) { column_width(32); }

  std::string make_usage(const CLI::App *, std::string) const override {
    return "\nUsage: " + usage + "\n";
  }
  std::string make_option_opts(const CLI::Option *option) const override {
    return option->get_expected_min() == 0 ? "" : " " + option->get_option_text();
  }

private:
  std::string usage;
};

} // namespace

struct ArgumentParser::State {
  CLI::App app;
  std::string section = "Options";
  /// Each copies an option's results to its variable.
  std::vector<std::function<void()>> transfers;

  CLI::Option *add(const std::string &names, const std::string &valueName,
                   const std::string &help) {
    return app.add_option(names, CLI::callback_t(), help)
        ->option_text(valueName)
        ->take_all()
        ->group(section);
  }

  [[noreturn]] void refuse(const std::string &word) const {
    const std::string name = word.substr(0, word.find('='));
    std::vector<std::string> known;
    for (const CLI::Option *option : app.get_options())
      for (const std::string &longName : option->get_lnames())
        known.push_back("--" + longName);
    const std::string hint = spellingHint(name, known);
    const bool isCompilerFlag = name.starts_with("-D") || name.starts_with("-I") || name == "-std";
    throw InputError("unknown option '" + name + "'" +
                     (isCompilerFlag        ? "; compiler flags go last, after '--'"
                      : hint.ends_with('?') ? hint
                                            : "; see --help"));
  }
};

ArgumentParser::ArgumentParser(const std::string &usage, const std::string &summary,
                               const std::string &epilogue)
    : state(std::make_unique<State>()) {
  state->app.description(summary)->footer(epilogue)->allow_extras();
  state->app.formatter(std::make_shared<HelpFormatter>(usage));
}

ArgumentParser::~ArgumentParser() = default;

void ArgumentParser::section(const std::string &title) { state->section = title; }

void ArgumentParser::option(const std::string &names, const std::string &valueName,
                            std::optional<std::string> &value, const std::string &help) {
  state->transfers.emplace_back([&value, option = state->add(names, valueName, help)] {
    if (!option->results().empty())
      value = option->results().back();
  });
}

void ArgumentParser::option(const std::string &names, const std::string &valueName,
                            Arguments &values, const std::string &help) {
  state->transfers.emplace_back(
      [&values, option = state->add(names, valueName, help)] { values = option->results(); });
}

void ArgumentParser::flag(const std::string &names, bool &value, const std::string &help) {
  CLI::Option *option = state->app.add_flag(names, help)->group(state->section);
  state->transfers.emplace_back([&value, option] {
    if (option->count() > 0 && option->results().back() != "true")
      throw InputError(option->get_name() + " takes no value");
    value = option->count() > 0;
  });
}

bool ArgumentParser::parse(const Arguments &arguments) {
  const auto separator = std::ranges::find(arguments, "--");
  if (separator != arguments.end())
    trailing.assign(separator + 1, arguments.end());
  std::string problem;
  try {
    state->app.parse(Arguments(std::reverse_iterator(separator), arguments.rend()));
  } catch (const CLI::CallForHelp &) {
    writeFile("-", state->app.help());
    return false;
  } catch (const CLI::ArgumentMismatch &) {
    problem = "the option '" + *(separator - 1) + "' needs a value";
  } catch (const CLI::Error &error) {
    problem = error.what();
  }
  operands = state->app.remaining();
  for (const auto &transfer : state->transfers)
    transfer();
  if (!problem.empty())
    throw InputError(problem);
  for (const std::string &word : operands)
    if (word.size() > 1 && word.starts_with('-'))
      state->refuse(word);
  return true;
}

unsigned parseCount(const std::string &option, const std::string &text, unsigned least) {
  unsigned count = 0;
  if (!llvm::to_integer(llvm::StringRef(text).trim(), count, 10) || count < least)
    throw InputError(option + " takes a whole number from " + std::to_string(least) + " up, not '" +
                     text + "'");
  return count;
}

Arguments splitAtCommas(const Arguments &words) {
  Arguments parts;
  for (const std::string &word : words)
    for (const llvm::StringRef part : llvm::split(word, ','))
      if (!part.trim().empty())
        parts.push_back(part.trim().str());
  return parts;
}

} // namespace kcheck::cli
