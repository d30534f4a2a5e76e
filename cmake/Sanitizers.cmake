# A target with the property KCHECK_LOADED ends up in programs that have no sanitizer runtime, so
# it gets only UBSan, as traps, and may call the driver's C functions by types of its own.
# LLVM's archives have no type information for the vptr check.
set(loaded "$<BOOL:$<TARGET_PROPERTY:KCHECK_LOADED>>")
set(runtime "$<$<NOT:${loaded}>:-fsanitize=address$<COMMA>undefined>")
target_compile_options(kcheck_options INTERFACE ${runtime}
  "$<${loaded}:-fsanitize=undefined;-fsanitize-trap=all;-fno-sanitize=function>"
  -fno-sanitize=vptr -fno-sanitize-recover=all -O1 -gline-tables-only)
target_link_options(kcheck_options INTERFACE ${runtime})

# Reports go to files, since a test may expect the process to fail. `make sanitize` looks there.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/sanitizer-reports)
add_library(kcheck_sanitizer_settings OBJECT ${PROJECT_SOURCE_DIR}/test/tools/SanitizerSettings.cpp)
target_compile_definitions(kcheck_sanitizer_settings PRIVATE
  KCHECK_REPORTS="${PROJECT_BINARY_DIR}/sanitizer-reports")
target_link_libraries(kcheck_options INTERFACE
  "$<$<NOT:${loaded}>:$<TARGET_OBJECTS:kcheck_sanitizer_settings>>")
add_dependencies(kcheck_options kcheck_sanitizer_settings)
