#include "runtime/problems.h"

#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <stdexcept>

namespace sim {
namespace {

constexpr char kCannotRun[] = "rocm-env cannot simulate ";

std::mutex mutex;
std::atomic<bool> collected{false};
std::atomic<int> standing_kind{0};
std::string& standing_message = *new std::string;
std::atomic<bool> warned{false};
std::string& warning = *new std::string;

}  // namespace

std::string format(const char* pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  char* text = nullptr;
  const int length = vasprintf(&text, pattern, arguments);
  va_end(arguments);
  if (length < 0) return pattern;
  std::string result(text, length);
  free(text);
  return result;
}

int report(const Problem& problem) {
  const char* lead = problem.kind == ProblemKind::unsupported ? kCannotRun : "";
  // Said even if it will be collected: the program may abort on the error first.
  if (!standing_kind) fprintf(stderr, "%s%s\n", *lead ? lead : "GPU fault: ", problem.message.c_str());
  if (!collected) {
    // A program can recover from missing device code, on hardware too.
    if (problem.kind == ProblemKind::no_code) return int(problem.kind);
    fflush(nullptr);
    abort();
  }
  std::lock_guard lock(mutex);
  if (!standing_kind) {
    standing_message = lead + problem.message;
    standing_kind = int(problem.kind);
  }
  return standing_kind;
}

bool wants_warning() { return !warned; }

void warn(const std::string& message) {
  std::lock_guard lock(mutex);
  if (warned.exchange(true)) return;
  warning = message;
  if (!collected) fprintf(stderr, "GPU warning: %s\n", message.c_str());
}

int standing_error() { return standing_kind; }

long setting(const char* variable, long otherwise) {
  const char* text = getenv(variable);
  return text && atol(text) > 0 ? atol(text) : otherwise;
}

}  // namespace sim

int rocm_env_sim_collect_problem(const char** message) {
  std::lock_guard lock(sim::mutex);
  sim::collected = true;
  *message = sim::standing_message.c_str();
  return sim::standing_kind.exchange(0);
}

const char* rocm_env_sim_collect_warning() { return sim::warned.exchange(false) ? sim::warning.c_str() : nullptr; }

const char* rocm_env_sim_standing_problem() {
  return sim::standing_kind ? sim::standing_message.c_str() : nullptr;
}

int rocm_env_sim_unsupported(const char* what) { return sim::report({sim::ProblemKind::unsupported, what}); }

void rocm_env_sim_throw_unsupported(const char* what) {
  rocm_env_sim_unsupported(what);
  throw std::runtime_error(std::string(sim::kCannotRun) + what);
}
