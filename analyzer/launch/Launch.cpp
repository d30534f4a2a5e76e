#include "analyzer/launch/Launch.h"

#include "analyzer/support/InputError.h"
#include "analyzer/support/Spelling.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::launch {
namespace {

using Kind = ElementType::Kind;

struct Dtype {
  const char *name;
  Kind kind;
  uint64_t bytes;
  /// Separated by spaces.
  const char *synonyms;
};

constexpr Dtype dtypes[] = {
    {"bool", Kind::Bool, 1, "bool_ bool8 i1 u1 int1 pred"},
    {"i8", Kind::Signed, 1, "int8 int8_t s8 qint8"},
    {"u8", Kind::Unsigned, 1, "uint8 uint8_t ubyte uchar quint8"},
    {"i16", Kind::Signed, 2, "int16 int16_t s16 short"},
    {"u16", Kind::Unsigned, 2, "uint16 uint16_t ushort"},
    {"i32", Kind::Signed, 4, "int32 int32_t s32 intc qint32"},
    {"u32", Kind::Unsigned, 4, "uint32 uint32_t uintc"},
    {"i64", Kind::Signed, 8, "int64 int64_t s64 long longlong intp int_"},
    {"u64", Kind::Unsigned, 8, "uint64 uint64_t ulong ulonglong uintp"},
    {"f8", Kind::Float, 1, "fp8 float8"},
    {"f16", Kind::Float, 2, "fp16 float16 half"},
    {"bf16", Kind::Float, 2, "bfloat16"},
    {"f32", Kind::Float, 4, "fp32 float32 single"},
    {"f64", Kind::Float, 8, "fp64 float64 double"},
    {"complex32", Kind::Aggregate, 4, "chalf"},
    {"complex64", Kind::Aggregate, 8, "c64 cfloat csingle"},
    {"complex128", Kind::Aggregate, 16, "c128 cdouble"},
};

/// NumPy and PyTorch give these words different types. Bare, they mean what C and PyTorch mean.
struct Homonym {
  const char *word, *inC, *inNumPy;
};
constexpr Homonym homonyms[] = {
    {"int", "i32", "i64"}, {"uint", "u32", "u64"}, {"float", "f32", "f64"}, {"byte", "u8", "i8"}};

/// Whether the bracket that opens `text` closes at its end.
bool isBracketed(llvm::StringRef text) {
  if (!text.starts_with("(") && !text.starts_with("["))
    return false;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += (text[i] == '(' || text[i] == '[') - (text[i] == ')' || text[i] == ']');
    if (depth == 0)
      return i + 1 == text.size();
  }
  return false;
}

/// Splits at the commas outside brackets. A final comma is allowed, as in Python's `(3,)`.
std::vector<llvm::StringRef> splitList(llvm::StringRef text) {
  std::vector<llvm::StringRef> parts;
  int depth = 0;
  size_t start = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    depth += (text[i] == '(' || text[i] == '[') - (text[i] == ')' || text[i] == ']');
    if (text[i] == ',' && depth == 0) {
      parts.push_back(text.slice(start, i));
      start = i + 1;
    }
  }
  if (!text.substr(start).trim().empty())
    parts.push_back(text.substr(start));
  return parts;
}

} // namespace

ElementType parseDtype(std::string_view text) {
  const std::string lower = llvm::StringRef(text).trim().lower();
  llvm::StringRef word = lower;
  const bool isNumPy = word.consume_front("np.") || word.consume_front("numpy.");
  word = word.substr(word.rfind('.') + 1);
  for (const Homonym &homonym : homonyms)
    if (word == homonym.word)
      word = isNumPy ? homonym.inNumPy : homonym.inC;
  if (word.starts_with("float8") || word.starts_with("fp8e") || word.starts_with("f8e"))
    word = "f8";

  std::vector<std::string> known;
  for (const Dtype &dtype : dtypes) {
    if (word == dtype.name || llvm::is_contained(llvm::split(dtype.synonyms, ' '), word))
      return {dtype.kind, dtype.bytes, dtype.name};
    known.emplace_back(dtype.name);
  }
  for (const Dtype &dtype : dtypes)
    for (const llvm::StringRef synonym : llvm::split(dtype.synonyms, ' '))
      known.push_back(synonym.str());
  throw InputError("unknown dtype '" + std::string(text) + "'" + spellingHint(word, known));
}

const char *nameOf(Role role) {
  constexpr const char *names[] = {"input", "output", "scratch"};
  return names[static_cast<size_t>(role)];
}

Role parseRole(std::string_view text) {
  for (const Role role : {Role::Input, Role::Output, Role::Scratch})
    if (text == nameOf(role))
      return role;
  throw InputError("a role is input, output or scratch, not '" + std::string(text) + "'");
}

std::vector<Expr> parseList(std::string_view text) {
  llvm::StringRef list = llvm::StringRef(text).trim();
  if (list.empty())
    throw InputError("expected a list of sizes, such as 2,3,4");
  list.consume_front("torch.Size");
  while (isBracketed(list))
    list = list.drop_front().drop_back().trim();
  std::string items = list.str();
  if (list.find_first_not_of("0123456789xX ") == llvm::StringRef::npos &&
      !list.starts_with_insensitive("x") && !list.ends_with_insensitive("x")) {
    if (list.starts_with_insensitive("0x") && list.count('x') + list.count('X') == 1)
      throw InputError("'" + items +
                       "' is ambiguous; write one size in decimal, or two with a comma");
    std::ranges::replace_if(items, [](char c) { return c == 'x' || c == 'X'; }, ',');
  }
  std::vector<Expr> sizes;
  for (const llvm::StringRef part : splitList(items))
    sizes.push_back(parseExpr(part.trim()));
  return sizes;
}

std::vector<ArgumentSpec> parsePointers(std::string_view text) {
  std::vector<ArgumentSpec> pointers;
  for (const llvm::StringRef part : splitList(text))
    pointers.push_back(part.trim() == "null" ? ArgumentSpec{.value = "null"}
                                             : ArgumentSpec{.shape = parseList(part)});
  if (pointers.empty())
    throw InputError("expected a size, a shape or null for each pointer, such as 300,[N,2],null");
  return pointers;
}

Range parseRange(std::string_view text) {
  const size_t dots = text.find("..");
  const Expr min = parseExpr(text.substr(0, dots));
  return {min, dots == std::string_view::npos ? min : parseExpr(text.substr(dots + 2))};
}

std::vector<Range> parseRanges(std::string_view text) {
  std::vector<Range> ranges;
  for (const llvm::StringRef part : splitList(text))
    ranges.push_back(parseRange(part));
  return ranges;
}

Extent toExtent(std::vector<Expr> sizes) {
  if (sizes.empty() || sizes.size() > 3)
    throw InputError("expected one to three sizes, not " + std::to_string(sizes.size()));
  sizes.resize(3, Expr::of(1));
  return {sizes[0], sizes[1], sizes[2]};
}

} // namespace kcheck::launch
