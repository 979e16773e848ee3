#include "hoist/support/command.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "hoist/support/stopwatch.h"

namespace hoist {
namespace {

constexpr size_t kMaxOutputBytes = 1 << 20;

// The path travels in the environment, so that "{}" also works inside a nested
// `sh -c '...'`.
constexpr absl::string_view kScriptPrefix = "export HOIST_FILE=\"$1\"; ";
constexpr absl::string_view kFileReference = "\"$HOIST_FILE\"";

std::string ScriptFor(absl::string_view command) {
  if (!absl::StrContains(command, "{}"))
    return absl::StrCat(kScriptPrefix, command, " ", kFileReference);
  return absl::StrCat(kScriptPrefix,
                      absl::StrReplaceAll(command, {{"\"{}\"", kFileReference},
                                                    {"'{}'", kFileReference},
                                                    {"{}", kFileReference}}));
}

// Returns an errno. The child leads a process group, which is killed as one.
int Spawn(std::string script, std::string path, int output, int errors,
          pid_t& child) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null",
                                   O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);
  std::string shell = "sh";
  std::string flag = "-c";
  char* const arguments[] = {shell.data(), flag.data(), script.data(),
                             shell.data(), path.data(), nullptr};
  const int error =
      posix_spawn(&child, "/bin/sh", &actions, &attributes, arguments, environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Reads what is ready, and says whether anything was.
bool Drain(std::array<pollfd, 2>& pipes, int wait_ms, CommandResult& result) {
  if (poll(pipes.data(), pipes.size(), wait_ms) <= 0) return false;
  for (pollfd& pipe : pipes) {
    if (pipe.revents == 0) continue;
    std::string& text = &pipe == pipes.data() ? result.output : result.errors;
    char bytes[1 << 14];
    const ssize_t count = read(pipe.fd, bytes, sizeof(bytes));
    if (count <= 0) {
      pipe.fd = -1;
    } else {
      text.append(bytes,
                  std::min<size_t>(count, kMaxOutputBytes - text.size()));
    }
  }
  return true;
}

bool HasExited(pid_t child) {
  siginfo_t info = {};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         info.si_pid != 0;
}

}  // namespace

absl::StatusOr<CommandResult> RunCommandOnFile(absl::string_view command,
                                               const std::string& path,
                                               double timeout_seconds) {
  std::array<int, 4> ends = {-1, -1, -1, -1};
  const absl::Cleanup closer = [&] {
    for (const int end : ends) {
      if (end >= 0) close(end);
    }
  };
  pid_t child = 0;
  const int error =
      pipe2(ends.data(), O_CLOEXEC) != 0 || pipe2(&ends[2], O_CLOEXEC) != 0
          ? errno
          : Spawn(ScriptFor(command), path, ends[1], ends[3], child);
  if (error != 0) {
    return absl::InternalError(
        absl::StrCat("cannot run '", command,
                     "': ", std::generic_category().message(error)));
  }
  close(std::exchange(ends[1], -1));
  close(std::exchange(ends[3], -1));

  CommandResult result;
  std::array<pollfd, 2> pipes = {{{ends[0], POLLIN, 0}, {ends[2], POLLIN, 0}}};
  const Stopwatch stopwatch;
  const auto out_of_time = [&] {
    return stopwatch.milliseconds() / 1000 > timeout_seconds;
  };
  while (!HasExited(child) && !(result.timed_out = out_of_time())) {
    Drain(pipes, pipes[0].fd < 0 && pipes[1].fd < 0 ? 1 : 20, result);
  }
  kill(-child, SIGKILL);
  while (!out_of_time() && Drain(pipes, 0, result)) {
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  result.exit_status =
      WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return result;
}

}  // namespace hoist
