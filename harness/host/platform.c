#include "platform.h"

#include "core/pool.h"
#include "core/report.h"
#include "core/seeded.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#define POOL_GRAINS ((size_t)16 * 1024 * 1024 / sizeof(tlscost_grain))

static tlscost_grain grains[POOL_GRAINS] __attribute__((aligned(4096)));
static tlscost_pool pool;
static tlscost_heap *heap_meter;

void tlscost_print(const char *line)
{
    if (write(STDOUT_FILENO, line, strlen(line)) < 0) {
        _exit(1);
    }
}

bool tlscost_fail(const char *format, ...)
{
    char message[600];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tlscost_report(tlscost_print, "failed message=%s", message);
    return false;
}

static uint64_t uptime_ms(void)
{
    return tlscost_wall_ns() / 1000000;
}

void tlscost_use_clock(bool fixed)
{
    /* The first conversion of a time loads the time zone, which is no cost of a certificate. */
    const time_t instant = tlscost_fixed_time(NULL);
    struct tm parts;
    (void)gmtime_r(&instant, &parts);
    tlscost_linked_library.use_clock(fixed ? tlscost_fixed_time : time, fixed ? NULL : uptime_ms);
}

__attribute__((noinline)) static void *tlscost_pool_calloc(size_t count, size_t size)
{
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes >= sizeof grains) {
        return NULL;
    }
    void *memory = tlscost_pool_take(&pool, bytes);
    return memory == NULL ? NULL : TLSCOST_HAND_OUT(memory, bytes);
}

__attribute__((noinline)) static void tlscost_pool_release(void *memory)
{
    tlscost_pool_free(&pool, memory);
}

/* Each ends in a tail call, so that the heap meter adds nothing to the stack meter's reading. */
static void *metered_calloc(size_t count, size_t size)
{
    tlscost_heap_allocated(heap_meter, count * size);
    return tlscost_pool_calloc(count, size);
}

static void metered_free(void *memory)
{
    tlscost_heap_released(heap_meter, tlscost_pool_size(memory));
    tlscost_pool_release(memory);
}

void tlscost_use_heap(tlscost_heap *meter)
{
    tlscost_pool_reset(&pool, grains, POOL_GRAINS);
    heap_meter = meter;
    if (meter == NULL) {
        tlscost_linked_library.use_allocator(tlscost_pool_calloc, tlscost_pool_release);
    } else {
        *meter = (tlscost_heap){0};
        tlscost_linked_library.use_allocator(metered_calloc, metered_free);
    }
}

int tlscost_real_entropy(void *context, unsigned char *output, size_t size)
{
    (void)context;
    return getrandom(output, size, 0) == (ssize_t)size ? 0 : -1;
}

static uint64_t read_ns(clockid_t clock)
{
    struct timespec now = {0};
    (void)clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

uint64_t tlscost_cpu_ns(void)
{
    return read_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t tlscost_wall_ns(void)
{
    return read_ns(CLOCK_MONOTONIC);
}

bool tlscost_read_file(const char *path, void *data, size_t capacity, size_t *size)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return false;
    }
    const ssize_t count = read(file, data, capacity);
    char surplus = 0;
    const bool whole = count >= 0 && read(file, &surplus, 1) == 0;
    const int error = count < 0 ? errno : EFBIG;
    (void)close(file);
    *size = (size_t)count;
    errno = error;
    return whole;
}

bool tlscost_publish_file(const char *path, const void *data, size_t size)
{
    char draft[PATH_MAX];
    (void)snprintf(draft, sizeof draft, "%s.%ld", path, (long)getpid());
    const int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (file < 0) {
        return false;
    }
    errno = ENOSPC; /* a short write sets none */
    const bool written = write(file, data, size) == (ssize_t)size;
    return close(file) == 0 && written && rename(draft, path) == 0;
}
