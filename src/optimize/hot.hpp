#pragma once

// For loops over small fixed-size matrices, which Highway cannot express: everything is inlined, and on x86 a
// second copy with AVX2 and fused multiply-add is chosen at run time.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(__clang__)
#define ANYRIG_HOT __attribute__((flatten, target_clones("arch=x86-64-v3", "default")))
#else
#define ANYRIG_HOT __attribute__((flatten))
#endif
