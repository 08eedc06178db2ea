/* The process-wide services of the host: output, files, and the library's clock and heap. */
#ifndef TLSCOST_PLATFORM_H
#define TLSCOST_PLATFORM_H

#include "core/heap.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A tlscost_output_fn, for standard output. */
void tlscost_print(const char *line);

/* Prints a `failed` line, and returns false. */
__attribute__((format(printf, 1, 2))) bool tlscost_fail(const char *format, ...);

/* The hello messages carry the time, so counts repeat only if it stands still. */
void tlscost_use_clock(bool fixed);

/* Gives the library an empty heap. With NULL no meter runs, and so none is counted. */
void tlscost_use_heap(tlscost_heap *meter);

/* A port's `entropy`, from the kernel. */
int tlscost_real_entropy(void *context, unsigned char *output, size_t size);

uint64_t tlscost_cpu_ns(void);
uint64_t tlscost_wall_ns(void);

/* Whole files, without the heap. Both return false with errno set. */
bool tlscost_read_file(const char *path, void *data, size_t capacity, size_t *size);

/* Readers see all of the file or none of it. */
bool tlscost_publish_file(const char *path, const void *data, size_t size);

#endif
