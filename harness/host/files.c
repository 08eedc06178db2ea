#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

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
