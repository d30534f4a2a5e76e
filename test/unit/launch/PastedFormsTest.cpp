#include "analyzer/launch/PastedForms.h"
#include "analyzer/support/InputError.h"

#include <gtest/gtest.h>

namespace kcheck::launch {
namespace {

using Cases = std::initializer_list<std::pair<const char *, const char *>>;

std::string spell(const std::vector<Expr> &sizes) {
  std::string text;
  for (const Expr &size : sizes)
    text += (text.empty() ? "" : ",") + kcheck::toString(evaluate(size, {{"n", 300}, {"B", 128}}));
  return text;
}

/// Each case is a text, and a part of its error.
void expectRefused(auto parse, Cases cases) {
  for (const auto &[text, cause] : cases) {
    std::string error;
    try {
      parse(text);
    } catch (const InputError &thrown) {
      error = thrown.what();
    }
    EXPECT_NE(error.find(cause), std::string::npos) << text << ": " << error;
  }
}

TEST(PastedForms, Lists) {
  for (const auto &[text, sizes] :
       Cases{{"dim3(1, 4)", "1,4"},
             {"const dim3 grid(2, n);", "2,300"},
             {"dim3 grid{2, 3}", "2,3"},
             {"dim3 grid = dim3((n + 127) / 128, 2)", "3,2"},
             {"(4,)", "4"},
             {"{4, 8}", "4,8"},
             {"4 × n", "4,300"},
             {"(n + 1) * (B - 1)", "38227"},
             {"torch.Size([4, 8])", "4,8"},
             {"grid = lambda meta: (triton.cdiv(n, meta['B']), )", "3"}})
    EXPECT_EQ(spell(parseList(text)), sizes) << text;
  expectRefused(parseList, {{"2×4, 8", "ambiguous"},
                            {"y=4", "without names"},
                            {"const dim3 grid = (4, 8);", "only its last size"}});
}

TEST(PastedForms, Expressions) {
  for (const auto &[text, value] : Cases{{"tl.cdiv(n, B)", "3"},
                                         {"at::ceil_div(n, 128u)", "3"},
                                         {"DIV_UP(n, 128)", "3"},
                                         {"math.ceil(n / 128)", "3"},
                                         {"int(math.ceil(2 * n / (B * 2))) + 1", "4"},
                                         {"math.floor(n / 128)", "2"},
                                         {"int(n + 1)", "301"},
                                         {"(int)ceil(n / 128.0)", "3"},
                                         {"std::ceil((double)n / B)", "3"},
                                         {"static_cast<size_t>(n) * sizeof(float4)", "4800"},
                                         {"(1LL<<20) + 1'000 + 0x10UL", "1049592"},
                                         {"48 KiB", "49152"}})
    EXPECT_EQ(spell({parseExpr(text)}), value) << text;
  expectRefused(parseExpr, {{"ceil(n / 128)", "ambiguous"},
                            {"ceilf(n / 128.f)", "2^24"},
                            {"ceil((float)n / 128)", "2^24"},
                            {"math.ceil(n / 2 * 3)", "one quotient"},
                            {"math.ceil((n / 2) * 3)", "one quotient"},
                            {"math.ceil(1 + n / 2)", "one quotient"},
                            {"(float)n / 8 * 16", "expected an operator"},
                            {"48KB", "1000s or 1024s"}});
}

TEST(PastedForms, Types) {
  for (const auto &[text, name] : Cases{{"__half", "f16"},
                                        {"__nv_bfloat16", "bf16"},
                                        {"*fp16", "f16"},
                                        {"*i1", "bool"},
                                        {"tl.float8e4b15", "f8"},
                                        {"torch.float8_e4m3fnuz", "f8"},
                                        {"__nv_fp8_e5m2", "f8"},
                                        {"at::kFloat", "f32"},
                                        {"torch::kByte", "u8"},
                                        {"at::ScalarType::Long", "i64"},
                                        {"np.int", "i64"},
                                        {"dtype('<i8')", "i64"},
                                        {"np.dtype('i8')", "i64"},
                                        {"np.dtype('u1')", "u8"},
                                        {"numpy.dtype(float)", "f64"},
                                        {"dtype('float32')", "f32"},
                                        {"ctypes.c_byte", "i8"},
                                        {"<f8", "f64"},
                                        {"|b1", "bool"},
                                        {"unsigned long long", "u64"},
                                        {"long unsigned int", "u64"},
                                        {"const unsigned char *__restrict__", "u8"},
                                        {"size_t", "u64"},
                                        {"cutlass::half_t", "f16"},
                                        {"float4", "f32x4"},
                                        {"half2", "f16x2"},
                                        {"__nv_bfloat162", "bf16x2"},
                                        {"__nv_fp8x4_e4m3", "f8x4"},
                                        {"float8_e4m3fnx2", "f8x2"},
                                        {"torch.float4_e2m1fn_x2", "u8"}}) {
    EXPECT_EQ(parseDtype(text).name, name) << text;
    EXPECT_TRUE(parseDtype(text) == parseDtype(name)) << text;
  }
  EXPECT_EQ(parseDtype("uchar3").bytes, 3U);
  expectRefused(parseDtype, {{"int4", "ambiguous"},
                             {"f4", "bits or bytes"},
                             {"torch.int2", "narrower than a byte"},
                             {"float **", "pointer to pointers"},
                             {">i4", "big-endian"},
                             {"hlaf", "did you mean 'half'"},
                             {"dfloat", "expected one of"},
                             {"float128", "expected one of"},
                             {"long double", "expected one of"}});
}

TEST(PastedForms, TypedShapes) {
  const auto read = [](const char *text) {
    ArgumentSpec spec;
    takeShape(text, spec);
    return spec.dtype->name + " " + spell(*spec.shape) + " " +
           spell(spec.strides.value_or(std::vector<Expr>()));
  };
  EXPECT_EQ(read("s32[2,3,5]{1,0,2}"), "i32 2,3,5 3,1,6");
  EXPECT_EQ(read("\"bf16[4, n][1, 4]cuda:0\""), "bf16 4,300 1,4");
  EXPECT_EQ(read("tensor<4x8xf32>"), "f32 4,8 ");
  expectRefused(read, {{"f32[4,8]{1,0:T(8,128)}", "tiles"}, {"f32[4,8]{1,1}", "each axis once"}});
}

} // namespace
} // namespace kcheck::launch
