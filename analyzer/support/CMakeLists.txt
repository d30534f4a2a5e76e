kcheck_library(support . kcheck_llvm)
