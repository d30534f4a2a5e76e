kcheck_library(checks . kcheck_model)
kcheck_library(host_checks host kcheck_llvm)
