add_library(kcheck_options INTERFACE)
target_include_directories(kcheck_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(kcheck_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
target_link_options(kcheck_options INTERFACE -Wl,--gc-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  target_link_options(kcheck_options INTERFACE -fuse-ld=lld)
endif()

# kcheck_library(NAME FOLDERS [CLANG|LOADED] [DEPENDENCY...]) builds the .cpp files of a list of
# folders. CLANG: they use Clang's headers. LOADED: they end up in users' programs, without LLVM.
function(kcheck_library name folders)
  cmake_parse_arguments(arg "CLANG;LOADED" "" "" ${ARGN})
  list(TRANSFORM folders APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${folders})
  add_library(kcheck_${name} STATIC ${sources})
  target_link_libraries(kcheck_${name} PUBLIC kcheck_options ${arg_UNPARSED_ARGUMENTS})
  if(arg_LOADED)
    set_target_properties(kcheck_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON KCHECK_LOADED ON)
  elseif(arg_CLANG)
    kcheck_precompile(kcheck_${name} clang)
  else()
    kcheck_precompile(kcheck_${name} llvm)
  endif()
endfunction()

# kcheck_embed(SOURCE NAME FILE...) makes `#include "NAME"` in SOURCE a string literal that holds the
# files' text.
function(kcheck_embed source name)
  set(literals "")
  foreach(path ${ARGN})
    file(READ ${path} text)
    string(APPEND literals "R\"parts(${text})parts\"\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(CONFIGURE OUTPUT ${name} CONTENT "@literals@" @ONLY)
  set_property(SOURCE ${source} PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})
endfunction()
