/* mbedTLS's way to the port. It counts the bytes sent, and the handshake's round trips. */
#ifndef TLSCOST_TRANSPORT_H
#define TLSCOST_TRANSPORT_H

#include <stddef.h>

/* The context is a tlscost_peer. Callgrind collects nothing inside `tlscost_unbilled_*`. */
int tlscost_unbilled_send(void *context, const unsigned char *data, size_t size);
int tlscost_unbilled_receive(void *context, unsigned char *data, size_t size);

#endif
