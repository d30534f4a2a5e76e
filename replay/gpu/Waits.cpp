#include "replay/gpu/Waits.h"

#include "runtime-shim/cuda/LoadedKernel.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/Regex.h>

namespace kcheck::replay::gpu {

std::string endWaitsAfterFaults(const std::string &ptx) {
  // The sleep lets the copies that are under way arrive while their block is still there.
  constexpr const char *poll = R"(
	{{
	.reg .pred kcheck_ends;
	.reg .b64 kcheck_flag;
	mov.b64 kcheck_flag, 0;
	@!{0} ld.volatile.global.b64 kcheck_flag, [{1}];
	setp.ne.b64 kcheck_ends, kcheck_flag, 0;
	@kcheck_ends nanosleep.u32 200000;
	@kcheck_ends exit;
	})";
  const llvm::Regex wait(
      R"(mbarrier\.(try|test)_wait[^[:space:]]*[[:space:]]+([%$_[:alnum:]]+)[^;]*;)");
  std::string result;
  llvm::StringRef rest = ptx;
  for (llvm::SmallVector<llvm::StringRef, 3> parts; wait.match(rest, &parts);) {
    const size_t end = parts[0].end() - rest.begin();
    result +=
        rest.take_front(end).str() + llvm::formatv(poll, parts[2], cuda::faultTableName).str();
    rest = rest.drop_front(end);
  }
  return result + rest.str();
}

} // namespace kcheck::replay::gpu
