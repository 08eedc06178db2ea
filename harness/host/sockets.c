#include "sockets.h"

#include "platform.h"
#include "report.h"

#include <errno.h>
#include <mbedtls/net_sockets.h>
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

static int accept_one(int listener, struct sockaddr_in *address)
{
    socklen_t size = sizeof *address;
    if (!enable(listener, SOL_SOCKET, SO_REUSEADDR) ||
        bind(listener, (struct sockaddr *)address, size) != 0 || listen(listener, 1) != 0 ||
        getsockname(listener, (struct sockaddr *)address, &size) != 0) {
        return -1;
    }
    tlscost_report(tlscost_print, "listening address=127.0.0.1 port=%u", ntohs(address->sin_port));
    return accept(listener, NULL, NULL);
}

int tlscost_open_loopback(tlscost_role role, uint16_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int opened = socket(AF_INET, SOCK_STREAM, 0);
    int connection = -1;
    if (opened >= 0 && enable(opened, IPPROTO_TCP, TCP_NODELAY)) {
        if (role == TLSCOST_SERVER) {
            connection = accept_one(opened, &address);
        } else if (connect(opened, (struct sockaddr *)&address, sizeof address) == 0) {
            return opened;
        }
    }
    if (connection < 0) {
        (void)tlscost_fail("cannot use port %u of 127.0.0.1: %s. %s", port, strerror(errno),
                           role == TLSCOST_SERVER ? "Pass another --port"
                                                  : "Start the server first, or pass its --port");
    }
    if (opened >= 0) {
        (void)close(opened);
    }
    return connection;
}

int tlscost_socket_send(int connection, const unsigned char *data, size_t size)
{
    const ssize_t count = send(connection, data, size, MSG_NOSIGNAL);
    return count < 0 ? MBEDTLS_ERR_NET_CONN_RESET : (int)count;
}

int tlscost_socket_receive(int connection, unsigned char *data, size_t size)
{
    const ssize_t count = recv(connection, data, size, MSG_WAITALL);
    return count < 0 ? MBEDTLS_ERR_NET_CONN_RESET : (int)count;
}
