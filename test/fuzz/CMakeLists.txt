# libFuzzer targets, which `cmake --build build --target fuzz` builds and runs. Only the parsers'
# own files are compiled with the sanitizers.
set(KCHECK_FUZZ_SECONDS 60 CACHE STRING "How long each fuzzer runs")
set(sanitize -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr -fno-sanitize-recover=all)

file(GLOB parser_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/analyzer/launch/*.cpp ${PROJECT_SOURCE_DIR}/analyzer/support/*.cpp
  ${PROJECT_SOURCE_DIR}/analyzer/effects/Ptx*.cpp ${PROJECT_SOURCE_DIR}/analyzer/frontend/ptx/Parse*.cpp
  ${PROJECT_SOURCE_DIR}/analyzer/frontend/ptx/Declarations.cpp)
add_library(fuzzed-parsers STATIC EXCLUDE_FROM_ALL ${parser_sources})
set_target_properties(fuzzed-parsers PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(fuzzed-parsers PRIVATE ${KCHECK_JSON_INCLUDE_DIR})
target_compile_options(fuzzed-parsers PUBLIC ${sanitize} -O1 -gline-tables-only)
target_link_options(fuzzed-parsers PUBLIC ${sanitize})
target_link_libraries(fuzzed-parsers PUBLIC kcheck_options kcheck_llvm)

add_custom_target(fuzz)
foreach(source Expression Manifest Ptx PtxFile)
  string(TOLOWER ${source} name)
  add_executable(${name}-fuzzer EXCLUDE_FROM_ALL ${source}.cpp)
  target_link_libraries(${name}-fuzzer PRIVATE fuzzed-parsers)
  add_custom_target(fuzz-${name} USES_TERMINAL
    COMMAND ${CMAKE_COMMAND} -E make_directory ${name}
    COMMAND ${name}-fuzzer -max_total_time=${KCHECK_FUZZ_SECONDS} -timeout=10 -verbosity=0
            -print_funcs=0 -print_final_stats=1 ${name} ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  add_dependencies(fuzz fuzz-${name})
endforeach()
