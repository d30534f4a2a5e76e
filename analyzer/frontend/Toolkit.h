#pragma once

#include <string>
#include <vector>

namespace kcheck::frontend {

/// The include folders of the CUDA Toolkit that this machine has; none if it has none. `named` is
/// one that the user's flags give, or empty. Throws InputError if KCHECK_CUDA_HOME is wrong.
std::vector<std::string> findToolkit(const std::string &named);

bool isToolkitIncludeFolder(const std::string &folder);

/// The folder that holds Clang's own include/. Throws InputError.
std::string findClangResources();

} // namespace kcheck::frontend
