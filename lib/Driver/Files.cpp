//===- Files.cpp - Reading files, and writing all or none -----------------===//

#include "lanewise/Driver/Files.h"

#include "lanewise/Driver/Diagnostics.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <list>

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace lanewise {

std::unique_ptr<llvm::MemoryBuffer> readFile(StringRef path,
                                             MLIRContext &context) {
  auto buffer = llvm::MemoryBuffer::getFile(path);
  if (buffer)
    return std::move(*buffer);
  emitError(getPathLocation(path, context))
      << "cannot read the file: " << buffer.getError().message();
  return nullptr;
}

bool isStream(StringRef path) {
  fs::file_status status;
  return path == "-" || (!fs::status(path, status) && fs::is_other(status));
}

static std::error_code finish(llvm::raw_fd_ostream &out, StringRef bytes) {
  out << bytes;
  out.flush();
  std::error_code error = out.error();
  out.clear_error();
  return error;
}

static std::error_code writeStream(const OutputFile &file) {
  std::error_code error;
  llvm::raw_fd_ostream out(file.path, error);
  return error ? error : finish(out, file.bytes);
}

/// The file that a write to `path` would change, behind any symbolic links.
static llvm::ErrorOr<std::string> resolve(StringRef path) {
  SmallString<256> real;
  if (fs::is_directory(path))
    return std::errc::is_a_directory;
  if (!fs::real_path(path, real))
    return std::string(real);
  StringRef folder = llvm::sys::path::parent_path(path);
  if (std::error_code error =
          fs::real_path(folder.empty() ? "." : folder, real))
    return error;
  llvm::sys::path::append(real, llvm::sys::path::filename(path));
  return std::string(real);
}

namespace {

/// New contents that wait beside the file that they are to replace.
class Replacement {
public:
  Replacement(StringRef givenPath, std::string destination)
      : givenPath(givenPath), destination(std::move(destination)) {}
  Replacement(const Replacement &) = delete;

  ~Replacement() {
    for (StringRef leftover : {StringRef(temporary), StringRef(backup)}) {
      if (leftover.empty())
        continue;
      std::ignore = fs::remove(leftover);
      llvm::sys::DontRemoveFileOnSignal(leftover);
    }
  }

  std::error_code write(StringRef bytes) {
    // `createUniqueFile` would replace any '%' in the folder's name as well.
    SmallString<32> name;
    fs::createUniquePath(".lanewise-%%%%%%%%%%%%", name,
                         /*MakeAbsolute=*/false);
    std::string path =
        (llvm::sys::path::parent_path(destination) + "/" + name).str();
    std::error_code error;
    llvm::raw_fd_ostream out(path, error, fs::CD_CreateNew);
    if (error)
      return error;
    temporary = path;
    llvm::sys::RemoveFileOnSignal(temporary);
    return finish(out, bytes);
  }

  std::error_code commit() {
    existed = fs::exists(destination);
    if (existed && !fs::create_hard_link(destination, temporary + ".old"))
      backup = temporary + ".old";
    return fs::rename(temporary, destination);
  }

  void undoCommit() {
    if (!backup.empty())
      std::ignore = fs::rename(backup, destination);
    else if (!existed)
      std::ignore = fs::remove(destination);
  }

  const StringRef givenPath;

private:
  std::string destination, temporary, backup;
  bool existed = false;
};

/// Holds every signal that can be held, for as long as it lives.
class SignalDelay {
public:
  SignalDelay() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
  }
  ~SignalDelay() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }

private:
  sigset_t before;
};

} // namespace

LogicalResult writeFiles(ArrayRef<OutputFile> files, StringRef source,
                         MLIRContext &context) {
  auto refuse = [&](StringRef path, const Twine &cause) {
    return emitError(getPathLocation(path, context))
           << "cannot write the file: " << cause;
  };

  std::optional<SignalDelay> delay;
  std::list<Replacement> replacements;
  llvm::StringSet<> destinations;
  for (const auto &[path, bytes] : files) {
    if (isStream(path))
      continue;
    if (fs::equivalent(path, source))
      return refuse(path, "it is the model");
    llvm::ErrorOr<std::string> destination = resolve(path);
    if (!destination)
      return refuse(path, destination.getError().message());
    if (!destinations.insert(*destination).second)
      return refuse(path, "two outputs have this path");
    if (auto error = replacements.emplace_back(path, *destination).write(bytes))
      return refuse(path, error.message());
  }
  for (const OutputFile &file : files)
    if (isStream(file.path))
      if (std::error_code error = writeStream(file))
        return refuse(file.path, error.message());

  delay.emplace();
  for (auto next = replacements.begin(); next != replacements.end(); ++next) {
    if (std::error_code error = next->commit()) {
      for (Replacement &done : llvm::make_range(replacements.begin(), next))
        done.undoCommit();
      return refuse(next->givenPath, error.message());
    }
  }
  return success();
}

} // namespace lanewise
