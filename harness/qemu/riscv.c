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

static uint32_t wraps(void)
{
    uint32_t high = 0;
    TLSCOST_READ_CSR(MINSTRETH, high);
    return high;
}

static uint64_t all_ticks(void)
{
    uint32_t high = 0;
    uint32_t low = 0;
    do {
        high = wraps();
        low = ticks();
    } while (high != wraps());
    return (uint64_t)high << 32U | low;
}

tlscost_clock tlscost_core_clock(void)
{
    return (tlscost_clock){ticks, {1, 1}, all_ticks, tlscost_riscv_spin, 0};
}
