/* What the RISC-V ports share. */
#ifndef TLSCOST_RISCV_H
#define TLSCOST_RISCV_H

#include <stdint.h>

/* `.insn` spares the assembler Zicsr, which in -march would pick the wrong C library. */
#define TLSCOST_READ_CSR(number, value)                                                            \
    __asm__ volatile(".insn i 0x73, 2, %0, x0, %1" : "=r"(value) : "i"(((number) ^ 0x800) - 0x800))
#define TLSCOST_WRITE_CSR(number, value)                                                           \
    __asm__ volatile(".insn i 0x73, 1, x0, %0, %1" : : "r"(value), "i"(((number) ^ 0x800) - 0x800))
#define TLSCOST_SET_CSR(number, bits)                                                              \
    __asm__ volatile(".insn i 0x73, 2, x0, %0, %1" : : "r"(bits), "i"(number) : "memory")
#define TLSCOST_CLEAR_CSR(number, bits)                                                            \
    __asm__ volatile(".insn i 0x73, 3, x0, %0, %1" : : "r"(bits), "i"(number) : "memory")

static inline void tlscost_riscv_spin(uint32_t rounds)
{
    __asm__ volatile("1: addi %0, %0, -1\n bnez %0, 1b" : "+r"(rounds));
}

#endif
