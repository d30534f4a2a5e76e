#include "analyzer/support/FileKinds.h"

#include "analyzer/support/InputError.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <optional>

namespace kcheck {
namespace {

using llvm::StringRef;

constexpr const char *unpack = "unpack it, and give a source, a manifest or the folder";
constexpr const char *readable = "kcheck reads CUDA C++, NVPTX LLVM IR, PTX and launch manifests";
constexpr const char *onlyNvidia =
    "kcheck reads only code for NVIDIA's GPUs: CUDA C++, NVPTX LLVM IR and PTX";

struct Binary {
  size_t offset;
  StringRef magic;
  const char *what, *advice;
};

constexpr Binary binaries[] = {
    {0, "PK\x03\x04", "a zip archive", unpack},
    {0, "\x1F\x8B", "a gzip archive", unpack},
    {0, "\xFD\x37zXZ", "an xz archive", unpack},
    {0, "\x28\xB5\x2F\xFD", "a zstd archive", unpack},
    {0, "7z\xBC\xAF", "a 7z archive", unpack},
    {4, "1AY&SY", "a bzip2 archive", unpack},
    {257, llvm::StringLiteral::withInnerNUL("ustar\0"), "a tar archive", unpack},
    {257, llvm::StringLiteral::withInnerNUL("ustar  \0"), "a tar archive", unpack},
    {0, "ML\xEFR", "MLIR bytecode", "give the LLVM IR or PTX that it is lowered to"},
    {0, "\x03\x02\x23\x07", "SPIR-V", onlyNvidia},
    {0, "\x93NUMPY", "a NumPy array", "describe a buffer with --shape, --dtype and --values"},
    {0, "MZ\x90", "a Windows binary", "give the source, or the PTX that `cuobjdump -ptx` prints"},
};

struct Text {
  /// Either may match: the end of the path, or a line near the start.
  const char *extensions, *line;
  const char *what, *advice;
  /// What it is rightly given as, if kcheck reads it.
  std::optional<GivenAs> reads;
};

constexpr const char *fromTriton =
    "give the .llir or .ptx that Triton keeps in its cache (~/.triton/cache), or check the "
    "program's launches with `kcheck run -- python PROGRAM` or kcheck.torch.checking()";

/// The first match counts. Those before CUDA may hold some.
const Text texts[] = {
    {nullptr, R"(^(@triton[._]|(import|from) triton))", "Triton's Python source", fromTriton},
    {R"(\.(py|pyi|pyx)$)",
     R"(^(import [a-z_.]+( as [a-z_]+)?|from [a-z_.]+ import [^;]+|def [A-Za-z_0-9]+\(.*\):)[[:space:]]*$)",
     "Python",
     "check the program's launches with `kcheck run -- python PROGRAM` or an adapter such as "
     "kcheck.torch.checking(), or save a kernel's CUDA as a .cu file"},
    {R"(\.(ttir|ttgir)$)", R"(^ *tt\.func )", "Triton's MLIR",
     "give the .llir or .ptx that Triton keeps beside it"},
    {R"(\.hlo$)", R"(^HloModule |= "?(stablehlo|mhlo)\.)", "XLA's HLO",
     "set XLA_FLAGS=--xla_dump_to=DIR, and give a .ll or .ptx file from there"},
    {R"(\.mlir$)", R"(^ *(func\.func|gpu\.func|gpu\.module|llvm\.func) )", "MLIR",
     "give the LLVM IR or PTX that it is lowered to"},
    {R"(\.sass$)", R"(^[[:space:]]*(/\*[0-9a-f]{4}\*/ +[@A-Z]|\.headerflags))", "SASS",
     "kcheck does not read machine code; give the source, or the PTX from `nvcc -ptx` or "
     "`cuobjdump -ptx`"},
    {R"(\.(md|rst|html)$)", nullptr, "a document", readable},
    {R"(\.sh$)", "^#! ?/", "a script", "check what it launches with `kcheck run -- PROGRAM`"},
    {nullptr, "^Fatbin (ptx|elf) code:", "a listing by cuobjdump",
     "give the binary itself, or cut out one module from its .version line"},
    {nullptr, "^target triple = \"|^define [^#]*@[^(]+\\(", "LLVM IR",
     "give it a name that ends in .ll", GivenAs::Ir},
    {nullptr, R"(^\.version [0-9])", "PTX",
     "let it start with its .version line, and give it a name that ends in .ptx", GivenAs::Ptx},
    {nullptr, R"(^(extern "C")?[^"/]*__global__)", "CUDA C++", "give it a name that ends in .cu",
     GivenAs::Cuda},
    {R"(\.metal$)", "^#include <metal_stdlib>", "Metal", onlyNvidia},
    {R"(\.cl$)", R"(^ *(__)?kernel (__attribute__.*)?void .*|get_global_id *\()", "OpenCL",
     onlyNvidia},
    {R"(\.(wgsl|glsl|comp|hlsl)$)", R"(^(#version [0-9]|@compute|\[numthreads))", "a shader",
     onlyNvidia},
    {R"(\.(ya?ml|toml)$)", nullptr, "YAML or TOML",
     "a manifest is JSON; `kcheck SOURCE --init` writes one"},
};

[[noreturn]] void refuse(const std::string &path, const std::string &what,
                         const std::string &advice) {
  throw InputError((path.starts_with("<stdin>") ? "standard input" : "'" + path + "'") + " is " +
                   what + "; " + advice);
}

bool matches(const char *pattern, StringRef text) {
  return pattern && llvm::Regex(pattern, llvm::Regex::Newline).match(text);
}

/// CUDA's comments may quote any language. Those of one line stay, since SASS is known by them.
std::string withoutLongComments(StringRef text) {
  std::string kept;
  while (!text.empty()) {
    const auto [code, rest] = text.split("/*");
    const auto [comment, after] = rest.split("*/");
    kept += comment.contains('\n') ? code : text.drop_back(after.size());
    text = after;
  }
  return kept;
}

void explainJson(const std::string &path, StringRef text, GivenAs given) {
  const auto has = [&](const std::string &key) {
    return matches(("\"" + key + "\"[[:space:]]*:").c_str(), text);
  };
  if (has("\\$defs"))
    refuse(path, "a JSON Schema", "`kcheck SOURCE --init` writes a manifest");
  if (has("verdict") && has("launches") && has("findings")) {
    if (given != GivenAs::Report)
      refuse(path, "a report", "show it with `kcheck report`, or give the manifest that it names");
    return;
  }
  if (has("launches")) {
    if (given == GivenAs::Report && has("grid") && !has("verdict"))
      refuse(path, "a launch manifest", "check it with `kcheck " + path + " -o report.json`");
    if (given != GivenAs::Manifest && given != GivenAs::Report)
      refuse(path, "a launch manifest",
             "give it as a file named *.kcheck.json, since its paths count from its folder");
    return;
  }
  if (has("accepted"))
    refuse(path, "a baseline", "give it with --baseline, beside the manifests to check");
  if (has("runs") && has("tool"))
    refuse(path, "a SARIF report", "kcheck reads back only reports of --format json");
  if (has("directory") && has("file"))
    refuse(path, "a compilation database", "name a source, and give this file's folder with -p");
  if (has("num_warps") || has("child_paths"))
    refuse(path, "Triton's metadata",
           "give the .llir beside it, with a --block of 32 times its num_warps");
  if (has("cell_type"))
    refuse(path, "a notebook",
           "check its launches with an adapter such as kcheck.torch.checking()");
  if (given != GivenAs::Manifest && given != GivenAs::Report)
    refuse(path, "JSON", readable);
}

} // namespace

void refuseForeignBinary(const std::string &path, std::string_view contents) {
  // Some of the magic numbers are letters, but all of these formats have zeros.
  if (contents.find('\0') == std::string_view::npos)
    return;
  for (const Binary &binary : binaries)
    if (StringRef(contents).substr(binary.offset).starts_with(binary.magic))
      refuse(path, binary.what, binary.advice);
  if (path.starts_with("<stdin>") &&
      (contents.starts_with("\177ELF") || contents.starts_with("\x50\xED\x55\xBA")))
    refuse(path, "a binary", "give its path, since cuobjdump must read it");
}

void explainWrongKind(const std::string &path, std::string_view contents, GivenAs given,
                      std::string_view failure) {
  refuseForeignBinary(path, contents);
  constexpr size_t mostLookedAt = 1 << 18;
  const StringRef text = StringRef(contents).ltrim().take_front(mostLookedAt);
  if (text.empty())
    refuse(path, "empty",
           given == GivenAs::Manifest ? "`kcheck SOURCE --init` writes a manifest"
                                      : "see whether the command that was to write it failed");
  if (text.starts_with("BC\xC0\xDE")) {
    if (given != GivenAs::Ir)
      refuse(path, "LLVM bitcode", "give it a name that ends in .bc");
    return;
  }
  const auto isControl = [](unsigned char c) { return c < ' ' && !llvm::isSpace(c); };
  if (llvm::count_if(text.take_front(512), isControl) > 8)
    refuse(path, "binary data of an unknown kind", readable);
  // A manifest may start with comments.
  StringRef start = text;
  while (start.starts_with("//"))
    start = start.split('\n').second.ltrim();
  if (start.starts_with("{") || (start.consume_front("[") && start.ltrim().starts_with("{")))
    return explainJson(path, text, given);
  // CUDA often includes HIP's headers under a condition.
  if (path.ends_with(".hip") || matches("'hip/.*' file not found", failure))
    refuse(path, "HIP",
           "kcheck reads CUDA: keep the kernels, and take out HIP's headers and calls");
  const std::string code = withoutLongComments(text);
  for (const Text &kind : texts) {
    if (!matches(kind.extensions, path) && !matches(kind.line, code))
      continue;
    if (kind.reads && given == GivenAs::Report)
      refuse(path, kind.what, "check it with `kcheck " + path + " -o report.json`");
    if (kind.reads != given)
      refuse(path, kind.what, kind.advice);
    return;
  }
}

} // namespace kcheck
