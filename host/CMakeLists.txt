kcheck_library(host . CLANG kcheck_support)
