#include "analyzer/launch/Dtypes.h"

#include "analyzer/launch/Launch.h"
#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace kcheck::launch {
namespace {

using Kind = ElementType::Kind;
using llvm::StringRef;
using Groups = llvm::SmallVector<StringRef>;

struct Dtype {
  const char *name;
  Kind kind;
  uint64_t bytes;
  /// Separated by spaces. C's words are joined by '+', without "int".
  const char *synonyms;
};

constexpr Dtype dtypes[] = {
    {"bool", Kind::Bool, 1, "bool_ bool8 boolean i1 u1 int1 pred"},
    {"i8", Kind::Signed, 1, "int8 s8 qint8 char signed+char cuda_r_8i"},
    {"u8", Kind::Unsigned, 1,
     "uint8 ubyte uchar quint8 byte unsigned+char b8 cuda_r_8u quint4x2 quint2x4 float4_e2m1fn_x2"},
    {"i16", Kind::Signed, 2, "int16 s16 short signed+short"},
    {"u16", Kind::Unsigned, 2, "uint16 ushort unsigned+short b16"},
    {"i32", Kind::Signed, 4, "int32 s32 int intc qint32 signed cuda_r_32i"},
    {"u32", Kind::Unsigned, 4, "uint32 uint uintc unsigned b32"},
    {"i64", Kind::Signed, 8,
     "int64 s64 long longlong intp int_ long+long signed+long signed+long+long ssize ptrdiff "
     "intptr"},
    {"u64", Kind::Unsigned, 8,
     "uint64 ulong ulonglong uintp unsigned+long unsigned+long+long size uintptr b64"},
    {"f8", Kind::Float, 1, "fp8 float8 e4m3 e5m2"},
    {"f16", Kind::Float, 2, "fp16 float16 half cuda_r_16f"},
    {"bf16", Kind::Float, 2, "bfloat16 bfloat cuda_r_16bf"},
    {"f32", Kind::Float, 4, "fp32 float32 float single tf32 tfloat32 cuda_r_32f"},
    {"f64", Kind::Float, 8, "fp64 float64 double float_ cuda_r_64f"},
    {"complex32", Kind::Aggregate, 4, "chalf complexhalf"},
    {"complex64", Kind::Aggregate, 8,
     "c64 cfloat csingle complexfloat complex<float> cucomplex cufloatcomplex"},
    {"complex128", Kind::Aggregate, 16,
     "c128 cdouble complexdouble complex<double> cudoublecomplex"},
};

/// Bare, these words mean what C and PyTorch mean.
constexpr std::pair<const char *, const char *> inNumPy[] = {
    {"int", "i64"}, {"uint", "u64"}, {"float", "f64"}, {"byte", "i8"}, {"cfloat", "complex128"}};

bool matches(const char *pattern, StringRef text, Groups *groups = nullptr) {
  return llvm::Regex(pattern).match(text, groups);
}

std::optional<ElementType> listed(StringRef word) {
  for (const Dtype &dtype : dtypes)
    if (word == dtype.name || llvm::is_contained(llvm::split(dtype.synonyms, ' '), word))
      return ElementType{dtype.kind, dtype.bytes, dtype.name};
  return std::nullopt;
}

std::optional<ElementType> scalarNamed(StringRef word) {
  // "size" alone is more likely a parameter.
  if (word == "size")
    return std::nullopt;
  word.consume_back("_t");
  if (const auto type = listed(word))
    return type;
  return matches("^((float8|fp8|f8)_?u?|float_u?)e[0-9]([mb][0-9]+)*_?(fn|nv)?(u|uz)?$", word)
             ? listed("f8")
             : std::nullopt;
}

/// "f32x4", and CUDA's "float4", "bfloat162" and "fp8x4_e4m3".
std::optional<ElementType> vectorNamed(StringRef word) {
  Groups groups;
  if (!matches("^(.+)x([1-9][0-9]?)$", word, &groups) &&
      !matches("^(fp8)x([24])_e[0-9]m[0-9]$", word, &groups) &&
      !matches("^(u?(char|short|int|long|longlong)|float|double|half|bfloat16)[1-4](_16a|_32a)?$",
               word, &groups))
    return std::nullopt;
  std::optional<ElementType> lane = scalarNamed(groups[1]);
  unsigned lanes = 0;
  word.substr(groups[1].size()).ltrim('x').consumeInteger(10, lanes);
  if (!lane || lanes == 1)
    return lane;
  return ElementType{Kind::Aggregate, lane->bytes * lanes,
                     lane->name + "x" + std::to_string(lanes)};
}

/// NumPy's "<f4", which counts bytes.
std::optional<ElementType> typeString(StringRef word) {
  Groups groups;
  if (!matches("^([<>=|])([biufc])(1|2|4|8|16)$", word, &groups))
    return std::nullopt;
  if (groups[1] == ">")
    throw InputError("the dtype '" + word.str() + "' is big-endian, and a GPU is not");
  const std::string bits = std::to_string(8 * std::stoul(groups[3].str()));
  return listed(groups[2] != "b" ? groups[2].str() + bits : bits == "8" ? "bool" : "");
}

/// Without quotes, a wrapper such as `dtype(...)`, one level of pointer, and C's qualifiers.
std::string bare(StringRef text) {
  if (text.consume_front("<class "))
    text.consume_back(">");
  text = text.trim(" \t'\"");
  int pointers = 0;
  if (Groups groups;
      matches("^[a-z_.!]*(dtype|pointer|pointer_type|ptr)[(<](.*)[)>]$", text, &groups))
    text = groups[2].trim(" '\"");
  if (text.consume_front("*k") || text.consume_front("*"))
    ++pointers;
  if (pointers + text.count('*') > 1)
    throw InputError("'" + text.str() + "' is a pointer to pointers; describe it with --pointers");
  Groups words;
  llvm::SplitString(text, words, " \t*");
  llvm::erase_if(words, [](StringRef word) {
    return llvm::is_contained({"const", "volatile", "restrict", "__restrict", "__restrict__"},
                              word);
  });
  if (words.size() > 1)
    llvm::erase(words, "int");
  auto *const sign = llvm::find_if(words, [](StringRef word) { return word.ends_with("signed"); });
  if (sign != words.end())
    std::rotate(words.begin(), sign, sign + 1);
  return llvm::join(words, "+");
}

struct Spelling {
  /// "np", "at::scalartype" or nothing.
  std::string library, word;
};

Spelling spellingOf(std::string_view text) {
  const std::string lower = StringRef(text).trim().lower();
  std::string whole = bare(lower);
  if (matches("^((np|numpy|cp|cupy)\\.)?dtype\\(", lower) && !StringRef(whole).contains('.'))
    whole = "np." + whole;
  const size_t start = StringRef(whole).split('<').first.find_last_of(".:") + 1;
  StringRef word = StringRef(whole).substr(start).ltrim('_');
  for (const char *prefix : {"nv_", "c_"})
    word.consume_front(prefix);
  return {StringRef(whole).take_front(start).rtrim(".:").str(), word.str()};
}

void refuseAmbiguous(const Spelling &spelling, const std::string &quoted) {
  const StringRef word = spelling.word;
  const std::string asBytes = "describe packed elements by their bytes, as u8";
  if (spelling.library.empty() && (word == "int4" || word == "uint4"))
    throw InputError(quoted + " is ambiguous; write " + word.front() +
                     "32x4 for CUDA's vector of 16 bytes, or for 4 bits " + asBytes);
  if (spelling.library.empty() && matches("^[iuf][24]$|^c(8|16)$", word))
    throw InputError(quoted + " is ambiguous, since the number may count bits or bytes; write '<" +
                     word.str() + "' for NumPy's type, or " + asBytes);
  if (matches("^(s[24]|(fp|float|f)[46]_?e[0-9].*|fp[46]|nf4)$", word) ||
      (!spelling.library.empty() && matches("^u?int[2-7]$", word)))
    throw InputError(quoted + " is narrower than a byte; " + asBytes);
}

/// A type of another size would change the verdict. So a hint keeps the digits and the first
/// letter, mends one slip, and is given only if all names that near have one size.
std::string hintFor(StringRef word) {
  const auto digitsOf = [](StringRef text) {
    return llvm::to_vector(llvm::make_filter_range(text, llvm::isDigit));
  };
  std::vector<std::pair<StringRef, uint64_t>> near;
  std::string all;
  for (const Dtype &dtype : dtypes) {
    all += std::string(dtype.name) + ", ";
    const auto consider = [&](StringRef name) {
      const unsigned distance = word.edit_distance(name);
      if (digitsOf(name) == digitsOf(word) &&
          (distance == 1 || (distance == 2 && std::ranges::is_permutation(name, word))))
        near.emplace_back(name, dtype.bytes);
    };
    consider(dtype.name);
    llvm::for_each(llvm::split(dtype.synonyms, ' '), consider);
  }
  constexpr size_t shortest = 4;
  const auto alike = llvm::find_if(
      near, [&](const auto &each) { return each.first.starts_with(word.take_front()); });
  if (word.size() >= shortest && alike != near.end() &&
      llvm::all_equal(llvm::make_second_range(near)) && !alike->first.contains('+'))
    return "; did you mean '" + alike->first.str() + "'?";
  return "; expected one of: " + all + "or a vector such as f32x4";
}

} // namespace

std::optional<ElementType> findDtype(std::string_view text) {
  // kcheck's own names need none of the rest.
  for (const Dtype &dtype : dtypes)
    if (text == dtype.name)
      return ElementType{dtype.kind, dtype.bytes, dtype.name};
  const Spelling spelling = spellingOf(text);
  StringRef word = spelling.word;
  if (llvm::is_contained({"np", "numpy", "cp", "cupy"}, spelling.library)) {
    for (const auto &[homonym, meaning] : inNumPy)
      if (word == homonym)
        return listed(meaning);
    if (matches("^[a-z][0-9]+$", word))
      return typeString("<" + word.str());
  }
  if (spelling.library == "ctypes" && word == "byte")
    return listed("i8");
  if (const auto type = scalarNamed(word))
    return type;
  // PyTorch's kFloat.
  if (word.starts_with("k"))
    return scalarNamed(word.drop_front());
  refuseAmbiguous(spelling, "the dtype '" + std::string(text) + "'");
  const auto vector = vectorNamed(word);
  return vector ? vector : typeString(word);
}

ElementType parseDtype(std::string_view text) {
  if (const auto type = findDtype(text))
    return *type;
  throw InputError("unknown dtype '" + std::string(text) + "'" + hintFor(spellingOf(text).word));
}

} // namespace kcheck::launch
