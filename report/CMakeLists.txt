kcheck_library(report . kcheck_support)
