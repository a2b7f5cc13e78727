//===- SharedLibrary.cpp - An object as a shared library ------------------===//

#include "lanewise/Target/SharedLibrary.h"

#include "lanewise/Support/Files.h"
#include "lanewise/Target/Target.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace lanewise {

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

static Expected<std::string> link(const std::string &linker, StringRef object,
                                  const Triple &triple) {
  Expected<TemporaryFolder> folder = TemporaryFolder::create();
  if (!folder)
    return folder.takeError();
  if (Error error = folder->write("model.o", object))
    return error;
  auto linkInto = [&](StringRef output, ArrayRef<std::string> arguments) {
    std::vector<std::string> command = {linker, "-shared", "-o",
                                        folder->getPath(output),
                                        folder->getPath("model.o")};
    append_range(command, arguments);
    return folder->run(command, "link the shared library");
  };
  std::vector<std::string> arguments;
  if (triple.isAArch64())
    append_values(arguments, "--eh-frame-hdr", "-z", "max-page-size=65536");
  else
    append_values(arguments, "-Wl,--as-needed", "-lm");
  if (triple.isAndroid()) {
    // Android looks for memcpy only in the libraries that this one names. So it
    // is linked against a stand-in for libc.so that exports nothing.
    if (Error error = folder->write("hide.map", "{ local: *; };"))
      return error;
    if (Error error =
            linkInto("libc.so", {"-soname", "libc.so", "--version-script",
                                 folder->getPath("hide.map")}))
      return error;
    arguments.push_back(folder->getPath("libc.so"));
  }
  if (Error error = linkInto("model.so", arguments))
    return error;
  return folder->read("model.so");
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
  return link(*linker, object, triple);
}

} // namespace lanewise
