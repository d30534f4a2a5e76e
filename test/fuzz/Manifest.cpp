// A manifest is refused with an InputError, or its launches can be written out and bound.
#include "analyzer/launch/Manifest.h"
#include "analyzer/launch/Bind.h"
#include "analyzer/support/Files.h"
#include "analyzer/support/InputError.h"

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  using namespace kcheck::launch;
  using Kind = Parameter::Kind;
  const ElementType word{ElementType::Kind::Signed, 4, "i32"};
  const Signature signature{
      .parameters = {{.name = "x", .position = 0, .kind = Kind::Pointer, .pointee = word},
                     {.name = "y", .position = 1, .kind = Kind::Pointer},
                     {.name = "n", .position = 2},
                     {.name = "p.scale", .position = 3, .kind = Kind::Float}},
      .parameterBytes = {8, 8, 4, 4}};
  try {
    const Manifest manifest(kcheck::decodeText({data, size}), "");
    for (size_t i = 0; i < manifest.size(); ++i) {
      toManifest(manifest.launch(i));
      bind(manifest.launch(i), signature);
    }
  } catch (const kcheck::InputError &) {
    return 0;
  }
  return 0;
}
