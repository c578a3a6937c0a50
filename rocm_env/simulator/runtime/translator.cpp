#include "runtime/translator.h"

#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "runtime/heap.h"
#include "runtime/problems.h"

namespace sim {
namespace {

FILE* replies = nullptr;
pid_t owner = 0;

// The translator ends when this process closes the socket.
void start() {
  char* program = getenv("ROCM_ENV_SIM_TRANSLATOR");
  int ends[2];
  if (!program || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
    throw Problem{ProblemKind::fault, "the simulator was loaded outside `rocm-env run --runner simulator`"};
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  char* arguments[] = {program, nullptr};
  pid_t child;
  const int error = posix_spawn(&child, program, &actions, nullptr, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (error) {
    close(ends[0]);
    throw Problem{ProblemKind::fault, format("cannot start %s: %s", program, strerror(error))};
  }
  replies = fdopen(ends[0], "r");
  owner = getpid();
}

[[noreturn]] void lost() { throw Problem{ProblemKind::fault, "the simulator's translator ended unexpectedly"}; }

void send_all(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(fileno(replies), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) lost();
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

std::string receive_line() {
  std::string line;
  for (int byte; (byte = getc_unlocked(replies)) != '\n';) {
    if (byte != EOF) {
      line += char(byte);
    } else if (feof(replies) || errno != EINTR) {
      lost();
    }
  }
  return line;
}

void write_hex(const char* arguments) {
  char* digits;
  auto* byte = reinterpret_cast<unsigned char*>(strtoull(arguments, &digits, 10));
  const auto value = [](char digit) { return digit <= '9' ? digit - '0' : digit - 'a' + 10; };
  for (++digits; *digits; digits += 2) *byte++ = value(digits[0]) << 4 | value(digits[1]);
}

}  // namespace

std::vector<std::string> ask_translator(const std::string& request, std::string_view payload) {
  if (!replies) start();
  if (owner != getpid()) throw Problem{ProblemKind::fault, "the GPU is used in a process forked after its first use"};
  send_all(request + "\n");
  send_all(payload);
  std::vector<std::string> answer;
  std::optional<Problem> problem;
  for (std::string line; (line = receive_line()) != "done";) {
    if (line.starts_with("allocate ")) {
      const size_t size = strtoull(&line[9], nullptr, 10);
      void* memory = allocate(size, MemoryKind::device);
      if (memory) memset(memory, 0, size);
      send_all(format("%lu\n", reinterpret_cast<uint64_t>(memory)));
    } else if (line.starts_with("write ")) {
      write_hex(&line[6]);
    } else if (line.starts_with("problem ")) {
      problem = Problem{ProblemKind(atoi(&line[8])), line.substr(12)};
    } else {
      answer.push_back(std::move(line));
    }
  }
  if (problem) throw *problem;
  return answer;
}

}  // namespace sim
