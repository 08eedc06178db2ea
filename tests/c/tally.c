/* Unicorn's hook for each instruction, in C since Python would be a hundred times slower. */
#include <stdint.h>

void tally(void *engine, uint64_t address, uint32_t size, uint64_t *count)
{
    (void)engine;
    (void)address;
    (void)size;
    ++*count;
}
