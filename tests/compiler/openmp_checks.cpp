// Returns 0, or the line of the first check that fails.
#include <omp.h>

#include <numeric>
#include <set>
#include <string>
#include <thread>
#include <vector>

#define CHECK(condition) \
  if (!(condition)) return __LINE__

#define EACH_ONCE(Index, ...)                                                   \
  for (Index count : {0, 1, 3, 4, 101}) {                                       \
    std::vector<int> hits(count);                                               \
    Index last = 0;                                                             \
    _Pragma(#__VA_ARGS__) for (Index i = 0; i < count; ++i) ++hits[last = i];   \
    CHECK(hits == std::vector<int>(count, 1) && (!count || last == count - 1)); \
  }

static long fibonacci(int n) {
  if (n < 2) return n;
  long a, b;
#pragma omp task shared(a) untied
  a = fibonacci(n - 1);
#pragma omp task shared(b) if (n > 5)
  b = fibonacci(n - 2);
#pragma omp taskwait
  return a + b;
}

extern "C" int value() {
  omp_set_num_threads(4);
  std::set<std::thread::id> threads;
  int singles = 0, masters = 0, inner_team = 0, nested = 0;
  long sum = 0, tasks = 0;
#pragma omp parallel
  {
#pragma omp critical
    threads.insert(std::this_thread::get_id());
#pragma omp single
    ++singles, tasks = fibonacci(12);
#pragma omp master
    ++masters;
#pragma omp for schedule(dynamic) reduction(+ : sum)
    for (int i = 100; i > 0; i -= 3) {
      sum += i;
#pragma omp parallel for schedule(dynamic) if (i < 0)
      for (int j = 0; j < 5; ++j) {
#pragma omp atomic write
        inner_team = omp_get_num_threads();
#pragma omp atomic
        ++nested;
      }
    }
  }
  CHECK(threads.size() == 4 && singles == 1 && masters == 1 && tasks == 144);
  CHECK(sum == 1717 && inner_team == 1 && nested == 34 * 5);

  EACH_ONCE(int, omp parallel for lastprivate(last))
  EACH_ONCE(size_t, omp parallel for lastprivate(last) schedule(static, 7))
  EACH_ONCE(unsigned, omp parallel for lastprivate(last) schedule(static, 1) num_threads(3))
  EACH_ONCE(long, omp parallel for lastprivate(last) schedule(dynamic, 2))
  EACH_ONCE(int, omp parallel for lastprivate(last) schedule(guided))
  EACH_ONCE(int, omp parallel for simd lastprivate(last) schedule(simd : static, 5))

  std::string order;
#pragma omp parallel for ordered schedule(dynamic)
  for (int i = 0; i < 10; ++i) {
#pragma omp ordered
    order += char('0' + i);
  }
  CHECK(order == "0123456789");

  int parts[3] = {};
#pragma omp parallel sections num_threads(2)
  {
    ++parts[0];
#pragma omp section
    ++parts[1];
#pragma omp section
    ++parts[2];
  }
  CHECK(parts[0] == 1 && parts[1] == 1 && parts[2] == 1);
  return 0;
}
