#include "driver/run/Service.h"

#include "analyzer/support/Digest.h"
#include "analyzer/support/InputError.h"
#include "driver/batch/Process.h"
#include "driver/cli/Commands.h"
#include "driver/run/KernelSources.h"
#include "driver/run/ServedKernel.h"
#include "report/Wording.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/raw_ostream.h>

#include <unistd.h>

namespace kcheck::run {
namespace {

using shim::Message;

class Service {
public:
  explicit Service(const Settings &settings) : settings(settings), sources(settings) {}

  Message answer(const Message &request) {
    if (request.text("version") != shim::protocolVersion)
      throw InputError("the runtime library and the kcheck program are of different versions");
    const std::string &verb = request.text("verb");
    if (verb == "tell") {
      tell(request.text("severity"), request.text("text"));
      return {};
    }

    ServedKernel *kernel = kernelOf(request.text("kernel"));
    if (!kernel)
      return Message().add("missing", 1);
    if (verb == "describe")
      return kernel->describe();
    if (verb == "compile")
      return kernel->compile(request);
    return verb == "explain" ? kernel->explain(request) : kernel->decide(request);
  }

private:
  static void tell(const std::string &severity, const std::string &text) {
    llvm::errs() << report::printable("kcheck: " + severity + ": " + text + "\n");
  }

  ServedKernel *kernelOf(const std::string &encoded) {
    constexpr size_t mostKept = 256;
    const std::string key = digest(encoded);
    if (const auto known = kernels.find(key); known != kernels.end())
      return known->second.get();
    const Message identity = Message::decode(encoded);
    std::vector<Build> found = sources.find(identity);
    if (found.empty()) {
      if (settings.verbose)
        tell("note", "no source for '" + llvm::demangle(identity.text("symbol")) + "'");
      return nullptr;
    }
    if (kernels.size() == mostKept)
      kernels.clear();
    auto kernel = std::make_unique<ServedKernel>(std::move(found), identity, settings);
    return (kernels[key] = std::move(kernel)).get();
  }

  const Settings &settings;
  KernelSources sources;
  std::map<std::string, std::unique_ptr<ServedKernel>> kernels;
};

} // namespace

void serve(int socket, const Settings &settings) {
  // Z3 can overrun its limit. The process that waits then goes on, and starts another worker.
  constexpr double compileSeconds = 120, longest = 1e6;
  const auto patience =
      static_cast<unsigned>(std::min(4 * settings.timeoutSeconds + compileSeconds, longest));
  batch::onLargeStack([&] {
    Service service(settings);
    while (const std::optional<Message> request = shim::receiveMessage(socket)) {
      Message reply;
      alarm(patience);
      try {
        reply = service.answer(*request);
      } catch (const InputError &error) {
        reply.add("error", error.what());
      } catch (const std::exception &error) {
        reply.add("error", error.what()).add("internal", 1);
      }
      alarm(0);
      shim::sendMessage(socket, reply);
    }
  });
}

} // namespace kcheck::run

int kcheck::cli::runRuntimeWorker() {
  run::serve(STDIN_FILENO, {});
  return 0;
}
