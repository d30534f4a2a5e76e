kcheck_library(effects . kcheck_support)
