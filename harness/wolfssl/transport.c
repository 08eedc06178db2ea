/* wolfSSL's way to the port. It has no steps of its own, so these callbacks end each one. */
#include "connection.h"

bool tlscost_has_new_ticket(const tlscost_connection *self)
{
    return self->ssl->options.tls1_3 && self->ssl->msgsReceived.got_session_ticket &&
           !self->told_of_ticket;
}

static int for_wolfssl(tlscost_connection *self, int count)
{
    if (count > 0) {
        return count;
    }
    self->port_result = count == 0 ? TLSCOST_END_OF_STREAM : count;
    switch (self->port_result) {
    case TLSCOST_WANT_WRITE:
        return WOLFSSL_CBIO_ERR_WANT_WRITE;
    case TLSCOST_END_OF_STREAM:
        return WOLFSSL_CBIO_ERR_CONN_CLOSE;
    case TLSCOST_CONNECTION_RESET:
        return WOLFSSL_CBIO_ERR_CONN_RST;
    default:
        /* Also for a timeout, which DTLS would take as its cue to send again. */
        return WOLFSSL_CBIO_ERR_WANT_READ;
    }
}

/* NOLINTNEXTLINE(readability-non-const-parameter): wolfSSL fixes the type. */
static int send_to_port(WOLFSSL *ssl, char *data, int size, void *connection)
{
    tlscost_connection *self = connection;
    const int count = self->port.send(self->port.context, (unsigned char *)data, (size_t)size);
    (void)ssl;
    self->has_sent |= count > 0;
    return for_wolfssl(self, count);
}

static int receive_from_port(tlscost_connection *self, char *data, int size)
{
    /* A port that blocks would let one call run through the whole handshake, or past a ticket. */
    if (self->negotiated->is_complete ? tlscost_has_new_ticket(self) : self->has_sent) {
        return WOLFSSL_CBIO_ERR_WANT_READ;
    }
    return for_wolfssl(self,
                       self->port.receive(self->port.context, (unsigned char *)data, (size_t)size));
}

static int tlscost_unbilled_send(WOLFSSL *ssl, char *data, int size, void *connection)
{
    const tlscost_meter *meter = &((tlscost_connection *)connection)->meter;
    tlscost_notify(meter, meter->pause);
    const int count = send_to_port(ssl, data, size, connection);
    tlscost_notify(meter, meter->resume);
    return count;
}

static int tlscost_unbilled_receive(WOLFSSL *ssl, char *data, int size, void *connection)
{
    const tlscost_meter *meter = &((tlscost_connection *)connection)->meter;
    (void)ssl;
    tlscost_notify(meter, meter->pause);
    const int count = receive_from_port(connection, data, size);
    tlscost_notify(meter, meter->resume);
    return count;
}

void tlscost_attach_port(tlscost_connection *self)
{
    wolfSSL_SSLSetIOSend(self->ssl, tlscost_unbilled_send);
    wolfSSL_SSLSetIORecv(self->ssl, tlscost_unbilled_receive);
    wolfSSL_SetIOReadCtx(self->ssl, self);
    wolfSSL_SetIOWriteCtx(self->ssl, self);
}

void tlscost_send_unmetered(tlscost_connection *self)
{
    wolfSSL_SSLSetIOSend(self->ssl, send_to_port);
}
