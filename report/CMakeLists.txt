kcheck_library(report . kcheck_support)
foreach(file page.html page.css page.js)
  kcheck_embed(Html.cpp ${file}.inc html/${file})
endforeach()
set_source_files_properties(Sarif.cpp
  PROPERTIES COMPILE_DEFINITIONS KCHECK_VERSION="${PROJECT_VERSION}")
