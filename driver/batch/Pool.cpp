#include "driver/batch/Pool.h"

#include <llvm/ADT/STLExtras.h>

namespace kcheck::batch {
namespace {

/// Hands out a plan's jobs so that a worker stays with the source that it has compiled.
class Schedule {
public:
  explicit Schedule(const Plan &plan) : queues(plan.groups.size()) {
    for (size_t job = plan.jobs.size(); job-- > 0;)
      if (!plan.jobs[job].manifest.empty())
        queues[plan.jobs[job].group].waiting.push_back(job);
  }

  std::optional<size_t> next(std::optional<size_t> lastGroup) {
    if (lastGroup && !queues[*lastGroup].waiting.empty())
      return take(queues[*lastGroup]);
    while (unstarted < queues.size())
      if (Queue &queue = queues[unstarted++]; !queue.waiting.empty()) {
        started.push_back(&queue);
        return take(queue);
      }
    // Join another worker only if the work left outweighs compiling its source again.
    std::erase_if(started, [](const Queue *queue) { return queue->waiting.empty(); });
    const auto best = std::ranges::max_element(started, {}, &Queue::gainFromHelp);
    if (best == started.end() || (*best)->gainFromHelp() <= 0)
      return std::nullopt;
    return take(**best);
  }

  void record(size_t group, double compileSeconds, double checkSeconds) {
    Queue &queue = queues[group];
    queue.compileSeconds = std::max(queue.compileSeconds, compileSeconds);
    queue.checkSeconds += checkSeconds;
    ++queue.finished;
  }

private:
  struct Queue {
    /// The next one last.
    std::vector<size_t> waiting;
    double compileSeconds = 0, checkSeconds = 0;
    size_t finished = 0;

    double gainFromHelp() const {
      constexpr double startSeconds = 0.05;
      const double left = finished == 0 ? 0 : checkSeconds / finished * waiting.size();
      return left - 2 * compileSeconds - startSeconds;
    }
  };

  std::vector<Queue> queues;
  std::vector<Queue *> started;
  size_t unstarted = 0;

  static size_t take(Queue &queue) {
    const size_t job = queue.waiting.back();
    queue.waiting.pop_back();
    return job;
  }
};

Request requestFor(const Plan &plan, size_t index, Request request) {
  const Plan::Job &job = plan.jobs[index];
  request.manifest = job.manifest;
  request.sourceText = plan.groups[job.group].sourceText;
  request.wantedKernels = plan.groups[job.group].kernels;
  request.launchedKernels = job.launchedKernels;
  if (std::string &folder = request.options.dumpSmt; !folder.empty() && plan.jobs.size() > 1)
    folder += "/" + std::to_string(job.position.value_or(index));
  return request;
}

Activity oldestActivity(const Plan &plan, const std::list<Worker> &workers,
                        const std::vector<std::optional<size_t>> &jobs) {
  Activity oldest;
  for (const auto [worker, index] : llvm::zip(workers, jobs))
    if (const Activity activity = worker.activity();
        worker.isBusy() && activity.seconds > oldest.seconds) {
      const Plan::Job &job = plan.jobs[*index];
      oldest = activity;
      oldest.subject = job.kernel.empty() ? plan.groups[job.group].source : job.kernel;
    }
  return oldest;
}

} // namespace

void Pool::run(const Plan &plan, const Request &common,
               const std::function<void(report::LaunchReport)> &deliver,
               const std::function<void(size_t, const Activity &)> &progress) {
  while (workers.size() < std::min<size_t>(size, plan.jobs.size()))
    workers.emplace_back(settings);
  Schedule schedule(plan);
  std::vector<std::optional<size_t>> lastJobs(workers.size());
  std::map<size_t, report::LaunchReport> finished;
  size_t delivered = 0;

  while (delivered < plan.jobs.size()) {
    for (auto [worker, job] : llvm::zip(workers, lastJobs)) {
      const auto group = job ? std::optional(plan.jobs[*job].group) : std::nullopt;
      if (worker.isBusy()) {
        std::optional<report::LaunchReport> result = worker.collect();
        if (!result)
          continue;
        const double compiling = worker.compileSeconds().value_or(0);
        schedule.record(*group, compiling, std::max(0.0, result->seconds - compiling));
        finished.emplace(*job, std::move(*result));
      }
      job = schedule.next(group);
      if (job)
        worker.submit(requestFor(plan, *job, common));
    }

    for (; delivered < plan.jobs.size(); ++delivered) {
      const Plan::Job &job = plan.jobs[delivered];
      if (job.manifest.empty())
        finished[delivered].error = job.error;
      auto result = finished.extract(delivered);
      if (result.empty())
        break;
      plan.label(job, result.mapped());
      deliver(std::move(result.mapped()));
    }
    if (progress)
      progress(delivered + finished.size(), oldestActivity(plan, workers, lastJobs));
    Worker::waitForAny(workers);
  }
}

} // namespace kcheck::batch
