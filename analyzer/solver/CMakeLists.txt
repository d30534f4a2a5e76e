kcheck_library(solver . kcheck_term ${CMAKE_DL_LIBS})
target_include_directories(kcheck_solver SYSTEM PRIVATE
  ${KCHECK_Z3_INCLUDE_DIR} ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB z3_files ${KCHECK_Z3_LIBRARY}.*)
list(APPEND z3_files ${KCHECK_Z3_LIBRARY})
list(GET z3_files 0 z3_file)
cmake_path(GET z3_file FILENAME z3_file)
set_source_files_properties(Z3.cpp PROPERTIES COMPILE_DEFINITIONS KCHECK_Z3_FILE="${z3_file}")

file(GLOB z3_headers ${KCHECK_Z3_INCLUDE_DIR}/z3_*.h)
set(z3_macros "")
foreach(header ${z3_headers})
  file(READ ${header} text)
  string(REGEX MATCHALL "Z3_API +Z3_[a-z0-9_]+" functions "${text}")
  list(TRANSFORM functions REPLACE "Z3_API +(.*)" "#define \\1 KCHECK_Z3_FUNCTION(\\1)\n")
  string(APPEND z3_macros ${functions})
endforeach()
file(CONFIGURE OUTPUT Z3Functions.inc CONTENT "@z3_macros@" @ONLY)
