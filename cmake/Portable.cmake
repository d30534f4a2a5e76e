# Links what is installed against glibc 2.28, from the objects of the ordinary build. The linker
# thus picks each symbol's version among those that 2.28 has, and fails on a function that it lacks.
set(KCHECK_SYSROOT ${PROJECT_SOURCE_DIR}/.deps/glibc-2.28/x86_64-conda-linux-gnu/sysroot
  CACHE PATH "The root of a system with glibc 2.28")
if(NOT EXISTS ${KCHECK_SYSROOT}/lib64/libc.so.6)
  message(FATAL_ERROR "There is no glibc in ${KCHECK_SYSROOT}. Run scripts/install-deps wheel.")
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR KCHECK_SANITIZE)
  message(FATAL_ERROR "KCHECK_PORTABLE needs Clang, and no sanitizers.")
endif()

function(kcheck_find_gcc_file variable name)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${name}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} ${path} PARENT_SCOPE)
endfunction()

# The static C++ library stays the one whose headers the objects were compiled with.
kcheck_find_gcc_file(cxx_archive libstdc++.a)
cmake_path(GET cxx_archive PARENT_PATH gcc_folder)
# The shim shares its program's unwinder. That lies beside the newer glibc, which must stay unseen.
kcheck_find_gcc_file(unwinder libgcc_s.so.1)
set(unwinder_folder ${PROJECT_BINARY_DIR}/unwinder)
file(MAKE_DIRECTORY ${unwinder_folder})
file(CREATE_LINK ${unwinder} ${unwinder_folder}/libgcc_s.so.1 SYMBOLIC)

add_library(kcheck_newer_glibc OBJECT ${CMAKE_CURRENT_LIST_DIR}/NewerGlibc.c)
target_compile_options(kcheck_newer_glibc PRIVATE -Wall -Wextra -ffunction-sections -fdata-sections)
set_target_properties(kcheck_newer_glibc PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

function(kcheck_link_portably target)
  target_link_options(${target} PRIVATE --sysroot=${KCHECK_SYSROOT}
    --gcc-install-dir=${gcc_folder} -L${unwinder_folder} -static-libstdc++ -pthread)
  target_link_libraries(${target} PRIVATE kcheck_newer_glibc ${CMAKE_DL_LIBS})
endfunction()

foreach(target kcheck kcheck_preload kcheck_runtime)
  kcheck_link_portably(${target})
endforeach()
