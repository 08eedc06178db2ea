/* The transport on the host: a socket pair from the profiler, or TCP or UDP on loopback. */
#ifndef TLSCOST_SOCKETS_H
#define TLSCOST_SOCKETS_H

#include "options.h"

/* Connects, or accepts one connection. Returns the socket, or -1 after reporting why not. */
int tlscost_open_loopback(tlscost_role role, uint16_t port, bool datagrams);

/* Both move a whole datagram, or all `size` bytes of a stream, so that counts never depend on how
 * the kernel cut that. */
int tlscost_socket_send(int connection, const unsigned char *data, size_t size);
int tlscost_socket_receive(int connection, unsigned char *data, size_t size);

#endif
