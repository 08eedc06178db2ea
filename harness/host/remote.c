#include "remote.h"

#include "mbedtls/compat.h"

#include <errno.h>
#include <mbedtls/net_sockets.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

static bool note_error(tlscost_remote *remote)
{
    remote->error = errno == EINPROGRESS || errno == EAGAIN ? ETIMEDOUT : errno;
    return false;
}

static bool connect_to(tlscost_remote *remote, const struct addrinfo *place)
{
    const int on = 1;
    /* On Linux, the limit on sending is also that on connecting. */
    const struct timeval limit = {remote->patience_ms / 1000, remote->patience_ms % 1000 * 1000L};
    remote->socket = socket(place->ai_family, place->ai_socktype, 0);
    return remote->socket >= 0 &&
           setsockopt(remote->socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0 &&
           setsockopt(remote->socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0 &&
           (remote->datagrams ||
            setsockopt(remote->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0) &&
           connect(remote->socket, place->ai_addr, place->ai_addrlen) == 0;
}

bool tlscost_remote_open(tlscost_remote *remote, const char *address, uint16_t port, bool datagrams,
                         int patience_ms)
{
    const struct addrinfo wanted = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                    .ai_socktype = datagrams ? SOCK_DGRAM : SOCK_STREAM};
    struct addrinfo *place = NULL;
    char service[sizeof "65535"];
    *remote = (tlscost_remote){.socket = -1, .datagrams = datagrams, .patience_ms = patience_ms};
    (void)snprintf(service, sizeof service, "%u", port);
    if (getaddrinfo(address, service, &wanted, &place) != 0) {
        remote->error = EADDRNOTAVAIL;
        return false;
    }
    const bool is_open = connect_to(remote, place) || note_error(remote);
    freeaddrinfo(place);
    return is_open;
}

int tlscost_remote_send(tlscost_remote *remote, const unsigned char *data, size_t size)
{
    const ssize_t count = send(remote->socket, data, size, MSG_NOSIGNAL);
    return count >= 0 || note_error(remote) ? (int)count : MBEDTLS_ERR_NET_CONN_RESET;
}

int tlscost_remote_receive(tlscost_remote *remote, unsigned char *data, size_t size, int wait_ms)
{
    if (poll(&(struct pollfd){.fd = remote->socket, .events = POLLIN}, 1, wait_ms) == 0) {
        remote->error = ETIMEDOUT;
        return MBEDTLS_ERR_SSL_TIMEOUT;
    }
    if (remote->opening_size == 0) {
        const ssize_t seen =
            recv(remote->socket, remote->opening, sizeof remote->opening, MSG_PEEK);
        if (seen < 0 && !note_error(remote)) {
            return MBEDTLS_ERR_NET_CONN_RESET;
        }
        remote->opening_size = (size_t)seen;
    }
    /* All of it, so that the way in which the network cut it up moves no count. */
    const ssize_t count = recv(remote->socket, data, size, MSG_WAITALL);
    remote->was_closed = count == 0;
    return count >= 0 || note_error(remote) ? (int)count : MBEDTLS_ERR_NET_CONN_RESET;
}

void tlscost_remote_close(tlscost_remote *remote)
{
    if (remote->socket >= 0) {
        (void)close(remote->socket);
    }
    remote->socket = -1;
}
