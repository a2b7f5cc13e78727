//===- AArch64Call.cpp - Calls a model from a program made for it ---------===//

#include "ModelProcess.h"
#include "lanewise/Runner/CallArena.h"
#include "lanewise/Runner/Linker.h"
#include "lanewise/Target/MachineCode.h"
#include "lanewise/Target/Target.h"
#include "lanewise/runtime.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/Target/TargetMachine.h"

#include <sys/mman.h>
#include <unistd.h>

using namespace llvm;

namespace lanewise {

/// Where the program maps the arena: free even with 39-bit addresses.
static constexpr uint64_t arenaAddress = uint64_t(1) << 36;
static constexpr unsigned argumentRegisters = 8;

/// Maps the arena without access rights, grants each buffer's pages theirs, and
/// calls the model. The pages between buffers then act as guards.
static constexpr char startCode[] = R"(
  .globl _start
_start:
  mov x0, sp
  msr tpidr_el0, x0 // for getauxval
  ldr x0, ={0}
  ldr x1, ={1}
  mov x2, #0      // PROT_NONE
  mov x3, #0x11   // MAP_SHARED | MAP_FIXED
  mov x4, #{2}
  mov x5, #0
  mov x8, #222    // mmap
  svc #0
  tbnz x0, #63, 3f
  adr x19, pages
1:ldp x0, x1, [x19], #16
  cbz x0, 2f
  ldr x2, [x19], #8
  mov x8, #226    // mprotect
  svc #0
  cbz x0, 1b
  b 3f
2:ldr x9, ={3}
  mov sp, x9
{4}
  mov x0, #0
3:mov x8, #93     // exit
  svc #0
  .ltorg
pages:
{5}
  .quad 0, 0
)";

/// Calls the entry that the model's descriptor names, as `lanewise_invoke`
/// does. Unlike NAME_run, it takes tensor handles, and so strides.
static constexpr char describedCallCode[] = R"(
  ldr x0, =handles
  ldr x1, =handles + {0}
  ldr x2, =context
  ldr x9, ={1}
  ldrsw x10, [x9, #{2}]
  add x9, x9, x10
  blr x9
  .pushsection .rodata
  .balign 8
handles:
{3}
context:
{4}
  .popsection
)";

/// All that an object may ask of a C library. None of it uses the stack.
static constexpr char libraryCode[] = R"(
  .globl memcpy, memmove, memset
  .type memmove, %function
  .type memcpy, %function
  .type memset, %function
memmove:
  sub x3, x0, x1
  cmp x3, x2
  b.hs memcpy
1:sub x2, x2, #1
  ldrb w3, [x1, x2]
  strb w3, [x0, x2]
  cbnz x2, 1b
  ret
  .size memmove, . - memmove
memcpy:
  mov x3, x0
1:subs x2, x2, #16
  b.lo 2f
  ldr q0, [x1], #16
  str q0, [x3], #16
  b 1b
2:adds x2, x2, #16
3:cbz x2, 4f
  ldrb w4, [x1], #1
  strb w4, [x3], #1
  sub x2, x2, #1
  b 3b
4:ret
  .size memcpy, . - memcpy
memset:
  mov x3, x0
  dup v0.16b, w1
1:subs x2, x2, #16
  b.lo 2f
  str q0, [x3], #16
  b 1b
2:adds x2, x2, #16
3:cbz x2, 4f
  strb w1, [x3], #1
  sub x2, x2, #1
  b 3b
4:ret
  .size memset, . - memset
  .globl getauxval
getauxval:
  mrs x1, tpidr_el0
  ldr x2, [x1], #16 // past the arguments
  add x1, x1, x2, lsl #3
1:ldr x2, [x1], #8  // and the environment
  cbnz x2, 1b
2:ldp x2, x3, [x1], #16
  cmp x2, x0
  ccmp x2, #0, #4, ne
  b.ne 2b
  mov x0, x3
  ret
)";

static std::vector<uint64_t> getArguments(const CallArena &arena) {
  std::vector<uint64_t> arguments;
  for (const CallArena::Buffer &tensor : arena.getTensors())
    arguments.push_back(arenaAddress + tensor.offset);
  if (const CallArena::Buffer *state = arena.getState())
    arguments.push_back(arenaAddress + state->offset);
  const CallArena::Buffer &workspace = arena.getWorkspace();
  arguments.push_back(workspace.bytes ? arenaAddress + workspace.offset : 0);
  append_range(arguments, arena.getSizes());
  return arguments;
}

/// Returns the assembly that calls NAME_run, and stores the arguments that no
/// register takes on the arena's stack.
static std::string preparePlainCall(const CompiledModel &model,
                                    const CallArena &arena, uint64_t stackTop) {
  std::string loads;
  for (auto [index, argument] : enumerate(getArguments(arena))) {
    if (index < argumentRegisters)
      loads += formatv("ldr x{0}, ={1}\n", index, argument);
    else
      std::memcpy(arena.getBase() + stackTop + 8 * (index - argumentRegisters),
                  &argument, 8);
  }
  return loads + "bl " + model.interface.getRunSymbol();
}

/// Writes a struct of the runtime as assembly data. Its bytes can be copied,
/// since every host lays it out as AArch64 does.
template <typename Struct>
static std::string formatAsData(const Struct &value) {
  auto words = bit_cast<std::array<uint64_t, sizeof value / 8>>(value);
  return formatv(".quad {0}\n", make_range(words.begin(), words.end()));
}

static std::string prepareDescribedCall(const CompiledModel &model,
                                        const CallArena &arena) {
  auto getPointer = [](const CallArena::Buffer &buffer) {
    return bit_cast<void *>(arenaAddress + buffer.offset);
  };
  std::string handles;
  for (auto [type, buffer] :
       zip_equal(arena.getTensorTypes(), arena.getTensors())) {
    lanewise_tensor handle = {};
    handle.data = getPointer(buffer);
    copy(type.getShape(), handle.shape);
    copy(buffer.strides, handle.strides);
    handles += formatAsData(handle);
  }
  lanewise_context context = lanewise_make_context(
      getPointer(arena.getWorkspace()), arena.getWorkspace().bytes);
  if (const CallArena::Buffer *state = arena.getState())
    context.state = getPointer(*state);
  return formatv(
      describedCallCode,
      model.interface.signature.inputs.size() * sizeof(lanewise_tensor),
      model.interface.getDescriptorSymbol(), offsetof(lanewise_model, entry),
      handles, formatAsData(context));
}

/// The assembly of the program around the model.
static std::string prepareCall(const CompiledModel &model,
                               const CallArena &arena, bool views) {
  uint64_t stackTop =
      arena.getStack().offset + alignTo(model.object.stackBytes, 16);
  std::string pages;
  for (const CallArena::Buffer &buffer : arena.getBuffers())
    if (buffer.pagesBytes) // QEMU refuses to protect nothing.
      pages +=
          formatv(".quad {0}, {1}, {2}\n", arenaAddress + buffer.pagesOffset,
                  buffer.pagesBytes, buffer.protection);
  return formatv(startCode, arenaAddress, arena.getBytes(), arena.getFile(),
                 arenaAddress + stackTop,
                 views ? prepareDescribedCall(model, arena)
                       : preparePlainCall(model, arena, stackTop),
                 pages)
             .str() +
         libraryCode;
}

static Expected<std::string> buildProgram(const CompiledModel &model,
                                          const Target &target,
                                          const CallArena &arena,
                                          const RunOptions &options) {
  LLVMContext context;
  Module module("start", context);
  module.setModuleInlineAsm(prepareCall(model, arena, options.views));
  std::unique_ptr<TargetMachine> machine = target.createMachine();
  target.configure(module, *machine);
  SmallString<0> start;
  raw_svector_ostream out(start);
  if (Error error =
          emitMachineCode(module, *machine, CodeGenFileType::ObjectFile, out))
    return error;
  std::vector<AddressRange> buffers;
  for (const CallArena::Buffer &buffer : arena.getBuffers())
    buffers.emplace_back(arenaAddress + buffer.offset,
                         arenaAddress + buffer.offset + buffer.bytes);
  return linkAArch64Program(
      {model.object.bytes, start}, [&](ProgramImage &program) {
        return options.rewrite ? options.rewrite(program, buffers)
                               : Error::success();
      });
}

/// The QEMU command that runs the program, or nothing if it can run natively.
static Expected<std::vector<std::string>>
getLauncher(const Target &target, const RunOptions &options) {
  bool isAArch64 = options.machine.triple.isAArch64();
  uint32_t lacking = target.getRequiredFeatures() & ~options.machine.extensions;
  if (isAArch64 && !lacking && !options.rewrite &&
      options.emulatorArguments.empty())
    return std::vector<std::string>();
  ErrorOr<std::string> qemu = sys::findProgramByName("qemu-aarch64");
  if (!qemu)
    qemu = sys::findProgramByName("qemu-aarch64-static");
  if (!qemu)
    return createStringError(
        (isAArch64 && lacking
             ? "this CPU lacks " + describeExtensions(lacking) + ", and "
             : "") +
        "qemu-aarch64 is not on the PATH; install QEMU (Debian's qemu-user), "
        "or use --target host");
  // Emulate the simplest core that has the required extensions, so that an
  // instruction of a later one traps.
  uint32_t used = target.getRequiredFeatures();
  for (const Target &variant : target.getVariants())
    used |= variant.getRequiredFeatures();
  std::vector<std::string> words = {*qemu, "-cpu",
                                    used & LANEWISE_CPU_I8MM ? "max,pauth=off"
                                    : used                   ? "cortex-a76"
                                                             : "cortex-a53"};
  append_range(words, options.emulatorArguments);
  return words;
}

namespace {

/// A file without a name, which nothing has to remove. Children inherit it.
class MemoryFile {
public:
  explicit MemoryFile(StringRef bytes) {
    if (descriptor < 0) {
      error = errnoAsErrorCode();
      return;
    }
    raw_fd_ostream out(descriptor, /*shouldClose=*/false, /*unbuffered=*/true);
    out << bytes;
    error = out.error();
    out.clear_error();
  }
  MemoryFile(const MemoryFile &) = delete;
  ~MemoryFile() { close(descriptor); }

  std::string getPath() const { return "/proc/self/fd/" + itostr(descriptor); }

  const int descriptor = memfd_create("lanewise", 0);
  std::error_code error;
};

} // namespace

Error callOnAArch64(const CompiledModel &model, const Target &target,
                    const CallArena &arena, const RunOptions &options) {
  std::vector<std::string> command;
  if (Error error = getLauncher(target, options).moveInto(command))
    return error;
  Expected<std::string> bytes = buildProgram(model, target, arena, options);
  if (!bytes)
    return bytes.takeError();
  MemoryFile program(*bytes), log("");
  if (std::error_code error = program.error ? program.error : log.error)
    return createStringError("cannot write a temporary file: " +
                             error.message());
  command.push_back(program.getPath());
  auto words = map_to_vector(command, [](auto &word) { return word.data(); });
  words.push_back(nullptr);

  Expected<int> status = runModelProcess([&] {
    dup2(log.descriptor, STDERR_FILENO);
    execv(words[0], words.data());
    perror("cannot start it");
    return 126;
  });
  if (!status || *status == 0)
    return status.takeError();
  auto said = MemoryBuffer::getFile(log.getPath());
  StringRef cause = said ? (*said)->getBuffer().split('\n').first : "";
  return createStringError(command[0] + " failed with status " +
                           Twine(*status) + (cause.empty() ? "" : ": ") +
                           cause);
}

} // namespace lanewise
