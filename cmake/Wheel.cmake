# Defaults for a build that pip starts: the compiler that the project is tested with, and the Z3
# among pyproject.toml's build requirements.
find_program(KCHECK_CLANG clang-22)
find_program(KCHECK_CLANGXX clang++-22)
if(KCHECK_CLANG AND KCHECK_CLANGXX AND NOT DEFINED CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER ${KCHECK_CLANG})
  set(CMAKE_CXX_COMPILER ${KCHECK_CLANGXX})
endif()

execute_process(
  COMMAND ${Python_EXECUTABLE} -c
          "import importlib.metadata as m; print(m.distribution('z3-solver').locate_file('z3'))"
  OUTPUT_VARIABLE z3_wheel OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(z3_wheel)
  # Each build has its requirements in a new folder.
  unset(KCHECK_Z3_INCLUDE_DIR CACHE)
  unset(KCHECK_Z3_LIBRARY CACHE)
  set(KCHECK_Z3_ROOT ${z3_wheel} CACHE PATH "Folder with Z3's lib/ and include/" FORCE)
endif()
