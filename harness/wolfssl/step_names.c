/* A step reads one flight and writes the next, so its name is the first and the last message. */
#include "connection.h"

static const char CLIENTS_MAIN[] = "server_hello_to_client_finished";
static const char SERVERS_MAIN[] = "client_hello_to_server_hello_done";
static const char SERVERS_WHOLE[] = "client_hello_to_server_finished";

static bool is_past_hellos(const tlscost_connection *self)
{
    return self->ssl->options.serverState >= SERVER_HELLO_COMPLETE;
}

static bool follows(const tlscost_connection *self, const char *name)
{
    return self->step_count > 0 && self->step_names[self->step_count - 1] == name;
}

static const char *clients_step(const tlscost_connection *self)
{
    const bool is_tls13 = tlscost_is_tls13(&self->scenario->variant);
    if (self->step_count == 0) {
        return "client_hello";
    }
    if (!is_past_hellos(self)) {
        return is_tls13 ? "hello_retry_request_to_client_hello"
                        : "hello_verify_request_to_client_hello";
    }
    if (!follows(self, CLIENTS_MAIN)) {
        return CLIENTS_MAIN;
    }
    return is_tls13 ? "ack" : "server_finished";
}

static const char *servers_step(const tlscost_connection *self)
{
    const bool is_tls13 = tlscost_is_tls13(&self->scenario->variant);
    const bool has_certificate = self->others_key_bits != 0;
    if (!is_past_hellos(self)) {
        return is_tls13 ? "client_hello_to_hello_retry_request"
                        : "client_hello_to_hello_verify_request";
    }
    if (follows(self, SERVERS_MAIN)) {
        return has_certificate ? "client_certificate_to_server_finished"
                               : "client_key_exchange_to_server_finished";
    }
    if (follows(self, SERVERS_WHOLE)) {
        return has_certificate ? "client_certificate_to_client_finished" : "client_finished";
    }
    return is_tls13 || self->ssl->options.resuming ? SERVERS_WHOLE : SERVERS_MAIN;
}

void tlscost_name_step(tlscost_connection *self)
{
    self->step_names[self->step_count] =
        tlscost_is_client(self) ? clients_step(self) : servers_step(self);
}

const char *tlscost_step_name(const tlscost_connection *self, unsigned step)
{
    if (step < self->step_count) {
        return self->step_names[step];
    }
    /* One that failed among the hellos might have become either of two flights. */
    if (!is_past_hellos(self)) {
        return tlscost_is_client(self) && step > 0 ? "server_hello" : "client_hello";
    }
    return tlscost_is_client(self) ? clients_step(self) : servers_step(self);
}
