# cmake -DINPUT=FILE -DOUTPUT=FILE.cpp -DNAME=NAME -P EmbedBytes.cmake defines the std::string_view
# kcheck::embedded::NAME, which holds the file's bytes.
file(READ ${INPUT} digits HEX)
file(SIZE ${INPUT} size)
string(REGEX REPLACE "(..)" "\\\\x\\1" escapes ${digits})
file(WRITE ${OUTPUT} "#include <string_view>
namespace kcheck::embedded {
extern const std::string_view ${NAME}{\"${escapes}\", ${size}}; // NOLINT
}
")
