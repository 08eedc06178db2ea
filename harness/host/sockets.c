#include "sockets.h"

#include "core/report.h"
#include "platform.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static bool enable(int socket_fd, int level, int option)
{
    const int on = 1;
    return setsockopt(socket_fd, level, option, &on, sizeof on) == 0;
}

/* UDP has no accept: the socket is tied to whoever sends the first datagram. */
static int meet_sender(int listener)
{
    struct sockaddr_in sender;
    socklen_t size = sizeof sender;
    char byte = 0;
    const bool met =
        recvfrom(listener, &byte, 1, MSG_PEEK, (struct sockaddr *)&sender, &size) >= 0 &&
        connect(listener, (struct sockaddr *)&sender, size) == 0;
    return met ? dup(listener) : -1;
}

/* The listener stays open, so that a client can connect again at once. */
static int accept_one(struct sockaddr_in *address, bool datagrams)
{
    static int listener = -1;
    socklen_t size = sizeof *address;
    if (listener < 0) {
        listener = socket(AF_INET, datagrams ? SOCK_DGRAM : SOCK_STREAM, 0);
        if (listener < 0 || !(datagrams || enable(listener, SOL_SOCKET, SO_REUSEADDR)) ||
            bind(listener, (struct sockaddr *)address, size) != 0 ||
            !(datagrams || listen(listener, 1) == 0) ||
            getsockname(listener, (struct sockaddr *)address, &size) != 0) {
            return -1;
        }
        tlscost_report(tlscost_print, "listening address=127.0.0.1 port=%u",
                       ntohs(address->sin_port));
    }
    return datagrams ? meet_sender(listener) : accept(listener, NULL, NULL);
}

static int connect_to(const struct sockaddr_in *address, bool datagrams)
{
    const int opened = socket(AF_INET, datagrams ? SOCK_DGRAM : SOCK_STREAM, 0);
    if (opened >= 0 && connect(opened, (const struct sockaddr *)address, sizeof *address) != 0) {
        const int error = errno;
        (void)close(opened);
        errno = error;
        return -1;
    }
    return opened;
}

int tlscost_open_loopback(tlscost_role role, uint16_t port, bool datagrams)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int connection =
        role == TLSCOST_SERVER ? accept_one(&address, datagrams) : connect_to(&address, datagrams);
    if (connection < 0) {
        (void)tlscost_fail("cannot use port %u of 127.0.0.1: %s. %s", port, strerror(errno),
                           role == TLSCOST_SERVER ? "Pass another --port"
                                                  : "Start the server first, or pass its --port");
    } else if (!datagrams) {
        (void)enable(connection, IPPROTO_TCP, TCP_NODELAY);
    }
    return connection;
}

int tlscost_socket_send(int connection, const unsigned char *data, size_t size)
{
    const ssize_t count = send(connection, data, size, MSG_NOSIGNAL);
    return count < 0 ? TLSCOST_CONNECTION_RESET : (int)count;
}

int tlscost_socket_receive(int connection, unsigned char *data, size_t size)
{
    const ssize_t count = recv(connection, data, size, MSG_WAITALL);
    return count < 0 ? TLSCOST_CONNECTION_RESET : (int)count;
}
