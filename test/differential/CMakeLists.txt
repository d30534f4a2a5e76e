set(differential ${KCHECK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py)
add_test(NAME differential
  COMMAND ${differential} $<TARGET_FILE:kcheck> --count 400 --decided 95 --twice)
add_test(NAME differential.races
  COMMAND ${differential} $<TARGET_FILE:kcheck> --seed 400 --count 200 --races)
add_test(NAME differential.loops
  COMMAND ${differential} $<TARGET_FILE:kcheck> --loops --count 60 --decided 85)
add_test(NAME differential.ptx COMMAND ${KCHECK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/through_ptx.py
  $<TARGET_FILE:kcheck> --count 60 --same 75)
set_tests_properties(differential.ptx PROPERTIES SKIP_RETURN_CODE 77)
# A search is left out once another check has failed, which half of these kernels do.
set(silent ${KCHECK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run_silent.py $<TARGET_FILE:kcheck>)
add_test(NAME differential.searched COMMAND ${silent} --count 100 --decided 30)
add_test(NAME differential.named COMMAND ${silent} --seed 100 --count 30 --named --decided 60)
foreach(kind sorted pointers)
  add_test(NAME differential.${kind} COMMAND ${KCHECK_PYTHON} -B
    ${CMAKE_CURRENT_SOURCE_DIR}/run_facts.py $<TARGET_FILE:kcheck> ${kind} --count 50 --decided 90)
endforeach()
add_test(NAME differential.indirect COMMAND ${KCHECK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run_indirect.py
  $<TARGET_FILE:kcheck> --count 60 --decided 60)
add_test(NAME differential.gpu-record COMMAND ${KCHECK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/compare.py
  $<TARGET_FILE:kcheck> --count 1400 --decided 80)

# kcheck with a broken bounds rule, whose object file the linker prefers to the library's.
set(rules ${PROJECT_SOURCE_DIR}/analyzer/term/Interval.cpp)
add_custom_command(OUTPUT BrokenInterval.cpp DEPENDS ${rules} Mutant.cmake
  COMMAND ${CMAKE_COMMAND} -DFROM=${rules} -DTO=BrokenInterval.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Mutant.cmake)
add_executable(kcheck-mutant ${PROJECT_SOURCE_DIR}/driver/Main.cpp BrokenInterval.cpp)
set_target_properties(kcheck-mutant PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_link_libraries(kcheck-mutant PRIVATE $<TARGET_PROPERTY:kcheck,LINK_LIBRARIES>)

add_test(NAME differential.mutant COMMAND ${differential} $<TARGET_FILE:kcheck-mutant> --count 400)
set_tests_properties(differential.mutant PROPERTIES PASS_REGULAR_EXPRESSION ": false proof")
