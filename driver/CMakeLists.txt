kcheck_library(batch batch kcheck_verify kcheck_launcher kcheck_client)
kcheck_library(cli cli kcheck_batch kcheck_host)
kcheck_library(replay_command replay kcheck_cli)
kcheck_library(run_command run kcheck_cli)
set_source_files_properties(batch/Process.cpp cli/Questions.cpp
  PROPERTIES COMPILE_DEFINITIONS KCHECK_VERSION="${PROJECT_VERSION}")
foreach(file manifest.schema.json report.schema.json)
  kcheck_embed(cli/Questions.cpp ${file}.inc ../docs/schema/${file})
endforeach()
set_source_files_properties(cli/ArgumentParser.cpp
  PROPERTIES INCLUDE_DIRECTORIES ${KCHECK_CLI11_INCLUDE_DIR})

add_executable(kcheck Main.cpp LlvmOptions.cpp)
target_link_libraries(kcheck PRIVATE kcheck_replay_command kcheck_run_command)
# A position-independent LLVM has so many relocations that loading it outlasts a typical check.
# The cache tells builds apart by their id.
target_link_options(kcheck PRIVATE -no-pie -Wl,--build-id -Wl,--as-needed)
# Side by side, LLVM's static initialisers take a few page faults and not one each.
target_link_options(kcheck PRIVATE LINKER:-z,keep-text-section-prefix,-z,now
  LINKER:--wrap=_ZN4llvm2cl6Option11addArgumentEv)
# Each of LLVM's vtables would refer to a shared libstdc++, and be copied at every start. Z3 brings
# its own, and no exception passes between the two.
if(NOT KCHECK_SANITIZE)
  target_link_options(kcheck PRIVATE -static-libstdc++ -static-libgcc)
endif()

# The install tree finds its own Z3, wherever it is moved.
set_target_properties(kcheck PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/kcheck")
install(TARGETS kcheck DESTINATION bin)
file(GLOB z3_libraries ${z3_folder}/libz3.so.*)
install(PROGRAMS ${z3_libraries} DESTINATION lib/kcheck)
install(DIRECTORY ../docs/schema DESTINATION share/kcheck)
