#include "analyzer/frontend/Dependencies.h"

#include "analyzer/frontend/Compiler.h"
#include "analyzer/frontend/Toolkit.h"
#include "analyzer/support/Digest.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <sys/stat.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;

constexpr const char *missing = "", *folder = "folder";
/// A pipe or a device, which may say something else each time.
constexpr const char *stream = "stream";

/// No program can keep the time of a file's last change, as it can keep its size and its mtime.
/// Empty if that is so recent that another edit could get the same time.
std::string stampOf(const struct stat &status) {
  constexpr time_t coarsestClockSeconds = 2;
  if (status.st_ctim.tv_sec + coarsestClockSeconds >= std::time(nullptr))
    return "";
  return llvm::utostr(status.st_dev) + " " + llvm::utostr(status.st_ino) + " " +
         llvm::itostr(status.st_size) + " " + llvm::itostr(status.st_mtim.tv_sec) + " " +
         llvm::itostr(status.st_ctim.tv_sec) + " " + llvm::itostr(status.st_ctim.tv_nsec);
}

std::vector<std::string> linesOf(StringRef text) {
  llvm::SmallVector<StringRef> lines;
  text.split(lines, '\n', -1, /*KeepEmpty=*/false);
  return {lines.begin(), lines.end()};
}

class NotingFileSystem : public llvm::vfs::ProxyFileSystem {
public:
  explicit NotingFileSystem(Dependencies &dependencies)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), dependencies(dependencies) {}

  llvm::ErrorOr<llvm::vfs::Status> status(const llvm::Twine &path) override {
    note(path.str());
    return ProxyFileSystem::status(path);
  }
  bool exists(const llvm::Twine &path) override { return static_cast<bool>(status(path)); }
  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &path) override {
    note(path.str());
    return ProxyFileSystem::openFileForRead(path);
  }

private:
  void note(StringRef path) {
    if (!path.starts_with(builtinFolder))
      dependencies.exists(path);
  }

  Dependencies &dependencies;
};

} // namespace

Dependencies::Answer Dependencies::fileAnswer(const std::string &path, const Answer &known) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0)
    return {missing};
  if (!S_ISREG(status.st_mode))
    return {S_ISDIR(status.st_mode) ? folder : stream};
  const std::string stamp = stampOf(status);
  if (!stamp.empty() && stamp == known.stamp)
    return known;
  const auto buffer = llvm::MemoryBuffer::getFile(path, false, false, /*IsVolatile=*/true);
  return buffer ? Answer{digest((*buffer)->getBuffer()), stamp} : Answer{"unreadable"};
}

std::string contentsAt(const std::string &path) { return Dependencies::fileAnswer(path, {}).text; }

Dependencies::Answer Dependencies::answer(Topic topic, const std::string &subject,
                                          const Answer &known) {
  switch (topic) {
  case Topic::File: return fileAnswer(subject, known);
  case Topic::Toolkit: return {llvm::join(findToolkit(subject), "\n")};
  case Topic::Host: return {llvm::join(hostIncludeFolders(findClangResources()), "\n")};
  case Topic::Variable: return {llvm::sys::Process::GetEnv(subject).value_or("")};
  case Topic::Spelling: return {};
  case Topic::Absolute: break;
  }
  llvm::SmallString<128> path(subject);
  return {llvm::sys::fs::make_absolute(path) ? subject : path.str().str()};
}

const std::string &Dependencies::ask(Topic topic, StringRef subject) {
  const std::string question = static_cast<char>(topic) + subject.str();
  auto found = answers.find(question);
  if (found == answers.end())
    found = answers.try_emplace(question, answer(topic, subject.str(), {})).first;
  return found->second.text;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> Dependencies::fileSystem() {
  return llvm::makeIntrusiveRefCnt<NotingFileSystem>(*this);
}

bool Dependencies::exists(StringRef path) { return ask(Topic::File, path) != missing; }

std::vector<std::string> Dependencies::toolkitFolders(const std::string &named) {
  return linesOf(ask(Topic::Toolkit, named));
}

std::vector<std::string> Dependencies::hostFolders() { return linesOf(ask(Topic::Host, "")); }

std::string Dependencies::environmentVariable(StringRef name) { return ask(Topic::Variable, name); }

std::string Dependencies::absolutePath(StringRef path) { return ask(Topic::Absolute, path); }

void Dependencies::noteSpelling() { ask(Topic::Spelling, ""); }

void Dependencies::add(Dependencies others) {
  // A precompiled header brings far more than there are.
  std::swap(answers, others.answers);
  for (auto &[question, earlier] : others.answers)
    answers[question] = std::move(earlier);
}

bool Dependencies::areUnchanged() const try {
  return llvm::all_of(answers, [](const auto &entry) {
    const auto &[question, known] = entry;
    return known.text != stream &&
           known.text == answer(Topic(question.front()), question.drop_front().str(), known).text;
  });
} catch (const InputError &) {
  return false;
}

std::map<std::string, std::string> Dependencies::usersFiles() const {
  std::vector<std::string> installed;
  for (const auto &[question, known] : answers)
    if (const auto topic = Topic(question.front()); topic == Topic::Toolkit || topic == Topic::Host)
      llvm::append_range(installed, linesOf(known.text));
  std::map<std::string, std::string> files;
  for (const auto &[question, known] : answers) {
    const StringRef path = question.drop_front();
    const auto holdsPath = [&](StringRef start) { return path.starts_with(start); };
    if (Topic(question.front()) == Topic::File && llvm::none_of(installed, holdsPath))
      files[path.str()] = known.text;
  }
  return files;
}

std::vector<std::string> Dependencies::fixedFolders() const {
  std::vector<std::string> folders;
  for (const auto &[question, known] : answers)
    if (const auto topic = Topic(question.front()); topic == Topic::Toolkit || topic == Topic::Host)
      llvm::append_range(folders, linesOf(known.text));
    else if (topic == Topic::Variable && !known.text.empty())
      for (const StringRef entry : llvm::split(known.text, ':'))
        folders.push_back(entry.str());
  return folders;
}

std::optional<Dependencies> Dependencies::moved(Mover pathsFor) const {
  Dependencies result;
  for (const auto &[question, known] : answers) {
    const auto topic = Topic(question.front());
    if (topic == Topic::Spelling)
      return std::nullopt;
    // What was found at a path that was made absolute is among the files.
    if (topic != Topic::File && topic != Topic::Absolute)
      result.answers[question] = known;
    if (topic != Topic::File)
      continue;
    const Found found = known.text == missing  ? Found::Nothing
                        : known.text == folder ? Found::Folder
                                               : Found::File;
    for (const std::string &path : pathsFor(question.drop_front(), found))
      if (result.answers.try_emplace(question.front() + path, known).first->second.text !=
          known.text)
        return std::nullopt;
  }
  return result;
}

std::string Dependencies::serialized() const {
  std::string text;
  for (const auto &[question, known] : answers)
    for (const StringRef field : {question, StringRef(known.text), StringRef(known.stamp)})
      text.append(field).push_back('\0');
  return text;
}

Dependencies Dependencies::parse(StringRef serialized) {
  const auto next = [&] {
    const auto [field, rest] = serialized.split('\0');
    serialized = rest;
    return field;
  };
  Dependencies parsed;
  for (StringRef question = next(); !question.empty(); question = next())
    parsed.answers[question] = {next().str(), next().str()};
  return parsed;
}

} // namespace kcheck::frontend
