#define ALL_LANES 0xffffffff
