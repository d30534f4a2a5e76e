# kcheck_gate(<name> MANIFESTS <file>... [DEPENDS <file>...] [OPTIONS <option>...] [BEFORE <target>...])
#
# Adds a target that checks the manifests, and builds the BEFORE targets only once it has passed.
# It runs again when a manifest or one of DEPENDS (the sources and their headers) changes, and
# after a failure. The report is <name>.html in the build folder.
function(kcheck_gate name)
  cmake_parse_arguments(PARSE_ARGV 1 gate "" "" "MANIFESTS;DEPENDS;OPTIONS;BEFORE")
  if(NOT gate_MANIFESTS OR gate_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kcheck_gate(${name}) needs MANIFESTS <file>...")
  endif()
  find_program(KCHECK_EXECUTABLE kcheck REQUIRED)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/${name})
  add_custom_command(
    OUTPUT ${stem}.passed
    BYPRODUCTS ${stem}.html
    COMMAND ${KCHECK_EXECUTABLE} ${gate_MANIFESTS} --format text --format html=${stem}.html
            --cache ${CMAKE_BINARY_DIR}/kcheck-cache ${gate_OPTIONS}
    COMMAND ${CMAKE_COMMAND} -E touch ${stem}.passed
    DEPENDS ${gate_MANIFESTS} ${gate_DEPENDS} ${KCHECK_EXECUTABLE}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
    COMMENT "Checking ${name}"
    VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${stem}.passed)
  foreach(target ${gate_BEFORE})
    add_dependencies(${target} ${name})
  endforeach()
endfunction()
