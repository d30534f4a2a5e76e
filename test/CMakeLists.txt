find_package(GTest REQUIRED)

# One test program for each folder of test/unit, linked with the library of the same name.
file(GLOB unit_folders CONFIGURE_DEPENDS LIST_DIRECTORIES true unit/*)
foreach(folder ${unit_folders})
  cmake_path(GET folder FILENAME name)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name}-tests ${sources})
  target_link_libraries(${name}-tests PRIVATE kcheck_${name} GTest::gtest_main)
  add_test(NAME unit.${name} COMMAND ${name}-tests)
endforeach()
