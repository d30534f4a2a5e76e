// Walks through the runtime library's statuses and prints each.

#include <kcheck/runtime.hpp>

#include <cstdio>

using namespace kcheck::runtime;

namespace {

bool show(const char *step, const Result &result) {
  std::printf("%s: %s, protection %d\n", step, kcheck_status_name(result.status()),
              result.protection());
  for (size_t i = 0; i < result.findingCount(); ++i) {
    const kcheck_finding &finding = result.finding(i);
    std::printf("  %s in '%s' at %s:%u, offset %ld of %lu, thread %u\n", finding.check,
                finding.buffer, finding.file, finding.line, finding.byte_offset,
                finding.buffer_bytes, finding.thread[0]);
  }
  if (*result.text() != '\0')
    std::puts(result.text());
  std::fflush(stdout);
  return static_cast<bool>(result);
}

constexpr const char *source = R"(__global__ void clear(float *x, int n) {
  if (threadIdx.x < n) x[threadIdx.x] = 0;
}
__global__ void scatter(float *x, const int *ids) { x[ids[threadIdx.x]] = 1; }
__global__ void pairs(float2 *x) { x[threadIdx.x] = float2{}; }
)";

} // namespace

int main() {
  // The kernels outlive their session.
  Kernel clear, scatter, pairs, broken;
  Session session;
  if (!show("open", session.open()))
    return 0;
  float *x = nullptr, *huge = nullptr;
  int *ids = nullptr;
  show("allocate", session.allocate(4000, x));
  show("allocate", session.allocate(256, ids));
  show("negative", session.allocate(-4, huge));
  show("too large", session.allocate(int64_t{1} << 42, huge));
  show("load", session.load({"k.cu", "clear", source}, clear));
  show("load", session.load({"k.cu", "scatter", source}, scatter));
  show("load", session.load({"k.cu", "pairs", source}, pairs));
  show("misspelt", session.load({"k.cu", "claer", source}, broken));

  const Config config{{1}, {64}};
  show("not loaded", broken.launch(config));
  show("too few", clear.launch(config, x));
  show("too wide", clear.launch(config, x, int64_t{10}));
  show("fits", clear.launch(config, buffer(x + 3, 10), 10));
  show("overruns", clear.launch(config, buffer(x + 3, 10), 11));
  show("whole allocation", clear.launch(config, x + 3, 11));
  show("odd start", pairs.launch(config, buffer(x + 1, 500)));
  show("scatter", scatter.launch(config, buffer(x, 1000), buffer(ids, 64)));
  show("unguarded", scatter.launch({{1}, {64}, 0, nullptr, KCHECK_MODE_CHECK}, x, ids));
}
