#include "analyzer/support/Files.h"

#include "analyzer/support/InputError.h"

#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <filesystem>

namespace kcheck {
namespace fs = std::filesystem;

std::string readFile(const std::string &path) {
  const auto buffer = llvm::MemoryBuffer::getFileOrSTDIN(path, false, false);
  if (!buffer)
    throw InputError("cannot read '" + path + "': " + buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

std::string decodeText(std::string bytes) {
  if (bytes.starts_with("\xEF\xBB\xBF"))
    return bytes.substr(3);
  const bool unmarked = bytes.size() >= 2 && (bytes[0] == 0) != (bytes[1] == 0);
  const std::string marked = !unmarked ? "" : (bytes[0] == 0 ? "\xFE\xFF" : "\xFF\xFE") + bytes;
  const std::string &wide = unmarked ? marked : bytes;
  const llvm::ArrayRef<char> units(wide.data(), wide.size());
  std::string text;
  if (llvm::hasUTF16ByteOrderMark(units) && wide.size() % 2 == 0 &&
      llvm::convertUTF16ToUTF8String(units, text))
    return text;
  return bytes;
}

namespace {

using Producer = std::function<void(const TextSink &)>;

std::error_code writeTo(llvm::raw_fd_ostream &out, const Producer &contents) {
  contents([&](std::string_view piece) { out << piece; });
  out.flush();
  const std::error_code error = out.error();
  out.clear_error();
  return error;
}

std::error_code writeInPlace(const std::string &path, const Producer &contents) {
  std::error_code error;
  llvm::raw_fd_ostream out(path, error);
  return error ? error : writeTo(out, contents);
}

std::error_code replace(fs::path path, const Producer &contents) {
  std::error_code error;
  if (fs::is_symlink(path, error) && fs::exists(path, error))
    path = fs::canonical(path);
  fs::create_directories(path.parent_path(), error);
  return llvm::errorToErrorCode(llvm::writeToOutput(path.string(), [&](llvm::raw_ostream &out) {
    return llvm::errorCodeToError(writeTo(static_cast<llvm::raw_fd_ostream &>(out), contents));
  }));
}

} // namespace

void writeFile(const std::string &path, std::string_view contents) {
  writeFile(path, [&](const TextSink &sink) { sink(contents); });
}

void writeFile(const std::string &path, const Producer &contents) {
  std::error_code error;
  // A device or a pipe cannot be replaced.
  const bool isStream = path == "-" || path == "/dev/stdout" || fs::is_other(path, error);
  error = isStream ? writeInPlace(path == "/dev/stdout" ? "-" : path, contents)
                   : replace(path, contents);
  if (error)
    throw InputError("cannot write '" + path + "': " + error.message());
}

std::string resolvePath(const std::string &folder, const std::string &path) {
  const fs::path joined = fs::path(folder) / path, tidy = joined.lexically_normal();
  // Dropping "x/.." is wrong where x is a link.
  std::error_code error;
  const bool isSafe =
      path.find("..") == std::string::npos && folder.find("..") == std::string::npos;
  return (isSafe || fs::equivalent(joined, tidy, error) ? tidy : joined).string();
}

std::string relativePath(const std::string &folder, const std::string &path) {
  std::error_code error;
  // The file itself stays unresolved: a linked source keeps its name and its neighbours.
  const fs::path whole = fs::absolute(path, error);
  const fs::path parent =
      fs::relative(whole.parent_path(), fs::absolute(fs::path(".") / folder), error);
  return error || parent.empty() ? path : (parent / whole.filename()).lexically_normal().string();
}

std::string folderOf(const std::string &path) { return fs::path(path).parent_path().string(); }

} // namespace kcheck
