//===- Files.cpp - Reading files, and writing all or none -----------------===//

#include "lanewise/Support/Files.h"

#include "lanewise/Support/Diagnostics.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"

#include <csignal>
#include <list>
#include <sys/wait.h>
#include <unistd.h>

using namespace mlir;
namespace fs = llvm::sys::fs;

namespace lanewise {

LogicalResult checkFileSize(uint64_t bytes, uint64_t maxBytes, Location file) {
  if (bytes <= maxBytes)
    return success();
  return emitError(file) << "the file is too large: the limit is " << maxBytes
                         << " bytes";
}

/// Stops once it has more than `maxBytes`, since a pipe may never end.
static llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>>
readPipe(StringRef path, uint64_t maxBytes) {
  int descriptor;
  if (std::error_code error = fs::openFileForRead(path, descriptor))
    return error;
  llvm::scope_exit closer([&] { ::close(descriptor); });
  SmallVector<char, 0> bytes;
  std::vector<char> piece(fs::DefaultReadChunkSize);
  while (bytes.size() <= maxBytes) {
    llvm::Expected<size_t> count = fs::readNativeFile(descriptor, piece);
    if (!count)
      return llvm::errorToErrorCode(count.takeError());
    if (*count == 0)
      break;
    bytes.append(piece.data(), piece.data() + *count);
  }
  return std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(bytes),
                                                         path);
}

std::unique_ptr<llvm::MemoryBuffer>
readFile(StringRef path, MLIRContext &context, uint64_t maxBytes) {
  Location location = getPathLocation(path, context);
  auto refuse = [&](const Twine &cause) {
    emitError(location) << "cannot read the file: " << cause;
    return nullptr;
  };
  fs::file_status status;
  if (std::error_code error = fs::status(path, status))
    return refuse(error.message());
  if (status.type() == fs::file_type::character_file ||
      status.type() == fs::file_type::block_file)
    return refuse("it is a device");
  if (failed(checkFileSize(status.getSize(), maxBytes, location)))
    return nullptr;
  auto buffer = fs::is_other(status) ? readPipe(path, maxBytes)
                                     : llvm::MemoryBuffer::getFile(path);
  if (!buffer)
    return refuse(buffer.getError().message());
  if (failed(checkFileSize((*buffer)->getBufferSize(), maxBytes, location)))
    return nullptr;
  return std::move(*buffer);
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
      : givenPath(givenPath), destination(std::move(destination)),
        isNew(!exists(this->destination)) {}
  Replacement(const Replacement &) = delete;

  ~Replacement() {
    if (temporary.empty())
      return;
    ::unlink(temporary.c_str());
    llvm::sys::DontRemoveFileOnSignal(temporary);
    dropBackup();
  }

  std::error_code write(StringRef bytes) {
    // `createUniqueFile` would replace any '%' in the folder's name as well.
    SmallString<32> name;
    fs::createUniquePath(".lanewise-%%%%%%%%%%%%", name,
                         /*MakeAbsolute=*/false);
    std::string path =
        (llvm::sys::path::parent_path(destination) + "/" + name).str();
    int descriptor;
    if (auto error = fs::openFileForWrite(path, descriptor, fs::CD_CreateNew))
      return error;
    llvm::scope_exit closer([&] { ::close(descriptor); });
    temporary = path;
    llvm::sys::RemoveFileOnSignal(temporary);
    llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/false);
    if (std::error_code error = finish(out, bytes))
      return error;
    // Some file systems find only now that the disk is full. Others cannot
    // sync.
    if (::fsync(descriptor) != 0 && errno != EINVAL)
      return llvm::errnoAsErrorCode();
    return {};
  }

  /// Keeps the earlier contents, if there are any, for `undo`.
  std::error_code backUp() {
    if (isNew)
      return {};
    backup = temporary + ".old";
    if (!fs::create_hard_link(destination, backup))
      return {};
    return fs::copy_file(destination, backup);
  }

  // These only make system calls, so they are safe after a fork. Their state is
  // on the disk, where the parent can see it too.

  bool isPending() const { return exists(temporary); }

  bool commit() const {
    return ::rename(temporary.c_str(), destination.c_str()) == 0;
  }

  void undo() const {
    if (isPending())
      return;
    if (isNew)
      ::unlink(destination.c_str());
    else if (!backup.empty())
      std::ignore = ::rename(backup.c_str(), destination.c_str());
  }

  void dropBackup() const {
    if (!backup.empty())
      ::unlink(backup.c_str());
  }

  /// If `undo` failed, gives the path of the earlier contents and leaves them.
  std::string releaseStrandedBackup() {
    return !isPending() && exists(backup) ? std::exchange(backup, "") : "";
  }

  const StringRef givenPath;

private:
  static bool exists(const std::string &path) {
    return ::access(path.c_str(), F_OK) == 0;
  }

  std::string destination, temporary, backup;
  bool isNew;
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

/// Commits all, or undoes all and returns `errno`.
static int commitAll(const std::list<Replacement> &replacements) {
  int error =
      llvm::all_of(replacements, std::mem_fn(&Replacement::commit)) ? 0 : errno;
  llvm::for_each(replacements, std::mem_fn(error ? &Replacement::undo
                                                 : &Replacement::dropBackup));
  return error;
}

/// No system call renames two files. So the renames run in a process outside
/// our group, which finishes if this one is killed. Returns `errno`, or
/// EINTR if that process gave no status.
static int commitApart(const std::list<Replacement> &replacements) {
  pid_t child = replacements.size() > 1 ? ::fork() : -1;
  if (child < 0)
    return commitAll(replacements);
  if (child == 0) {
    ::setsid();
    ::_exit(commitAll(replacements));
  }
  int status = 0;
  bool exited =
      llvm::sys::RetryAfterSignal(-1, ::waitpid, child, &status, 0) == child &&
      WIFEXITED(status);
  return exited ? WEXITSTATUS(status) : EINTR;
}

LogicalResult writeFiles(ArrayRef<OutputFile> files, StringRef source,
                         MLIRContext &context) {
  return writeFilesFrom(source.str(), files, context);
}

LogicalResult writeFilesFrom(ArrayRef<std::string> sources,
                             ArrayRef<OutputFile> files, MLIRContext &context) {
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
    if (llvm::any_of(sources, [&](StringRef source) {
          return fs::equivalent(path, source);
        }))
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
  // Nothing can fail after the last rename, so that one is never undone.
  for (Replacement &replacement : replacements)
    if (&replacement != &replacements.back())
      if (std::error_code error = replacement.backUp())
        return refuse(replacement.givenPath, error.message());
  int cause = commitApart(replacements);
  auto stopped =
      llvm::find_if(replacements, std::mem_fn(&Replacement::isPending));
  // If the child gave no status, the temporary files show how far it got.
  if (stopped == replacements.end())
    return cause == 0 || cause == EINTR
               ? success()
               : refuse(files.front().path, llvm::sys::StrError(cause));

  InFlightDiagnostic error =
      refuse(stopped->givenPath, llvm::sys::StrError(cause));
  for (Replacement &replacement : replacements) {
    replacement.undo();
    if (std::string kept = replacement.releaseStrandedBackup(); !kept.empty())
      error.attachNote(getPathLocation(replacement.givenPath, context))
          << "could not be restored; its earlier contents are in " << kept;
  }
  return error;
}

llvm::Expected<TemporaryFolder> TemporaryFolder::create() {
  SmallString<128> parent;
  llvm::sys::path::system_temp_directory(/*erasedOnReboot=*/true, parent);
  // `createUniqueDirectory` would replace any '%' in the parent's name.
  std::string path = (parent + "/lanewise-XXXXXX").str();
  if (::mkdtemp(path.data()))
    return TemporaryFolder(std::move(path));
  std::string cause = llvm::sys::StrError();
  return llvm::createStringError("cannot make a temporary folder: " + cause);
}

TemporaryFolder::~TemporaryFolder() {
  if (!path.empty())
    std::ignore = fs::remove_directories(path);
}

std::string TemporaryFolder::getPath(StringRef file) const {
  return (path + "/" + file).str();
}

llvm::Error TemporaryFolder::write(StringRef file, StringRef bytes) const {
  std::error_code error;
  llvm::raw_fd_ostream out(getPath(file), error);
  if (error || (error = finish(out, bytes)))
    return llvm::createFileError(getPath(file), error);
  return llvm::Error::success();
}

llvm::Expected<std::string> TemporaryFolder::read(StringRef file) const {
  auto buffer = llvm::MemoryBuffer::getFile(getPath(file));
  if (!buffer)
    return llvm::createFileError(getPath(file), buffer.getError());
  return (*buffer)->getBuffer().str();
}

llvm::Error TemporaryFolder::run(ArrayRef<std::string> command,
                                 StringRef task) const {
  std::string log = getPath("log"), cause;
  if (!llvm::sys::ExecuteAndWait(
          command.front(), llvm::to_vector_of<StringRef>(command),
          /*Env=*/std::nullopt, {"", log, log}, /*SecondsToWait=*/0,
          /*MemoryLimit=*/0, &cause))
    return llvm::Error::success();
  if (cause.empty())
    cause = llvm::expectedToOptional(read("log")).value_or("");
  return llvm::createStringError(command.front() + " cannot " + task + ": " +
                                 StringRef(cause).trim());
}

} // namespace lanewise
