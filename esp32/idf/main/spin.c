#include "clock.h"
#include "device/riscv.h"

void tlscost_spin(uint32_t rounds)
{
#if defined(__XTENSA__)
    __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+a"(rounds));
#else
    tlscost_riscv_spin(rounds);
#endif
}
