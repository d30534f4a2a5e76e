kcheck_library(report . kcheck_support)
kcheck_embed(Html.cpp page.html.inc html/page.html)
kcheck_embed(Html.cpp page.css.inc html/page.css html/pictures.css)
kcheck_embed(Html.cpp page.js.inc html/dom.js html/source.js html/expressions.js html/buffer.js
  html/elements.js html/view.js html/unwritten.js html/page.js)
set_source_files_properties(Sarif.cpp
  PROPERTIES COMPILE_DEFINITIONS KCHECK_VERSION="${PROJECT_VERSION}")
