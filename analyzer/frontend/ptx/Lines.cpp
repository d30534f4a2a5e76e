#include "analyzer/frontend/ptx/Lines.h"

#include "analyzer/frontend/ReadIr.h"

#include <llvm/IR/Module.h>

using namespace llvm;

namespace kcheck::frontend::ptx {

Lines::Lines(const File &file, Module &module)
    : file(file), builder(module), own(builder.createFile(file.path, "")) {
  builder.createCompileUnit(DISourceLanguageName(dwarf::DW_LANG_C), own, "", false, "", 0, "",
                            DICompileUnit::NoDebug);
  module.addModuleFlag(Module::Warning, "Debug Info Version", DEBUG_METADATA_VERSION);
}

DIFile *Lines::sourceFile(uint64_t index) {
  DIFile *&known = sourceFiles[index];
  if (!known) {
    const auto named = file.sourceFiles.find(index);
    known = builder.createFile(
        named == file.sourceFiles.end() ? "<unnamed>" : resolvedPath(named->second, file.path), "");
  }
  return known;
}

DISubprogram *Lines::newScope(StringRef name, DIFile *where, unsigned line) {
  return builder.createFunction(where, name, "", where, line,
                                builder.createSubroutineType(builder.getOrCreateTypeArray({})),
                                line, DINode::FlagZero, DISubprogram::SPFlagDefinition);
}

std::vector<DILocation *> Lines::locate(llvm::Function &lifted, const Function &function,
                                        const Body &body) {
  LLVMContext &context = lifted.getContext();
  const bool hasLines = !body.locations.empty();
  const Place start = hasLines ? body.locations.front().place : Place{.line = function.line};
  DISubprogram *scope =
      newScope(function.name, hasLines ? sourceFile(start.file) : own, start.line);
  lifted.setSubprogram(scope);

  const auto outermost = [&](const Place &place) {
    DIScope *inFile = place.file == start.file
                          ? static_cast<DIScope *>(scope)
                          : builder.createLexicalBlockFile(scope, sourceFile(place.file));
    return DILocation::get(context, place.line, place.column, inFile);
  };
  // A call's place is that of the latest `.loc` that names it, with the calls above that.
  std::map<Place, std::pair<DILocation *, unsigned>> latest;
  std::vector<DILocation *> stated;
  for (const auto &[place, inlinedAt] : body.locations) {
    constexpr unsigned deepest = 128;
    std::pair<DILocation *, unsigned> frame{outermost(place), 0};
    if (inlinedAt) {
      const auto call = latest.find(*inlinedAt);
      frame = call != latest.end() ? call->second : std::pair(outermost(*inlinedAt), 0U);
      DISubprogram *&callee = inlinedScopes[place.file];
      callee = callee ? callee : newScope("", sourceFile(place.file), 0);
      if (frame.second < deepest)
        frame = {DILocation::get(context, place.line, place.column, callee, frame.first),
                 frame.second + 1};
    }
    stated.push_back((latest[place] = frame).first);
  }

  std::vector<DILocation *> locations;
  locations.reserve(body.instructions.size());
  for (const Instruction &instruction : body.instructions)
    locations.push_back(
        instruction.location
            ? stated[*instruction.location]
            : DILocation::get(context, hasLines ? start.line : instruction.line, 0, scope));
  return locations;
}

} // namespace kcheck::frontend::ptx
