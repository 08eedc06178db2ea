/* The entry point and the trap vector. Both start from an empty stack. */
    .section .text.start, "ax"

/* Every exception takes the first vector, and no interrupt is on to take another. */
    .balign 256
    .globl tlscost_vectors
tlscost_vectors:
    la sp, __stack
    j tlscost_trap

    .globl _start
_start:
    .option push
    .option norelax
    la gp, __global_pointer$
    .option pop
    la tp, __tls_base
    la sp, __stack
    j tlscost_main
