/* The transport on the host: a socket pair from the profiler, or TCP on loopback. */
#ifndef TLSCOST_SOCKETS_H
#define TLSCOST_SOCKETS_H

#include "options.h"

/* Connects, or accepts one connection. Returns the socket, or -1 after reporting why not. */
int tlscost_open_loopback(tlscost_role role, uint16_t port);

/* Both move all `size` bytes, so that counts never depend on how the kernel cut the stream. */
int tlscost_socket_send(int connection, const unsigned char *data, size_t size);
int tlscost_socket_receive(int connection, unsigned char *data, size_t size);

#endif
