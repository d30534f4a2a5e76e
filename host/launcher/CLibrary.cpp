// The C and C++ libraries. Nothing here reaches the machine: output goes nowhere, and input is
// unknown.

#include "host/interpreter/Arithmetic.h"
#include "host/launcher/Run.h"

#include <llvm/ADT/StringExtras.h>

namespace kcheck::host {
namespace {

using llvm::StringRef;
using Space = Object::Space;

Value doNothing(const Native &call) { return call.run.unknown(); }
Value returnFirst(const Native &call) { return call[0]; }

/// Lets what the arguments from `first` on point at hold anything.
Value scribble(const Native &call, size_t first, size_t last = SIZE_MAX) {
  for (size_t i = first; i < call.arguments.size() && i <= last; ++i) {
    const bool isPointer =
        i >= call.function.arg_size() || call.function.getArg(i)->getType()->isPointerTy();
    if (isPointer && !call[i].isNumber())
      call.run.memory.forget(call[i].object);
  }
  return call.run.unknown();
}

Value allocate(const Native &call) { return call.run.allocate(Space::Host, call[0]); }

Value allocateOrThrow(const Native &call) {
  const Value address = allocate(call);
  if (address.isNull())
    call.run.raise("an allocation is too large");
  return address;
}

Value release(const Native &call) {
  // Only the device's memory matters once it is freed, and the host does not free that.
  if (call[0].object == 0)
    return {};
  if (call.run.memory[call[0].object].space == Space::Device)
    throw Stuck{reason::undefinedBehaviour, "the host code frees device memory as its own"};
  call.run.release(call[0]);
  return {};
}

Value copyMemory(const Native &call) {
  if (!call[2].isNull()) {
    call.run.memory.requireWritable(call[0], call[2]);
    if (call[1].object != 0)
      call.run.memory.requireOnHost(call[1], call[2]);
    call.run.memory.copy(call[0], call[1], call[2]);
  }
  return call[0];
}

/// `isBounded`: the third argument limits the length. `stopsAtZero`: they are strings.
template <bool isBounded, bool stopsAtZero>
Value compare(const Native &call) {
  Run &run = call.run;
  if (isBounded && !call[2].isNumber())
    return run.unknown();
  for (uint64_t i = 0; !isBounded || i < call[2].bits; ++i) {
    const Value a = run.memory.load(advanced(run.paths, call[0], Value::of(i)), 1);
    const Value b = run.memory.load(advanced(run.paths, call[1], Value::of(i)), 1);
    constexpr uint64_t longest = 1 << 16;
    if (!a.isNumber() || !b.isNumber() || i == longest)
      return run.unknown();
    if (a.bits != b.bits || (stopsAtZero && a.bits == 0))
      return Value::of(Int(a.bits) - Int(b.bits), 32);
  }
  return Value::of(0);
}

/// atoi, strtol and their kin, on a plain decimal number.
Value parseInteger(const Native &call) {
  Run &run = call.run;
  const std::optional<std::string> text = run.memory.text(call[0]);
  const bool takesEnd = call.arguments.size() > 1;
  int64_t number = 0;
  const bool isPlain = text && llvm::to_integer(*text, number, 10) &&
                       (!takesEnd || (call[2].isNumber() && call[2].bits == 10));
  if (takesEnd && !call[1].isNull())
    run.memory.store(
        call[1], 8,
        advanced(run.paths, call[0], isPlain ? Value::of(text->size()) : run.unknown()));
  return isPlain ? Value::of(number, widthOf(call.function.getReturnType())) : run.unknown();
}

Value absolute(const Native &call) {
  const unsigned width = widthOf(call.function.getReturnType());
  Paths &paths = call.run.paths;
  const Value isNegative =
      compareIntegers(paths, llvm::CmpInst::ICMP_SLT, call[0], Value::of(0), width);
  if (!isNegative.isNumber())
    return unknownFrom(call[0]);
  return isNegative.bits != 0
             ? integerOperation(paths, llvm::Instruction::Sub, Value::of(0), call[0], width)
             : call[0];
}

Value math(const Native &call) {
  const StringRef name = call.function.getName();
  const llvm::Type *type = call.function.getReturnType();
  if (call.arguments.empty())
    return call.run.unknown();
  return mathFunction(call.run.paths, isMathFunction(name) ? name : name.drop_back(),
                      call.arguments, type);
}

constexpr Row rows[] = {
    {"malloc", allocate},
    {"_Znwm* _Znam*", allocateOrThrow},
    {"aligned_alloc memalign",
     [](const Native &call) { return call.run.allocate(Space::Host, call[1]); }},
    {"calloc",
     [](const Native &call) {
       const Value bytes =
           integerOperation(call.run.paths, llvm::Instruction::Mul, call[0], call[1], 64);
       const Value address = call.run.allocate(Space::Host, bytes);
       if (!address.isNull())
         call.run.memory[address.object].cells = Cells::filledWith(Value::of(0));
       return address;
     }},
    {"posix_memalign",
     [](const Native &call) {
       call.run.memory.store(call[0], 8, call.run.allocate(Space::Host, call[2]));
       return Value::of(0);
     }},
    {"free _ZdlPv* _ZdaPv*", release},
    {"memcpy memmove", copyMemory},
    {"memcmp bcmp", compare<true, false>},
    {"strncmp", compare<true, true>},
    {"strcmp", compare<false, true>},
    {"strlen",
     [](const Native &call) {
       const std::optional<std::string> text = call.run.memory.text(call[0]);
       return text ? Value::of(text->size()) : call.run.unknown();
     }},
    {"atoi atol atoll strtol strtoll strtoul strtoull __isoc23_strto*", parseInteger},
    {"abs labs llabs", absolute},
    {"rand random lrand48",
     [](const Native &call) {
       Value value = Value::within({0, pow2(31) - 1}, 32);
       value.origin = call.run.interpreter.here();
       return value;
     }},
    {"__errno_location",
     [](const Native &call) {
       const Value address = call.run.allocate(Space::Host, Value::of(4));
       call.run.memory.store(address, 4, Value::of(0));
       return address;
     }},

    {"printf fprintf vprintf vfprintf puts fputs putchar putc fputc fwrite fflush perror fopen "
     "fclose "
     "feof ferror ftell fseek rewind getchar fgetc getc getenv srand srandom srand48 drand48 clock "
     "difftime sleep usleep atof strerror rsqrt rsqrtf lround lroundf llround lrint lrintf ldexp "
     "ldexpf "
     "tgamma lgamma omp_get_wtime nvtx* _ZNSt8ios_base4Init* _ZNSt6chrono* _ZNSaI* "
     "_ZNSt13random_device* __cxa_guard_abort",
     doNothing},
    {"_ZNSo* _ZSt4endlIc* _ZSt5flushIc* _ZSt16__ostream_insertIc* _ZStlsISt11char_traitsIcEE* "
     "_ZStlsIcSt11char_traitsIcE*",
     returnFirst},
    {"sprintf snprintf vsnprintf strcpy strncpy strcat fread fgets time gettimeofday",
     [](const Native &call) { return scribble(call, 0, 0); }},
    {"_ZNSt14basic_ofstream* _ZNSt14basic_ifstream* _ZNSt13basic_fstream* _ZNSt9basic_ios* "
     "_ZNKSt9basic_ios* "
     "_ZNSt7__cxx1118basic_stringstream* _ZNSt7__cxx1119basic_* "
     "_ZNKSt7__cxx1118basic_stringstream* _ZNKSt7__cxx1119basic_ostringstream* _ZNKSt14basic_* "
     "_ZNSi*",
     [](const Native &call) { return scribble(call, 0); }},
    {"scanf __isoc99_scanf clock_gettime strtod strtof",
     [](const Native &call) { return scribble(call, 1); }},
    {"fscanf sscanf __isoc99_fscanf __isoc99_sscanf",
     [](const Native &call) { return scribble(call, 2); }},

    // Codes::mayLaunch counts a function that is handed over as one that is called.
    {"__cxa_atexit atexit __cxa_thread_atexit",
     [](const Native &call) {
       const llvm::Function *handler = call.run.interpreter.functionAt(call[0]);
       if (!handler || call.run.session.codes.mayLaunch(*handler))
         throw Stuck{reason::unmodelledHostCode, "the host code may launch a kernel as it exits"};
       return Value::of(0);
     }},
    {"exit _exit _Exit quick_exit",
     [](const Native &call) -> Value {
       if (call[0].isNull())
         throw Finished();
       throw Refusal{"the program exits"};
     }},
    {"abort _ZSt9terminatev __cxa_pure_virtual",
     [](const Native &) -> Value { throw Refusal{"the program aborts"}; }},
    {"__assert_fail __assertfail",
     [](const Native &call) -> Value {
       throw Refusal{"the assertion '" + call.text(0) + "' fails"};
     }},
    {"__cxa_allocate_exception __cxa_throw_bad_array_new_length",
     [](const Native &call) -> Value { call.run.raise("an exception is thrown"); }},
    // Nothing gets to these: a path ends where an exception is made.
    {"__gxx_personality_v0 __cxa_throw __cxa_rethrow __cxa_free_exception __cxa_begin_catch "
     "__cxa_end_catch "
     "_ZNSt13runtime_error* _ZNSt16invalid_argument* _ZNSt11logic_error* _ZNSt12out_of_range*",
     [](const Native &) -> Value {
       throw Stuck{reason::unmodelledHostCode, "the host code handles an exception"};
     }},
};

} // namespace

Model findInCLibrary(StringRef name) {
  if (isMathFunction(name) || (name.ends_with("f") && isMathFunction(name.drop_back())))
    return math;
  if (name.starts_with("_ZSt") && name.contains("__throw_"))
    return
        [](const Native &call) -> Value { call.run.raise("the C++ library throws an exception"); };
  return findRow(rows, name);
}

} // namespace kcheck::host
