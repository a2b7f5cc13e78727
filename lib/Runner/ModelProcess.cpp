//===- ModelProcess.cpp - The process in which a model runs ---------------===//

#include "ModelProcess.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/Signals.h"

#include <csignal>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

Expected<int> lanewise::runModelProcess(function_ref<int()> body) {
  pid_t parent = getpid(), child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    // The parent may have died before that request.
    if (getppid() != parent)
      _exit(1);
    sys::unregisterHandlers();
    // An earlier handler, such as a sanitizer's, would hide a guard page's
    // fault.
    std::signal(SIGSEGV, SIG_DFL);
    _exit(body());
  }
  int status = 0;
  if (child < 0 || sys::RetryAfterSignal(-1, waitpid, child, &status, 0) < 0)
    return createStringError("cannot start a process: " +
                             errnoAsErrorCode().message());
  if (WIFSIGNALED(status))
    return createStringError("the compiled model crashed: " +
                             Twine(strsignal(WTERMSIG(status))));
  return WEXITSTATUS(status);
}
