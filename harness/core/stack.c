#include "stack.h"

#define PAINT UINT32_C(0xC5A53A5C)
/* Keeps the brush off its own frame, and off the red zone below it. */
#define BRUSH_MARGIN 192U

/* Memory below the stack pointer is this file's subject. */
#define BELOW_STACK __attribute__((noinline, no_sanitize("address")))

BELOW_STACK static uintptr_t callers_stack_pointer(void)
{
    __asm__ volatile("");
    return (uintptr_t)__builtin_dwarf_cfa();
}

static volatile uint32_t *word_at(uintptr_t address)
{
    return (volatile uint32_t *)address; /* NOLINT(performance-no-int-to-ptr) */
}

void tlscost_stack_init(tlscost_stack *stack, size_t capacity)
{
    *stack = (tlscost_stack){.floor = (callers_stack_pointer() - capacity) & ~(uintptr_t)15};
}

BELOW_STACK void tlscost_stack_repaint(const tlscost_stack *stack)
{
    volatile uint32_t *const end = word_at((uintptr_t)__builtin_dwarf_cfa() - BRUSH_MARGIN);
    for (volatile uint32_t *word = word_at(stack->floor); word < end; word++) {
        *word = PAINT;
    }
}

void tlscost_stack_note(tlscost_stack *stack, size_t depth)
{
    stack->peak = depth > stack->peak ? depth : stack->peak;
}

BELOW_STACK size_t tlscost_stack_interrupt(tlscost_stack *stack, uintptr_t address)
{
    volatile uint32_t *word = word_at(stack->floor);
    stack->overflowed |= *word != PAINT;
    while ((uintptr_t)word < stack->top && *word == PAINT) {
        word++;
    }
    tlscost_stack_note(stack, stack->base + (stack->top - (uintptr_t)word));
    return stack->base + (stack->top - address);
}

int tlscost_stack_run(tlscost_stack *stack, size_t base, tlscost_work_fn work, void *argument)
{
    const uintptr_t outer_top = stack->top;
    const size_t outer_base = stack->base;
    stack->top = callers_stack_pointer();
    stack->base = base;
    tlscost_stack_repaint(stack);
    const int result = work(argument);
    (void)tlscost_stack_interrupt(stack, stack->top);
    stack->top = outer_top;
    stack->base = outer_base;
    return result;
}
