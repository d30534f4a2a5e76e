#pragma once

#include <llvm/ADT/IntrusiveRefCntPtr.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringMap.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace llvm::vfs {
class FileSystem;
} // namespace llvm::vfs

namespace kcheck::frontend {

/// The digest of a file, or a word for anything else that is there. Empty if nothing is.
std::string contentsAt(const std::string &path);

/// All that a compilation asked of the machine, with the answers: each file that it read, each
/// place where it found none, and where it was told to look. While every answer stays the same,
/// so does the result.
class Dependencies {
public:
  enum class Found { Nothing, Folder, File };

  /// The real file system, noting here each path that it is asked about.
  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> fileSystem();

  /// Call it before reading the file, so that an edit in between counts as a change.
  bool exists(llvm::StringRef path);
  /// As findToolkit and hostIncludeFolders.
  std::vector<std::string> toolkitFolders(const std::string &named);
  std::vector<std::string> hostFolders();
  /// Empty if it is not set.
  std::string environmentVariable(llvm::StringRef name);
  std::string absolutePath(llvm::StringRef path);
  /// The result may depend on how a path is spelt, and not only on what is there.
  void noteSpelling();

  void add(Dependencies others);
  bool areUnchanged() const;

  /// What is at each path outside the Toolkit's and the compilers' folders, as contentsAt says it.
  std::map<std::string, std::string> usersFiles() const;

  /// The Toolkit's and the compilers' folders, and those that the environment names.
  std::vector<std::string> fixedFolders() const;
  /// What must hold for a compilation with other paths to have the same result, given all the paths
  /// that it might ask about in place of each one. Nothing if no answers could ensure that.
  using Mover = llvm::function_ref<std::vector<std::string>(llvm::StringRef path, Found found)>;
  std::optional<Dependencies> moved(Mover pathsFor) const;

  std::string serialized() const;
  static Dependencies parse(llvm::StringRef serialized);

private:
  enum class Topic : char {
    File = 'f',
    Toolkit = 't',
    Host = 'h',
    Variable = 'v',
    Absolute = 'a',
    Spelling = 's'
  };
  struct Answer {
    std::string text;
    /// Of a file. While it stays the same, the file need not be read again.
    std::string stamp;
  };

  friend std::string contentsAt(const std::string &path);
  static Answer answer(Topic topic, const std::string &subject, const Answer &known);
  static Answer fileAnswer(const std::string &path, const Answer &known);
  const std::string &ask(Topic topic, llvm::StringRef subject);

  /// By the topic's letter and the subject. The first answer stays.
  llvm::StringMap<Answer> answers;
};

} // namespace kcheck::frontend
