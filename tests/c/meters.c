/* Puts work of a known size under the stack meter and the heap meter, and prints what they read. */
#include "core/report.h"
#include "host/platform.h"

#include <string.h>

#define STACK_CAPACITY 32768

static int use_stack(void *argument)
{
    const size_t size = *(const size_t *)argument;
    volatile unsigned char *buffer = __builtin_alloca(size);
    for (size_t i = 0; i < size; i++) {
        buffer[i] = 0;
    }
    return buffer[0];
}

static void report_stack(size_t size)
{
    tlscost_stack stack;
    tlscost_stack_init(&stack, STACK_CAPACITY);
    (void)tlscost_stack_run(&stack, 0, use_stack, &size);
    tlscost_report(tlscost_print, "stack used=%zu peak=%zu overflowed=%d", size, stack.peak,
                   stack.overflowed);
}

static void report_heap(void)
{
    tlscost_heap heap;
    tlscost_use_heap(&heap);
    unsigned char *first = tlscost_calloc(10, 100);
    void *second = tlscost_calloc(1, 5000);
    memset(first, 0xFF, 1000);
    tlscost_free(first);
    tlscost_free(second);
    tlscost_free(NULL);
    unsigned char *third = tlscost_calloc(1, 999);
    tlscost_report(tlscost_print, "heap peak=%zu largest=%zu in_use=%zu recycled=%d zeroed=%d",
                   heap.peak, heap.largest, heap.in_use, third == first, third[998] == 0);
    tlscost_use_heap(NULL);
    tlscost_report(tlscost_print, "refused overflow=%d too_large=%d",
                   tlscost_calloc(SIZE_MAX / 2 + 2, 2) == NULL,
                   tlscost_calloc(1, 1U << 30) == NULL);
}

int main(void)
{
    report_stack(1000);
    report_stack(20000);
    report_stack(40000);
    report_heap();
    return 0;
}
