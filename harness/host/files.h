/* Whole-file reading and writing, without the heap. */
#ifndef TLSCOST_FILES_H
#define TLSCOST_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Both return false with errno set. */
bool tlscost_read_file(const char *path, void *data, size_t capacity, size_t *size);

/* Readers see all of the file or none of it. */
bool tlscost_publish_file(const char *path, const void *data, size_t size);

#endif
