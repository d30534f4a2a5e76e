#pragma once

#include <string>
#include <vector>

namespace kcheck::frontend::ptx {

struct EmbeddedPtx {
  /// As in its `.target`: "sm_90a".
  std::string target;
  std::string text;
};

/// Whether a file starts as a fat binary, an ELF file or an archive does.
bool isBinary(const std::string &path);

/// Each module of PTX in a fat binary, a cubin, an object file, a library or an executable; none if
/// it has only machine code, or no device code. Except for a cubin it runs NVIDIA's cuobjdump, and
/// throws InputError if there is none or it fails.
std::vector<EmbeddedPtx> embeddedPtx(const std::string &path);

} // namespace kcheck::frontend::ptx
