/* Preloaded into the compiler, this makes calls on files fail or kill.
 *
 * FAULTS lists words such as "rename:out.o:fail": the call, the name of the
 * file that it makes, and `fail`, `kill` for the caller, or `group` for the
 * process group that the compiler began in. */

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t group;

__attribute__((constructor)) static void note_group(void) { group = getpgrp(); }

static int is_listed(const char *call, const char *path, const char *fault) {
  char word[256];
  const char *slash = strrchr(path, '/'), *faults = getenv("FAULTS");
  snprintf(word, sizeof word, "%s:%s:%s", call, slash ? slash + 1 : path,
           fault);
  return faults && strstr(faults, word);
}

static int fails(const char *call, const char *path) {
  if (is_listed(call, path, "kill"))
    raise(SIGKILL);
  if (is_listed(call, path, "group"))
    kill(-group, SIGKILL);
  if (!is_listed(call, path, "fail"))
    return 0;
  errno = ENOSPC;
  return 1;
}

int rename(const char *from, const char *to) {
  const char *call = strstr(from, ".old") ? "restore" : "rename";
  return fails(call, to) ? -1 : renameat(AT_FDCWD, from, AT_FDCWD, to);
}

int link(const char *from, const char *to) {
  return fails("link", "") ? -1 : linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

int fsync(int descriptor) {
  return fails("fsync", "") ? -1 : fdatasync(descriptor);
}
