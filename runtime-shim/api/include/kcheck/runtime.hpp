// C++17 wrapper of kcheck/runtime.h. Failures are values, not exceptions.
#pragma once

#include <kcheck/runtime.h>

#include <array>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace kcheck::runtime {

/// A status with its report. True if all went well.
class Result {
public:
  Result() = default;
  Result(kcheck_status status, kcheck_report *report) : code(status), report(report) {}

  explicit operator bool() const noexcept { return code == KCHECK_OK; }
  kcheck_status status() const noexcept { return code; }
  const char *text() const noexcept { return kcheck_report_text(report.get()); }
  kcheck_protection protection() const noexcept { return kcheck_report_protection(report.get()); }
  size_t findingCount() const noexcept { return kcheck_report_finding_count(report.get()); }
  /// The index is less than findingCount().
  const kcheck_finding &finding(size_t index) const noexcept {
    return *kcheck_report_finding(report.get(), index);
  }

  /// Calls a function of the C API, which takes the report last.
  template <class Function, class... Arguments>
  static Result of(Function function, Arguments... arguments) noexcept {
    kcheck_report *report = nullptr;
    const kcheck_status status = function(arguments..., &report);
    return {status, report};
  }

private:
  struct Free {
    void operator()(kcheck_report *owned) const noexcept { kcheck_report_free(owned); }
  };
  kcheck_status code = KCHECK_OK;
  std::unique_ptr<kcheck_report, Free> report;
};

/// Device memory as an argument: the kernel gets the pointer, and may touch that many elements.
template <class Element>
kcheck_buffer buffer(const Element *data, size_t count) noexcept {
  return {data, count * sizeof(Element)};
}

struct Config {
  struct Size {
    unsigned x = 1, y = 1, z = 1;
  };
  Size grid, block;
  unsigned sharedBytes = 0;
  void *stream = nullptr;
  kcheck_mode mode = KCHECK_MODE_GUARD;
};

class Kernel {
public:
  /// Each argument is a kcheck_buffer or a value of its parameter's type.
  template <class... Arguments>
  [[nodiscard]] Result launch(const Config &config, const Arguments &...values) const noexcept {
    std::array<kcheck_argument, sizeof...(values) + 1> arguments{};
    std::array<kcheck_buffer, sizeof...(values) + 1> buffers{};
    kcheck_launch launch{sizeof launch,
                         config.mode,
                         {config.grid.x, config.grid.y, config.grid.z},
                         {config.block.x, config.block.y, config.block.z},
                         config.sharedBytes,
                         config.stream,
                         arguments.data(),
                         0,
                         buffers.data(),
                         0};
    [[maybe_unused]] const auto add = [&](const auto &value) {
      if constexpr (std::is_same_v<decltype(value), const kcheck_buffer &>) {
        buffers[launch.buffer_count++] = value;
        arguments[launch.argument_count++] = {static_cast<const void *>(&value.data),
                                              sizeof value.data};
      } else {
        arguments[launch.argument_count++] = {static_cast<const void *>(&value),
                                              sizeof(decltype(value))};
      }
    };
    (add(values), ...);
    return Result::of(kcheck_kernel_launch, handle.get(), &launch);
  }

  kcheck_kernel *get() const noexcept { return handle.get(); }

private:
  friend class Session;
  struct Free {
    void operator()(kcheck_kernel *owned) const noexcept { kcheck_kernel_free(owned); }
  };
  std::unique_ptr<kcheck_kernel, Free> handle;
};

struct Source {
  std::string path, kernel;
  /// Stands in for the file's contents, unless it is empty.
  std::string text;
  std::vector<std::string> flags;
  void *function = nullptr;
};

class Session {
public:
  [[nodiscard]] Result open() noexcept {
    kcheck_session *opened = nullptr;
    Result result = Result::of(kcheck_session_open, &opened);
    handle.reset(opened);
    return result;
  }

  [[nodiscard]] Result load(const Source &source, Kernel &kernel) const {
    std::vector<const char *> flags;
    flags.reserve(source.flags.size());
    for (const std::string &flag : source.flags)
      flags.push_back(flag.c_str());
    const kcheck_source given{sizeof given,
                              source.path.c_str(),
                              source.text.empty() ? nullptr : source.text.c_str(),
                              source.kernel.c_str(),
                              flags.data(),
                              flags.size(),
                              source.function};
    kcheck_kernel *loaded = nullptr;
    Result result = Result::of(kcheck_kernel_load, handle.get(), &given, &loaded);
    kernel.handle.reset(loaded);
    return result;
  }

  template <class Element>
  [[nodiscard]] Result allocate(int64_t bytes, Element *&data) const noexcept {
    void *made = nullptr;
    Result result = Result::of(kcheck_allocate, handle.get(), bytes, &made);
    data = static_cast<Element *>(made);
    return result;
  }
  void deallocate(void *data) const noexcept { kcheck_deallocate(handle.get(), data); }

  kcheck_session *get() const noexcept { return handle.get(); }

private:
  struct Close {
    void operator()(kcheck_session *owned) const noexcept { kcheck_session_close(owned); }
  };
  std::unique_ptr<kcheck_session, Close> handle;
};

} // namespace kcheck::runtime
