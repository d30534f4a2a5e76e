#include "analyzer/support/Json.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"

#include <gtest/gtest.h>

namespace kcheck {
namespace {

TEST(Json, KeepsOrderAndDigits) {
  const std::string text = R"({"b":[36893488147419103233,-9007199254740993,1e3],"a":"\"\n"})";
  EXPECT_EQ(json::compact(json::parse(text)), text);
}

TEST(Json, RefusesBadText) {
  for (const char *text : {"", "{", "[1,]", R"({"a":1,"a":2})", "{} {}"})
    EXPECT_THROW(json::parse(text), InputError) << text;
  EXPECT_THROW(json::parse(std::string(5000, '[') + std::string(5000, ']')), InputError);
}

TEST(Files, DecodesWhatEditorsSave) {
  using namespace std::string_literals;
  for (const std::string &bytes :
       {"\xEF\xBB\xBF{}"s, "\xFF\xFE{\0}\0"s, "\xFE\xFF\0{\0}"s, "{\0}\0"s, "\0{\0}"s})
    EXPECT_EQ(decodeText(bytes), "{}");
}

} // namespace
} // namespace kcheck
