kcheck_library(host . CLANG kcheck_support)
kcheck_library(launcher "interpreter;launcher" kcheck_model kcheck_solver kcheck_report)
