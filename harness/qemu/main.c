/* The device program under QEMU. Semihosting replaces the serial port, on any core. */
#include "core.h"

#include <semihost.h>

#if defined(TLSCOST_DEEP_STACK)
#define WATCHED_STACK_BYTES 65536
#else
#define WATCHED_STACK_BYTES 16384
#endif

static uint32_t store[(size_t)1024 * 1024 / sizeof(uint32_t)];

static int input;
static int output;

static int read_byte(void)
{
    static unsigned char buffer[512];
    static size_t size;
    static size_t position;
    if (position == size) {
        /* The call returns how many bytes it did not read. */
        const size_t unread = (size_t)sys_semihost_read(input, buffer, sizeof buffer);
        size = unread < sizeof buffer ? sizeof buffer - unread : 0;
        position = 0;
    }
    return size == 0 ? -1 : buffer[position++];
}

static void write_bytes(const char *bytes, size_t size)
{
    (void)sys_semihost_write(output, bytes, size);
}

int main(void)
{
    input = sys_semihost_open(":tt", SH_OPEN_R);
    output = sys_semihost_open(":tt", SH_OPEN_W);
    tlscost_device_serve(&(tlscost_board){.chip = TLSCOST_CHIP,
                                          .firmware = "qemu",
                                          .build = TLSCOST_BUILD,
                                          .optimisation = TLSCOST_OPTIMISATION,
                                          .accelerators = "none",
                                          .clock = tlscost_core_clock(),
                                          .timer = &tlscost_core_timer,
                                          .store = {(unsigned char *)store, sizeof store},
                                          .stack_bytes = WATCHED_STACK_BYTES,
                                          .read = read_byte,
                                          .write = write_bytes});
    return 0;
}
