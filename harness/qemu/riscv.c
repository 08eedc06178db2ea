/* RV32 on QEMU's `virt` board. With `-icount shift=0`, minstret counts instructions exactly. */
#include "device/riscv.h"
#include "core.h"

#define MINSTRET 0xB02
#define MINSTRETH 0xB82

static uint32_t ticks(void)
{
    uint32_t low = 0;
    TLSCOST_READ_CSR(MINSTRET, low);
    return low;
}

static uint64_t all_ticks(void)
{
    uint32_t high = 0;
    uint32_t high_again = 0;
    uint32_t low = 0;
    do {
        TLSCOST_READ_CSR(MINSTRETH, high);
        low = ticks();
        TLSCOST_READ_CSR(MINSTRETH, high_again);
    } while (high != high_again);
    return (uint64_t)high << 32U | low;
}

tlscost_clock tlscost_core_clock(void)
{
    return (tlscost_clock){ticks, {1, 1}, all_ticks, tlscost_riscv_spin, 0};
}
