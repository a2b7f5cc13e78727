//===- Library.cpp - Builds a delegate with a C compiler ------------------===//

#include "Delegate.h"

#include "lanewise/Support/Files.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace lanewise::litert {

/// `folder` is relative to this program.
static std::string findInstalled(const Twine &folder) {
  return (sys::path::parent_path(sys::fs::getMainExecutable(nullptr, nullptr)) +
          "/" + folder)
      .str();
}

static Error addSources(StringRef folder, std::vector<std::string> &command) {
  std::error_code error;
  std::vector<std::string> sources;
  for (sys::fs::directory_iterator entry(folder, error), end;
       entry != end && !error; entry.increment(error))
    if (StringRef(entry->path()).ends_with(".c"))
      sources.push_back(entry->path());
  sort(sources);
  append_range(command, sources);
  return error ? createFileError(folder, error) : Error::success();
}

Expected<std::string> buildLibrary(StringRef manifest, ArrayRef<Part> parts,
                                   StringRef cc, const Triple &triple) {
  ErrorOr<std::string> program = sys::findProgramByName(cc);
  if (!program)
    return createStringError("the C compiler '" + cc +
                             "' is not on the PATH; name one with --cc");
  Expected<TemporaryFolder> folder = TemporaryFolder::create();
  if (!folder)
    return folder.takeError();

  std::string own = findInstalled(LANEWISE_DATA_DIR "/lanewise/litert");
  std::vector<std::string> command = {*program,  "-Os", "-fPIC",
                                      "-shared", "-s",  "-ffunction-sections"};
  append_values(command, "-I" + own, "-I" + findInstalled(LANEWISE_INCLUDE_DIR),
                "-o", folder->getPath("delegate.so"));
  std::vector<std::pair<std::string, StringRef>> files = {
      {"manifest.c", manifest}};
  for (const Part &part : parts)
    files.emplace_back(part.compiled.interface.name + ".o",
                       part.compiled.object.bytes);
  for (const auto &[name, bytes] : files) {
    command.push_back(folder->getPath(name));
    if (Error error = folder->write(name, bytes))
      return error;
  }
  std::string runtime = findInstalled(LANEWISE_DATA_DIR "/lanewise/runtime");
  command.push_back(runtime + "/hosted/pool.c");
  for (const std::string &sources : {own, runtime})
    if (Error error = addSources(sources, command))
      return error;
  // Newer Android systems have pages of 16 KiB, and older NDKs assume 4.
  if (triple.isAndroid())
    command.emplace_back("-Wl,-z,max-page-size=16384");
  append_values(command, "-pthread",
                "-Wl,--as-needed,--gc-sections,--no-undefined", "-Xlinker",
                "--version-script=" + own + "/exports.map", "-lm");

  if (Error error = folder->run(command, "build the delegate"))
    return error;
  return folder->read("delegate.so");
}

} // namespace lanewise::litert
