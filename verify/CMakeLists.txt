kcheck_library(verify ".;causes" kcheck_checks kcheck_solver kcheck_replay kcheck_report)
