/* The stack meter: paints the unused stack, and finds how deep the paint was disturbed. */
#ifndef TLSCOST_STACK_H
#define TLSCOST_STACK_H

#include "port.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uintptr_t floor; /* the lowest painted address */
    uintptr_t top;   /* where the work under way was called from */
    size_t base;     /* the depth that `top` stands for */
    size_t peak;
    bool overflowed;
} tlscost_stack;

/* Watches `capacity` bytes below the caller. The stack must grow downward, and be that large. */
void tlscost_stack_init(tlscost_stack *stack, size_t capacity);

/* Runs `work` as if it were called at depth `base`, so that the frames between do not count. */
int tlscost_stack_run(tlscost_stack *stack, size_t base, tlscost_work_fn work, void *argument);

/* For a meter that steps in amid the work: takes the peak so far, and returns the depth of
 * `address`. The meter calls tlscost_stack_repaint as the last thing before it returns. */
size_t tlscost_stack_interrupt(tlscost_stack *stack, uintptr_t address);
void tlscost_stack_repaint(const tlscost_stack *stack);

void tlscost_stack_note(tlscost_stack *stack, size_t depth);

#endif
