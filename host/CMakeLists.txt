kcheck_library(host . kcheck_support)
