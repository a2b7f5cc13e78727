//===- SharedLibrary.cpp - An object as a shared library ------------------===//

#include "lanewise/Target/SharedLibrary.h"

#include "lanewise/Target/Target.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace lanewise {

namespace {

/// A linker, at work in a folder of its own.
struct LinkJob {
  std::string linker;
  StringRef folder;

  std::string getPath(StringRef file) const {
    return (folder + "/" + file).str();
  }

  Error write(StringRef file, StringRef bytes) const {
    return writeToOutput(getPath(file), [&](raw_ostream &out) {
      out << bytes;
      return Error::success();
    });
  }

  Expected<std::string> read(StringRef file) const {
    auto buffer = MemoryBuffer::getFile(getPath(file));
    if (!buffer)
      return createFileError(getPath(file), buffer.getError());
    return (*buffer)->getBuffer().str();
  }

  Error link(StringRef output, ArrayRef<std::string> arguments) const;
};

} // namespace

Error LinkJob::link(StringRef output, ArrayRef<std::string> arguments) const {
  std::string outputPath = getPath(output), log = getPath("log"), cause;
  SmallVector<StringRef> command = {linker, "-shared", "-o", outputPath};
  append_range(command, arguments);
  if (!sys::ExecuteAndWait(linker, command, /*Env=*/std::nullopt,
                           {"", log, log}, /*SecondsToWait=*/0,
                           /*MemoryLimit=*/0, &cause))
    return Error::success();
  if (cause.empty())
    cause = expectedToOptional(read("log")).value_or("");
  return createStringError(
      linker + " cannot link the shared library: " + StringRef(cause).trim());
}

static Expected<std::string> findLinker(const Triple &triple) {
  SmallVector<std::string> names;
  if (triple.isAArch64()) {
    names = {"ld.lld-" + utostr(LLVM_VERSION_MAJOR), "ld.lld",
             "aarch64-linux-gnu-ld"};
    if (Triple(sys::getProcessTriple()).isAArch64())
      names.emplace_back("ld");
  } else {
    // This code may call the C compiler's libraries, which only that can find.
    names = {"cc", "gcc", "clang"};
  }
  for (const std::string &name : names)
    if (ErrorOr<std::string> path = sys::findProgramByName(name))
      return *path;
  return createStringError(
      "a shared library needs a linker, and none of " + join(names, ", ") +
      " is on the PATH; install one, or write a .o file and link that");
}

static Expected<std::string> link(const LinkJob &job, StringRef object,
                                  const Triple &triple) {
  if (Error error = job.write("model.o", object))
    return error;
  std::vector<std::string> arguments = {job.getPath("model.o")};
  if (triple.isAArch64())
    append_values(arguments, "--eh-frame-hdr", "-z", "max-page-size=65536");
  else
    append_values(arguments, "-Wl,--as-needed", "-lm");
  if (triple.isAndroid()) {
    // Android looks for memcpy only in the libraries that this one names. A
    // library of that name which exports nothing makes the linker name it.
    if (Error error = job.write("hide.map", "{ local: *; };"))
      return error;
    if (Error error =
            job.link("libc.so", {job.getPath("model.o"), "-soname", "libc.so",
                                 "--version-script", job.getPath("hide.map")}))
      return error;
    arguments.push_back(job.getPath("libc.so"));
  }
  if (Error error = job.link("model.so", arguments))
    return error;
  return job.read("model.so");
}

Expected<std::string> linkSharedLibrary(StringRef object,
                                        const Target &target) {
  const Triple &triple = target.getTriple();
  if (!triple.isOSLinux())
    return createStringError(
        "shared libraries are made for Linux and Android only; write a .o or "
        ".a file, and link that with the tools for " +
        triple.str());
  if (Triple own(sys::getProcessTriple());
      !triple.isAArch64() &&
      (triple.getArch() != own.getArch() || triple.isAndroid() ||
       triple.isMusl() != own.isMusl()))
    return createStringError("code for " + triple.str() +
                             " calls that system's libraries; write a .o or .a "
                             "file, and link that with its C compiler");
  Expected<std::string> linker = findLinker(triple);
  if (!linker)
    return linker;
  SmallString<128> folder;
  if (std::error_code error =
          sys::fs::createUniqueDirectory("lanewise", folder))
    return createStringError("cannot make a temporary folder: " +
                             error.message());
  scope_exit remover(
      [&] { std::ignore = sys::fs::remove_directories(folder); });
  return link({*linker, folder}, object, triple);
}

} // namespace lanewise
