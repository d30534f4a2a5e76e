# Generates a kernel and uses it only if kcheck proves it. With kcheck on the PATH:
#   cmake -S . -B build && cmake --build build                 passes
#   cmake -S . -B build -DVECTOR=3 && cmake --build build      stops with a counterexample
cmake_minimum_required(VERSION 3.20)
project(gated_generator LANGUAGES NONE)
include(KcheckGate.cmake)

set(VECTOR 4 CACHE STRING "Elements that each thread scales")
set(stem ${PROJECT_BINARY_DIR}/scale)
find_package(Python3 REQUIRED)
add_custom_command(
  OUTPUT ${stem}.cu ${stem}.kcheck.json
  COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/generate.py ${stem} ${VECTOR}
  DEPENDS generate.py
  VERBATIM)

# Stands for the step that compiles or ships the kernel.
add_custom_target(ship ALL COMMAND ${CMAKE_COMMAND} -E copy ${stem}.cu shipped.cu VERBATIM)

kcheck_gate(check_kernels MANIFESTS ${stem}.kcheck.json DEPENDS ${stem}.cu BEFORE ship)
