#include "analyzer/frontend/Prelude.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::frontend {
namespace {

using llvm::StringRef;

constexpr llvm::StringLiteral declarationsFile =
#include "Declarations.inc"
    ;
constexpr llvm::StringLiteral headersFile =
#include "Headers.inc"
    ;
constexpr llvm::StringLiteral toolkitFile =
#include "Toolkit.inc"
    ;

/// Calls `visit` with each line that starts with "@", and the lines up to the next one.
void forEachSection(StringRef file, llvm::function_ref<void(StringRef, StringRef)> visit) {
  // The sign is rare, so a search for it alone is fast.
  const auto next = [&](size_t from) {
    size_t at = file.find('@', from + 1);
    while (at != StringRef::npos && file[at - 1] != '\n')
      at = file.find('@', at + 1);
    return std::min(at, file.size() + 1);
  };
  for (size_t begin = next(0), end = 0; begin < file.size(); begin = end) {
    end = next(begin);
    const auto [heading, text] = file.slice(begin + 1, end - 1).split('\n');
    visit(heading, text);
  }
}

std::string substitute(StringRef text, StringRef item) {
  std::string result;
  for (size_t at = text.find('$'); at != StringRef::npos; at = text.find('$')) {
    result += text.take_front(at);
    StringRef fields = item;
    for (char index = '1'; index < text[at + 1]; ++index)
      fields = fields.split(':').second;
    for (const char c : fields.split(':').first)
      result += c == '~' ? ' ' : c;
    text = text.drop_front(at + 2);
  }
  return result.append(text);
}

std::string withoutCommentLines(StringRef text) {
  std::string result;
  for (const StringRef line : llvm::split(text, '\n'))
    if (!line.starts_with("//"))
      result.append(line).push_back('\n');
  return result;
}

void forEachIdentifier(StringRef text, llvm::function_ref<void(StringRef)> visit) {
  const auto isWordCharacter = [](char c) { return llvm::isAlnum(c) || c == '_'; };
  for (const char *at = text.begin(); at != text.end();) {
    const char *begin = std::find_if(at, text.end(), isWordCharacter);
    at = std::find_if_not(begin, text.end(), isWordCharacter);
    if (begin != at && !llvm::isDigit(*begin))
      visit(StringRef(begin, at - begin));
  }
}

} // namespace

const Prelude &Prelude::get() {
  static const Prelude prelude;
  return prelude;
}

Prelude::Prelude() : providers(1024) {
  llvm::SmallVector<StringRef, 64> items;
  forEachSection(declarationsFile, [&](StringRef heading, StringRef text) {
    if (heading.consume_front("each ")) {
      heading.split(items, ' ');
    } else if (heading == "end") {
      items.clear();
    } else {
      const bool withToolkit = heading.consume_front("+");
      const StringRef once[] = {""};
      for (const StringRef item : items.empty() ? llvm::ArrayRef(once) : llvm::ArrayRef(items)) {
        const std::string names = substitute(heading.trim(), item);
        for (const StringRef name : llvm::split(names, ' '))
          providers[name].push_back(parts.size());
        parts.push_back({text, item, withToolkit});
      }
    }
  });
}

std::string Prelude::declarationsFor(const llvm::StringSet<> &names) const {
  std::vector<std::string> chosen(parts.size());
  llvm::SmallVector<unsigned> pending;
  const auto require = [&](StringRef name) {
    if (const auto found = providers.find(name); found != providers.end())
      llvm::append_range(pending, found->second);
  };
  require("*");
  for (const StringRef name : names.keys())
    require(name);
  while (!pending.empty()) {
    const unsigned index = pending.pop_back_val();
    if (!chosen[index].empty())
      continue;
    chosen[index] = withoutCommentLines(substitute(parts[index].text, parts[index].item));
    forEachIdentifier(chosen[index], require);
  }
  return llvm::join(chosen, "");
}

std::string Prelude::allDeclarations() const {
  std::string text;
  for (const Part &part : parts)
    text += substitute(part.text, part.item) + "\n";
  return text;
}

std::string Prelude::toolkitDeclarations() const {
  std::string text = toolkitFile.str();
  for (const Part &part : parts)
    if (part.withToolkit)
      text += substitute(part.text, part.item) + "\n";
  return text;
}

llvm::StringMap<std::string> lightHeaders() {
  llvm::StringMap<std::string> headers;
  forEachSection(headersFile, [&](StringRef heading, StringRef text) {
    for (const StringRef name : llvm::split(heading.trim(), ' '))
      headers[name] = withoutCommentLines(text);
  });
  return headers;
}

void addIdentifiers(StringRef text, llvm::StringSet<> &names) {
  forEachIdentifier(text, [&](StringRef name) { names.insert(name); });
}

} // namespace kcheck::frontend
