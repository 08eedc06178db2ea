/* Holds the capped heap's allocator against a plain map of which grains are taken. */
#include "device/first_fit.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define CAPACITY 600U
#define SLOTS 40U
#define ROUNDS 30000U
#define GRAIN sizeof(tlscost_grain)

typedef struct {
    unsigned char *memory;
    size_t bytes;
    size_t start;
    size_t grains;
} block;

static bool is_taken[CAPACITY];

static void check(bool holds, const char *what)
{
    if (!holds) {
        printf("wrong %s\n", what);
        exit(1);
    }
}

static size_t draw(size_t limit)
{
    static uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    return (state >> 8U) % limit;
}

static size_t free_run(size_t start)
{
    size_t end = start;
    while (end < CAPACITY && !is_taken[end]) {
        end++;
    }
    return end - start;
}

static bool take(tlscost_first_fit *heap, block *slot)
{
    const size_t bytes = draw(draw(8) == 0 ? 200 * GRAIN : 12 * GRAIN);
    size_t grains = 1 + (bytes + GRAIN - 1) / GRAIN;
    size_t start = 0;
    while (start < CAPACITY && free_run(start) < grains) {
        start++;
    }
    unsigned char *memory = tlscost_first_fit_take(heap, bytes);
    check((memory == NULL) == (start == CAPACITY), "refusal");
    if (memory == NULL) {
        return false;
    }
    check(memory == (unsigned char *)(heap->grains + start + 1), "place");
    grains += free_run(start) == grains + 1 && start + grains + 1 < CAPACITY;
    *slot = (block){memory, bytes, start, grains};
    memset(is_taken + start, true, grains);
    memset(memory, (unsigned char)start, bytes);
    return true;
}

static void give_back(tlscost_first_fit *heap, block *slot)
{
    for (size_t i = 0; i < slot->bytes; i++) {
        check(slot->memory[i] == (unsigned char)slot->start, "contents");
    }
    check(tlscost_first_fit_free(heap, slot->memory) == slot->bytes, "size");
    memset(is_taken + slot->start, false, slot->grains);
    slot->memory = NULL;
}

static void check_room(const tlscost_first_fit *heap)
{
    size_t all = 0;
    size_t run = 0;
    size_t longest = 1;
    for (size_t i = 0; i < CAPACITY; i++) {
        all += !is_taken[i];
        run = is_taken[i] ? 0 : run + 1;
        longest = run > longest ? run : longest;
    }
    const tlscost_room room = tlscost_first_fit_room(heap);
    check(room.free_bytes == all * GRAIN && room.largest_bytes == (longest - 1) * GRAIN, "room");
}

int main(void)
{
    static tlscost_grain grains[CAPACITY];
    static block slots[SLOTS];
    tlscost_first_fit heap = {.grains = grains, .capacity = CAPACITY};
    unsigned refusals = 0;
    check(tlscost_first_fit_take(&heap, SIZE_MAX) == NULL, "overflow");
    for (unsigned round = 0; round < ROUNDS; round++) {
        block *slot = &slots[draw(SLOTS)];
        if (slot->memory != NULL) {
            give_back(&heap, slot);
        } else {
            refusals += !take(&heap, slot);
        }
        check_room(&heap);
    }
    for (block *slot = slots; slot < slots + SLOTS; slot++) {
        if (slot->memory != NULL) {
            give_back(&heap, slot);
        }
    }
    check(heap.top == 0 && heap.holes == NULL, "end");
    printf("refusals %u\n", refusals);
    return 0;
}
