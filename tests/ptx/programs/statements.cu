// What asm statements can hold besides single instructions, and the ways in which projects put them together.
#include "report.cuh"

#define POINTER "l"
#define LOAD(type, letter, out, from) asm("ld.global." #type " %0, [%1];" : "=" #letter(out) : POINTER(from))
#define ADD(type, result, operand, out, a) asm("add." type " %0, %1, %1;" : result(out) : operand(a))
#define FOUR(x) "+f"(x[0]), "+f"(x[1]), "+f"(x[2]), "+f"(x[3])

__device__ unsigned add_carrying(unsigned a, unsigned b) {
  asm volatile("add.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}
__device__ unsigned add_carried(unsigned a, unsigned b) {
  asm volatile("addc.cc.u32 %0, %0, %1;" : "+r"(a) : "r"(b));
  return a;
}

template <int Count>
__device__ unsigned pasted(const unsigned* from) {
  unsigned low, high;
  asm("ld.global.v%3.u32 {%0, %1}, [%2+%4];" : "=r"(low), "=r"(high) : "l"(from), "n"(Count), "n"(-4 * Count));
  return low - high;
}

// Never called, so never refused.
__device__ void unused() { asm volatile("fence.proxy.async;"); }

CHECK(macros) {
  float value, twice;
  LOAD(f32, f, value, reinterpret_cast<const float*>(in) + t);
  ADD("f32", "=f", "f", twice, float(t));
  float four[4] = {1, 2, 3, float(t)};
  asm("add.f32 %0, %1, %2; mul.f32 %3, %3, %0;" : FOUR(four));
  return __float_as_uint(value) + unsigned(twice + four[3]) + pasted<2>(in + 2 + t / 2 * 2);
}

CHECK(carry_across_functions) {
  unsigned sum = add_carrying(in[t], in[t + 1]);
  for (int i = 0; i < 3; ++i) sum ^= add_carried(in[t + i], ~in[t + i] - (t & i));
  unsigned borrow;
  asm volatile("sub.cc.u32 %0, %0, %1;" : "+r"(sum) : "r"(in[t]));
  asm volatile("subc.u32 %0, 0, 0;" : "=r"(borrow));
  return sum + borrow;
}

CHECK(loops_and_labels) {
  unsigned steps = 0;
#pragma unroll
  for (int copy = 0; copy < 2; ++copy) {
    asm("{\n .reg .pred done, odd;\n .reg .u32 n, half;\n mov.u32 n, %1;\n"
        "AGAIN: .pragma \"nounroll\";\n setp.le.u32 done, n, 1; // a comment; with } in it\n @done bra OUT;\n"
        " { .reg .u32 n; and.b32 n, %1, 3; add.u32 %0, %0, n; }\n"
        " and.b32 half, n, 1; setp.eq.b32 odd, half, 1; shr.u32 half, n, 1; /* another */\n"
        " @odd mad.lo.u32 n, n, 3, 1;\n @!odd mov.u32 n, half;\n add.u32 %0, %0, 1;\n bra AGAIN;\n"
        "OUT: bra.uni $L__end; trap; brkpt;\n$L__end:\n}"
        : "+r"(steps)
        : "r"(t + copy));
  }
  return steps;
}

CHECK(registers_across_statements) {
  unsigned result;
  asm volatile("{ .reg .pred %small; .reg .u64 %wide<2>;" ::);
  asm volatile("setp.lt.u32 %small, %0, 50;" ::"r"(t));
  asm volatile("mul.wide.u32 %%wide1, %0, %0;" ::"r"(in[t]));
  if (t % 3) asm volatile("shr.u64 %wide1, %wide1, 20;" ::);
  asm volatile("@!%small not.b64 %%wide1, %%wide1; cvt.u32.u64 %0, %%wide1;" : "=r"(result));
  asm volatile("}");
  return result;
}

CHECK(constants) {
  unsigned a, b;
  float x;
  double y;
  asm("add.u32 %0, %1, (1 << 4 | 0b11) * -2 + 017 - 7 / 2 + ~0x10U + WARP_SZ;" : "=r"(a) : "r"(t));
  asm("fma.rn.f32 %0, %1, -2.5e-1, 0d3FF8000000000000;" : "=f"(x) : "f"(float(t)));
  asm("fma.rn.f64 %0, %1, 0.1, 0dBFF0000000000000;" : "=d"(y) : "d"(double(t)));
  asm("{ .reg .b16 h; mov.b16 h, 0x3c00; mov.b32 %0, {h, h}; xor.b32 %0, %0, 0f3F800000; }" : "=r"(b));
  asm volatile("" : "+r"(a), "+f"(x));
  return a + b + __float_as_uint(x) + __double2loint(y);
}

CHECK(vectors_and_sinks) {
  unsigned result;
  asm("{ .reg .v4 .u32 v; .reg .b32 high; .reg .pred p, q; ld.global.v4.u32 v, [%1]; mov.b64 {_, high}, %2;"
      " setp.ne.u32 q, v.x, 0; setp.lo.and.u32 p|q, v.y, v.z, !q; selp.u32 %0, v.w, high, p; }"
      : "=r"(result)
      : "l"(in + t / 4 * 4), "l"(0x123456789abcdef0ull * t));
  return result;
}

#define SPECIAL(name) [] { unsigned value; asm volatile("mov.u32 %0, %%" name ";" : "=r"(value)); return value; }()

CHECK(special_registers) {
  const unsigned values[] = {
      SPECIAL("tid.x"), SPECIAL("tid.y"), SPECIAL("tid.z"), SPECIAL("ntid.x"), SPECIAL("ntid.y"), SPECIAL("ntid.z"),
      SPECIAL("ctaid.x"), SPECIAL("ctaid.y"), SPECIAL("ctaid.z"), SPECIAL("nctaid.x"), SPECIAL("nctaid.y"), SPECIAL("nctaid.z"),
      SPECIAL("laneid"), SPECIAL("lanemask_eq"), SPECIAL("lanemask_lt"), SPECIAL("lanemask_le"), SPECIAL("lanemask_gt"),
      SPECIAL("lanemask_ge"), SPECIAL("nwarpid"), SPECIAL("warpid") < 64, SPECIAL("dynamic_smem_size")};
  unsigned mixed = 0;
  for (unsigned value : values) mixed = mixed * 31 + value;
  return mixed;
}

CHECK(clocks) {
  unsigned long long before[2], after[2];
  asm volatile("mov.u64 %0, %clock64; mov.u64 %1, %globaltimer;" : "=l"(before[0]), "=l"(before[1]));
  asm volatile("nanosleep.u32 100;");
  const unsigned parts = SPECIAL("clock") | SPECIAL("clock_hi") | SPECIAL("globaltimer_lo") | SPECIAL("globaltimer_hi");
  asm volatile("mov.u64 %0, %clock64; mov.u64 %1, %globaltimer;" : "=l"(after[0]), "=l"(after[1]));
  return (after[0] > before[0]) + 2 * (after[1] >= before[1]) + 4 * (parts != 0);
}

CHECK(leaving_early) {
  unsigned total = 0;
  for (unsigned i = 0; i < in[0] % 4 + 5; ++i) {
    out[t] = total += in[t + i];
    asm volatile("{ .reg .pred p; setp.eq.u32 p, %0, %1; @p exit; }" ::"r"(i), "r"(t % 8) : "memory");
  }
  return total + 1;
}

CHECK(parts_of_warps) {
  unsigned result = 0, members, value;
  if (t % 32 < 20 && t / 32 != 1) {
    asm volatile("vote.sync.ballot.b32 %0, 1, 0xfffff; activemask.b32 %1;" : "=r"(result), "=r"(members));
    asm volatile("shfl.sync.down.b32 %0, %1, 3, 19, 0xfffff;" : "=r"(value) : "r"(in[t]));
    result += value + (members >> t % 32 & 1);
  }
  const unsigned thirds = 0x49249249u << t % 32 % 3;
  asm volatile("redux.sync.add.u32 %0, %1, %2;" : "=r"(value) : "r"(in[t]), "r"(thirds));
  asm volatile("match.any.sync.b32 %0, %1, %2; bar.warp.sync %2;" : "=r"(members) : "r"(in[t] % 3), "r"(thirds));
  return result + value + members;
}

CHECK(state_spaces) {
  __shared__ unsigned tile[THREADS];
  unsigned own[4] = {t, in[t], 2, 3}, kinds, value;
  const void* pointers[] = {in + t, tile + t, own + t % 4};
  tile[t] = in[t] + 1;
  asm volatile(
      "{ .reg .pred g, s, l; .reg .u64 a; .reg .u32 b; isspacep.global g, %2; isspacep.shared s, %2; isspacep.local l, %2;"
      " selp.u32 %0, 1, 0, g; @s add.u32 %0, %0, 2; @l add.u32 %0, %0, 4;"
      " @g cvta.to.global.u64 a, %2; @g cvta.global.u64 a, a;"
      " @s cvta.to.shared.u64 a, %2; @s cvt.u32.u64 b, a; @s cvt.u64.u32 a, b; @s cvta.shared.u64 a, a;"
      " @l cvta.to.local.u64 a, %2; @l cvta.local.u64 a, a; ld.u32 %1, [a]; }"
      : "=r"(kinds), "=r"(value)
      : "l"(pointers[t % 3])
      : "memory");
  return kinds + value + *static_cast<unsigned*>(__cvta_shared_to_generic(__cvta_generic_to_shared(tile + t)));
}

CHECK(hints_and_fences) {
  asm volatile(
      "{ .reg .b64 policy; prefetch.global.L2 [%0]; prefetchu.L1 [%0]; applypriority.global.L2::evict_normal [%0], 128;"
      " createpolicy.range.L2::evict_last.b64 policy, [%0], 128, 256; createpolicy.cvt.L2.b64 policy, policy;"
      " createpolicy.fractional.L2::evict_last.L2::evict_first.b64 policy, 0.5; discard.global.L2 [%1], 128;"
      " membar.cta; membar.gl; membar.sys; fence.sc.gpu; fence.acq_rel.cta; fence.sys;"
      " griddepcontrol.wait; griddepcontrol.launch_dependents; }" ::"l"(in), "l"(out + 2 * THREADS)
      : "memory");
  return in[t];
}

CHECK(asynchronous_copies) {
  __shared__ uint4 tile[THREADS][3];
  for (auto& each : tile[t]) each = {1, 2, 3, 4};
  const unsigned slot = __cvta_generic_to_shared(tile[t]);
  const unsigned* source = in + t / 4 * 4;
  asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;" ::"r"(slot), "l"(t % 17 ? source : nullptr), "r"(t % 17) : "memory");
  asm volatile("{ .reg .pred p; setp.gt.u32 p, %2, 40; cp.async.ca.shared::cta.global [%0+16], [%1+8], %3, p; }" ::"r"(slot), "l"(source), "r"(t), "n"(8) : "memory");
  asm volatile("cp.async.commit_group; cp.async.wait_group 0;" ::: "memory");
  asm volatile("{ .reg .b64 policy; createpolicy.fractional.L2::evict_first.b64 policy;"
               " cp.async.ca.shared.global.L2::cache_hint [%0+36], [%1], 4, policy; cp.async.wait_all; }" ::"r"(slot), "l"(in + t) : "memory");
  unsigned mixed = 0;
  for (const uint4& each : tile[t]) mixed = mixed * 7 + each.x + 3 * each.y + 5 * each.z + 11 * each.w;
  return mixed;
}

CHECK(block_barriers) {
  __shared__ unsigned tile[THREADS];
  unsigned count, flags;
  tile[t] = in[t];
  asm volatile("bar.sync 0; barrier.cta.sync.aligned 3;" ::: "memory");
  asm volatile("{ .reg .pred p, all, any; setp.lt.u32 p, %2, 70; bar.red.popc.u32 %0, 0, p; bar.red.and.pred all, 1, p;"
               " barrier.red.or.pred any, 0, !p; selp.u32 %1, 1000, 0, any; @all add.u32 %1, %1, 500; }"
               : "=r"(count), "=r"(flags)
               : "r"(t));
  return tile[THREADS - 1 - t] + count + flags;
}

int main() { return report(); }
