/* A socket to a user's server. No call on it waits without a limit. */
#ifndef TLSCOST_REMOTE_H
#define TLSCOST_REMOTE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    int socket;
    bool datagrams;
    int patience_ms;
    /* What went wrong, and how the server began: that shows whether it speaks TLS at all. */
    int error;
    bool was_closed;
    unsigned char opening[32];
    size_t opening_size;
} tlscost_remote;

/* `address` is numeric, so no name is ever looked up here. */
bool tlscost_remote_open(tlscost_remote *remote, const char *address, uint16_t port, bool datagrams,
                         int patience_ms);

/* Both return a byte count or an mbedTLS error. */
int tlscost_remote_send(tlscost_remote *remote, const unsigned char *data, size_t size);
int tlscost_remote_receive(tlscost_remote *remote, unsigned char *data, size_t size, int wait_ms);

void tlscost_remote_close(tlscost_remote *remote);

#endif
