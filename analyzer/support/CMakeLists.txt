kcheck_library(support . kcheck_llvm)
set_source_files_properties(JsonParser.cpp PROPERTIES INCLUDE_DIRECTORIES ${KCHECK_JSON_INCLUDE_DIR})
