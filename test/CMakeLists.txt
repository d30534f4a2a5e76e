find_package(GTest REQUIRED)

# One test program for each folder of test/unit, linked with the library of the same name.
file(GLOB unit_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true unit/*)
foreach(folder ${unit_folders})
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name}-tests ${sources})
  target_link_libraries(${name}-tests PRIVATE kcheck_${name} GTest::gtest_main)
  kcheck_precompile(${name}-tests llvm)
  add_test(NAME unit.${name} COMMAND ${name}-tests)
  set_tests_properties(unit.${name} PROPERTIES LABELS quick)
endforeach()
target_compile_definitions(effects-tests PRIVATE
  KCHECK_UNIT_DIR="${CMAKE_CURRENT_SOURCE_DIR}/unit/effects")

# Tests that need Python packages find them in the environment that `make test` prepares.
find_program(KCHECK_PYTHON python3 HINTS ${PROJECT_SOURCE_DIR}/.deps/venv/bin REQUIRED NO_CACHE)
find_program(KCHECK_LIT lit HINTS ${PROJECT_SOURCE_DIR}/.deps/venv/bin ${LLVM_TOOLS_BINARY_DIR}
  REQUIRED NO_CACHE)
configure_file(lit/lit.site.cfg.py.in lit/lit.site.cfg.py @ONLY)

# One test for each folder of test/lit.
file(GLOB lit_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/lit lit/*)
list(FILTER lit_folders EXCLUDE REGEX "^Inputs$|^__|\\.")
foreach(folder ${lit_folders})
  add_test(NAME lit.${folder}
    COMMAND ${KCHECK_LIT} -sv --no-progress-bar --show-unsupported ${CMAKE_CURRENT_BINARY_DIR}/lit/${folder})
  set_tests_properties(lit.${folder} PROPERTIES SKIP_REGULAR_EXPRESSION "Unsupported *: [0-9]+ \\(100")
endforeach()
# `make quick` leaves out the folders that are about the programs around the analyzer, or about size.
list(REMOVE_ITEM lit_folders batch cli headers host launchers limits report shim)
list(TRANSFORM lit_folders PREPEND lit.)
set_tests_properties(${lit_folders} PROPERTIES LABELS quick)

add_executable(kcheck-prepare tools/Prepare.cpp)
target_link_libraries(kcheck-prepare PRIVATE kcheck_frontend)

add_subdirectory(lit/shim/Inputs)
add_subdirectory(differential)
add_subdirectory(fuzz)
if(KCHECK_PORTABLE)
  add_subdirectory(release)
endif()

add_test(NAME python
  COMMAND ${KCHECK_PYTHON} -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python)
set_tests_properties(python PROPERTIES
  ENVIRONMENT "KCHECK_EXECUTABLE=$<TARGET_FILE:kcheck>;PYTHONPATH=${PROJECT_SOURCE_DIR}/python")
