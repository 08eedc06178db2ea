#include "cold_start.h"

#include <stddef.h>

#define LINE_BYTES 64U
#define LAST_LEVEL_CACHE_BYTES 6291456U

#if defined(__x86_64__)

/* Callgrind's predictor is a two-bit counter for each value of a branch's low seven address bits
 * and of the last seven outcomes. Three untaken branches bring a counter to its initial zero. */
#define ADDRESS_VALUES 128U
#define HISTORY_BITS 7U
#define SATURATING_REPEATS 3U
#define BRANCH_STRIDE 7U

/* Each stride is odd, so that the copies cover every value of the low address bits.
 * The 512 indirect jumps also span more than the first-level instruction cache. */
__asm__(".text\n"
        ".balign 128\n"
        ".type cold_branches, @function\n"
        "cold_branches:\n"
        ".rept 128\n"
        "  test %edi, %edi\n"
        "  jnz 1f\n"
        "  nop\n"
        "  nop\n"
        "1: ret\n"
        ".endr\n"
        ".size cold_branches, . - cold_branches\n"
        ".type cold_jumps, @function\n"
        "cold_jumps:\n"
        ".rept 512\n"
        "  add $65, %rdi\n"
        "  jmp *%rdi\n"
        "  .skip 59, 0xcc\n"
        ".endr\n"
        "  ret\n"
        ".size cold_jumps, . - cold_jumps\n");

void cold_branches(unsigned taken);
void cold_jumps(void (*own_address)());

static void forget_branches(void)
{
    for (size_t address = ADDRESS_VALUES; address-- > 0;) {
        void (*const branch)(unsigned) = __extension__(cold_branches + address * BRANCH_STRIDE);
        for (unsigned round = 0; round < SATURATING_REPEATS << HISTORY_BITS; round++) {
            /* Unrolled, since a loop's own branch would enter the history. */
#pragma GCC unroll 7
            for (unsigned bit = 0; bit < HISTORY_BITS; bit++) {
                cold_branches(round >> bit & 1U);
            }
            branch(0);
        }
    }
    cold_jumps(cold_jumps);
}

#else

/* Elsewhere the profiler does not warm its workers, so there is nothing to forget. */
static void forget_branches(void)
{
}

#endif

__attribute__((noinline)) void tlscost_zero_counts(void)
{
    __asm__ volatile("");
}

void tlscost_cold_start(void)
{
    static volatile unsigned char ballast[LAST_LEVEL_CACHE_BYTES];
    static volatile unsigned sink;
    tlscost_zero_counts();
    forget_branches();
    for (size_t offset = 0; offset < sizeof ballast; offset += LINE_BYTES) {
        sink += ballast[offset];
    }
}
