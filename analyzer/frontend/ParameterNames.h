#pragma once

#include "analyzer/frontend/Kernel.h"

namespace kcheck::frontend {

class Dependencies;

/// For a kernel from IR or PTX in the file `path`: gives Triton's parameters their Python names,
/// and corrects its columns. A parameter that is left with only its position becomes "arg1", since
/// "1" would read as a number.
void restoreNames(Kernel &kernel, const std::string &path, Dependencies &dependencies);

/// What the compiled file calls each of Signature::parameters: "1", "add_param_1". Baselines and
/// recorded launches go by these, since no file beside the kernel's can change them.
std::vector<std::string> compiledNames(const Kernel &kernel);

} // namespace kcheck::frontend
