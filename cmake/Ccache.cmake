find_program(KCHECK_CCACHE ccache)
if(KCHECK_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  # Without these settings ccache passes over every file that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${KCHECK_CCACHE})
  add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Xclang=-fno-pch-timestamp>)
endif()
