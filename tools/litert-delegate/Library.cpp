//===- Library.cpp - Builds a delegate with a C compiler ------------------===//

#include "Delegate.h"

#include "llvm/ADT/ScopeExit.h"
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

static Expected<std::string> read(const std::string &path) {
  auto buffer = MemoryBuffer::getFile(path);
  if (!buffer)
    return createFileError(path, buffer.getError());
  return (*buffer)->getBuffer().str();
}

Expected<std::string> buildLibrary(StringRef manifest, ArrayRef<Part> parts,
                                   StringRef cc) {
  ErrorOr<std::string> program = sys::findProgramByName(cc);
  if (!program)
    return createStringError("the C compiler '" + cc +
                             "' is not on the PATH; name one with --cc");
  SmallString<128> folder;
  if (std::error_code error =
          sys::fs::createUniqueDirectory("lanewise", folder))
    return createStringError("cannot make a temporary folder: " +
                             error.message());
  scope_exit remover(
      [&] { std::ignore = sys::fs::remove_directories(folder); });

  std::string own = findInstalled(LANEWISE_DATA_DIR "/lanewise/litert");
  std::string library = (folder + "/delegate.so").str();
  std::vector<std::string> command = {*program,  "-Os", "-fPIC",
                                      "-shared", "-s",  "-ffunction-sections"};
  append_values(command, "-I" + own, "-I" + findInstalled(LANEWISE_INCLUDE_DIR),
                "-o", library);
  std::vector<std::pair<std::string, StringRef>> files = {
      {"manifest.c", manifest}};
  for (const Part &part : parts)
    files.emplace_back(part.compiled.interface.name + ".o",
                       part.compiled.object.bytes);
  for (const auto &file : files) {
    command.push_back((folder + "/" + file.first).str());
    if (Error error = writeToOutput(command.back(), [&](raw_ostream &out) {
          out << file.second;
          return Error::success();
        }))
      return error;
  }
  for (const std::string &sources :
       {own, findInstalled(LANEWISE_DATA_DIR "/lanewise/runtime")})
    if (Error error = addSources(sources, command))
      return error;
  append_values(command, "-Wl,--as-needed,--gc-sections", "-Xlinker",
                "--version-script=" + own + "/exports.map", "-lm");

  std::string log = (folder + "/log").str(), cause;
  if (sys::ExecuteAndWait(*program, to_vector_of<StringRef>(command),
                          /*Env=*/std::nullopt, {"", log, log},
                          /*SecondsToWait=*/0, /*MemoryLimit=*/0, &cause))
    return createStringError(
        *program + " cannot build the delegate: " +
        StringRef(cause + expectedToOptional(read(log)).value_or("")).trim());
  return read(library);
}

} // namespace lanewise::litert
