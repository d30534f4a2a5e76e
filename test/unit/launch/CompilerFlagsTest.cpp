#include "analyzer/launch/CompilerFlags.h"

#include "analyzer/support/InputError.h"

#include <gtest/gtest.h>
#include <llvm/ADT/StringExtras.h>

namespace kcheck::launch {
namespace {

using Words = std::vector<std::string>;

Words wordsOf(llvm::StringRef line) {
  Words words;
  for (const llvm::StringRef word : llvm::split(line, ' '))
    words.emplace_back(word);
  return words;
}

std::string normal(const Words &words) {
  const Words flags = normalizeCompilerFlags(words, "").flags;
  EXPECT_EQ(normalizeCompilerFlags(flags, "").flags, flags);
  return llvm::join(flags, " ");
}

std::string normal(const char *line) { return normal(wordsOf(line)); }

std::string archOf(const char *line) { return normalizeCompilerFlags(wordsOf(line), "").arch; }

std::string refusal(const char *line) try {
  return "taken as " + normal(line);
} catch (const InputError &error) {
  return error.what();
}

TEST(CompilerFlags, TakesWholeCommands) {
  EXPECT_EQ(normal("/usr/bin/ccache /opt/cuda/bin/nvcc -forward-unknown-to-host-compiler -DNDEBUG "
                   "-isystem=inc -std=c++17 -Xcompiler=-fPIC,-Wall -Werror all-warnings -MD -MT "
                   "k.o -MF k.d -x cu -c src/k.cu -o k.o"),
            "-DNDEBUG -isysteminc -std=c++17");
  EXPECT_EQ(normal("nvcc --threads=0 -t 2 -t4 -lineinfo k.cu -lcublas -L lib -Xptxas -v,-O3 -m64 "
                   "-Xcudafe --diag_suppress=177 -Xlinker -rpath,lib -Wl,-z,now other.o -Werror"),
            "");
}

TEST(CompilerFlags, TakesNoOptionForAnOptionalValue) {
  EXPECT_EQ(
      normal("-Werror -DA -device-stack-protector -DB -device-stack-protector true libm.so.6"),
      "-DA -DB");
  EXPECT_EQ(normal("-O -DA -O 0"), "-D__OPTIMIZE__ -DA -U__OPTIMIZE__");
}

TEST(CompilerFlags, SplitsListsAsNvccDoes) {
  EXPECT_EQ(normal("-DA=1,B -UC,D -I a,b"), "-DA=1 -DB -UC -UD -Ia -Ib");
  EXPECT_EQ(normal(R"(-DS="a,b" -DT=a\,b)"), R"(-DS="a,b" -DT=a\,b)");
  EXPECT_EQ(normal("-DF(a,b)=a -DSIZES=1,2 -DG=f(a,b,c)"), "-DF(a,b)=a -DSIZES=1,2 -DG=f(a,b,c)");
  EXPECT_EQ(normal("-DA=1,B -D__CUDACC_RTC__"), R"(-DA=1\,B -D__CUDACC_RTC__)");
  EXPECT_EQ(withPlainCommas(R"(-DT=a\,b)"), "-DT=a,b");
}

TEST(CompilerFlags, PutsTheHostsOptionsFirst) {
  EXPECT_EQ(normal("-DA=1 -Xcompiler -DA=2,-Ihost -Wp,-DB"), "-DA=2 -Ihost -DB -DA=1");
  EXPECT_EQ(normal(Words{"--compiler-options", "'-DA' -O2 -D B"}), "-DA -D__OPTIMIZE__ -DB");
  EXPECT_EQ(normal("-Xcompiler -funsigned-char"), "-D__CHAR_UNSIGNED__");
  EXPECT_EQ(normal("-funsigned-char"), "-funsigned-char");
}

TEST(CompilerFlags, KeepsWhatCodeCanSee) {
  EXPECT_EQ(normal("-G -rdc true"), "-D__CUDACC_RDC__ -D__CUDACC_DEBUG__");
  EXPECT_EQ(normal("-G -dopt on -rdc=false -O0"), "-U__CUDACC_RDC__ -U__OPTIMIZE__");
  EXPECT_EQ(normal("-ccbin /usr/bin/g++-11"), "-D__GNUC__=11");
  EXPECT_EQ(normal("-ccbin g++ -Ofc=0 --Ofast-compile max"), "-Ofc=max");
  EXPECT_EQ(normal("clang++ -xcuda"), "-D__CUDA__");
}

TEST(CompilerFlags, CollectsArchitectures) {
  EXPECT_EQ(archOf("-gencode arch=compute_90a,code=sm_90a "
                   "--generate-code=arch=compute_80,code=[compute_80,sm_80] "
                   "-gencode=code=compute_80,arch=compute_80"),
            "sm_90a,sm_80");
  EXPECT_EQ(archOf("-arch=sm_80 -arch sm_90"), "sm_90");
  EXPECT_EQ(archOf("--offload-arch=sm_80 --offload-arch=sm_90"), "sm_80,sm_90");
  EXPECT_EQ(archOf("-arch=all-major"), "sm_75,sm_80,sm_90,sm_100,sm_110,sm_120");
  EXPECT_EQ(archOf("-arch=native -gencode=arch=compute_80,code=sm_80"), "");
}

TEST(CompilerFlags, RefusesWhatItCannotHonour) {
  for (const char *line :
       {"-Xcompiler -fshort-enums", "-Xcompiler=-fplugin=x.so", "-m32", "-Xptxas --maxntid=64",
        "-Xcudafe --unsigned_chars", "stray", "-Xcicc -O0", "-Xptxas -v,-g"})
    EXPECT_NE(refusal(line).find("is not allowed"), std::string::npos) << refusal(line);
  EXPECT_EQ(refusal("-x c++"), "the compiler flag '-x' takes cu or cuda, not 'c++'");
  EXPECT_EQ(refusal("-Xcompiler"), "the compiler flag '-Xcompiler' needs a value");
  EXPECT_EQ(refusal("-optf missing.rsp"), "there is no options file 'missing.rsp'");
}

} // namespace
} // namespace kcheck::launch
