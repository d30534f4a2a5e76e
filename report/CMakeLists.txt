kcheck_library(report . kcheck_support)
kcheck_embed(Html.cpp html/page.html html/page.css html/page.js)
set_source_files_properties(Sarif.cpp
  PROPERTIES COMPILE_DEFINITIONS KCHECK_VERSION="${PROJECT_VERSION}")
