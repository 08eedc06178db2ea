/* The table of tls.h for wolfSSL 5. */
#include "connection.h"

#include "core/seeded.h"

#include <stdio.h>
#include <string.h>

static tlscost_connection connections[2];

static bool prepare(void)
{
    return true; /* its tables are all constant */
}

static int seed_shared(void *state, unsigned char *output, size_t size)
{
    tlscost_seeded_bytes(state, output, size);
    return 0;
}

/* Only for two peers in one program, which are seeded. Some builds start a generator here. */
static void open_shared(const tlscost_scenario *scenario)
{
    uint64_t state = 0;
    (void)scenario;
    tlscost_seed_from(seed_shared, &state);
    (void)tlscost_wolfssl_start();
    tlscost_seed_from(NULL, NULL);
}

static size_t curve_bits(const char *name)
{
    const tlscost_group *group = tlscost_find_group(name);
    return group == NULL ? 0 : group->bits;
}

static void locate_functions(tlscost_trace_fn trace)
{
    (void)trace; /* the build makes the one static function global */
}

static tlscost_connection *open_connection(const tlscost_scenario *scenario,
                                           const tlscost_port *port, const tlscost_meter *meter,
                                           tlscost_negotiated *negotiated)
{
    connections[scenario->role] = (tlscost_connection){
        .scenario = scenario, .port = *port, .meter = *meter, .negotiated = negotiated};
    return &connections[scenario->role];
}

static void free_connection(tlscost_connection *self)
{
    wolfSSL_free(self->ssl);
    wolfSSL_CTX_free(self->context);
    self->ssl = NULL;
    self->context = NULL;
}

static void close_connection(tlscost_connection *self)
{
    free_connection(self);
    wolfSSL_SESSION_free(self->session);
    self->session = NULL;
}

static void reopen(tlscost_connection *self)
{
#if defined(TLSCOST_ISSUES_TICKETS)
    /* They lie in the context, which the second connection builds again as any other does. */
    if (!tlscost_is_client(self) && self->scenario->variant.resume == TLSCOST_RESUME_TICKET) {
        self->ticket_keys = self->context->ticketKeyCtx;
        memset(&self->context->ticketKeyCtx, 0, sizeof self->ticket_keys);
    }
#endif
    free_connection(self);
    self->is_second = true;
    self->has_sent = self->told_of_ticket = false;
    self->others_key_bits = self->step_count = 0;
}

static int measure(tlscost_connection *self, unsigned region, tlscost_work_fn work)
{
    tlscost_seed_from(self->port.entropy, self->port.context);
    self->port_result = 0;
    return self->meter.measure(self->meter.context, region, work, self);
}

static int result_of(tlscost_connection *self, int error)
{
    self->error = error;
    return error == 0 ? 0 : TLSCOST_LIBRARY_ERROR;
}

/* After a call that did not succeed. WANT_READ may also mean that transport.c ended it. */
static int failure_of(tlscost_connection *self, int returned)
{
    self->error = wolfSSL_get_error(self->ssl, returned);
    switch (self->error) {
    case WOLFSSL_ERROR_ZERO_RETURN:
        return TLSCOST_CLOSE_NOTIFY;
    case WOLFSSL_ERROR_WANT_READ:
        return self->port_result != 0 ? self->port_result : TLSCOST_WANT_READ;
    case WOLFSSL_ERROR_WANT_WRITE:
    case WOLFSSL_ERROR_SYSCALL:
    case SOCKET_ERROR_E:
    case SOCKET_PEER_CLOSED_E:
        return self->port_result != 0 ? self->port_result : TLSCOST_LIBRARY_ERROR;
    default:
        return TLSCOST_LIBRARY_ERROR;
    }
}

int tlscost_measure_set_up(tlscost_connection *self, unsigned region, tlscost_work_fn work)
{
    tlscost_choose_offers(self);
    return result_of(self, measure(self, region, work));
}

static int set_up(tlscost_connection *self, unsigned region)
{
    return tlscost_measure_set_up(self, region, tlscost_set_up);
}

static int tlscost_glue_step(void *connection)
{
    const tlscost_connection *self = connection;
#if defined(NO_WOLFSSL_SERVER)
    return wolfSSL_connect(self->ssl);
#elif defined(NO_WOLFSSL_CLIENT)
    return wolfSSL_accept(self->ssl);
#else
    return tlscost_is_client(self) ? wolfSSL_connect(self->ssl) : wolfSSL_accept(self->ssl);
#endif
}

static int step(tlscost_connection *self, unsigned region)
{
    const int returned = measure(self, region, tlscost_glue_step);
    if (returned != WOLFSSL_SUCCESS) {
        const int result = failure_of(self, returned);
        if (result != TLSCOST_WANT_READ || !self->has_sent) {
            return result;
        }
    }
    tlscost_name_step(self);
    self->step_count++;
    self->has_sent = false;
    if (returned == WOLFSSL_SUCCESS) {
        tlscost_note_negotiated(self);
    }
    return 0;
}

static int tlscost_glue_write(void *connection)
{
    const tlscost_connection *self = connection;
    return wolfSSL_write(self->ssl, self->data, (int)self->size);
}

static int tlscost_glue_read(void *connection)
{
    const tlscost_connection *self = connection;
    return wolfSSL_read(self->ssl, self->data, (int)self->size);
}

static int move(tlscost_connection *self, unsigned region, tlscost_work_fn work,
                unsigned char *data, size_t size)
{
    self->data = data;
    self->size = size;
    const int count = measure(self, region, work);
    return count > 0 ? count : failure_of(self, count);
}

static int write_record(tlscost_connection *self, unsigned region, unsigned char *data, size_t size)
{
    return move(self, region, tlscost_glue_write, data, size);
}

static int read_record(tlscost_connection *self, unsigned region, unsigned char *data, size_t size)
{
    /* In DTLS, the ticket may have come in the handshake's last datagram. */
    const int result = tlscost_has_new_ticket(self)
                           ? TLSCOST_WANT_READ
                           : move(self, region, tlscost_glue_read, data, size);
    if (result == TLSCOST_WANT_READ && tlscost_has_new_ticket(self)) {
        self->told_of_ticket = true;
        return TLSCOST_GOT_TICKET;
    }
    return result;
}

static int check_certificate(tlscost_connection *self, unsigned region, unsigned index)
{
    return result_of(self, tlscost_chain_check(self, region, index));
}

static size_t unread_bytes(const tlscost_connection *self)
{
    return (size_t)wolfSSL_pending(self->ssl);
}

static uint32_t certificate_flags(int error)
{
    switch (error) {
    case ASN_AFTER_DATE_E:
        return TLSCOST_EXPIRED;
    case ASN_BEFORE_DATE_E:
        return TLSCOST_NOT_YET_VALID;
    case DOMAIN_NAME_MISMATCH:
        return TLSCOST_WRONG_NAME;
    case ASN_NO_SIGNER_E:
    case ASN_SELF_SIGNED_E:
    case ASN_SIG_CONFIRM_E:
        return TLSCOST_NOT_TRUSTED;
    default:
        return 0;
    }
}

static void explain(const tlscost_connection *self, int result, tlscost_failure *failure)
{
    const int error = result < 0 ? self->error : 0;
    WOLFSSL_ALERT_HISTORY alerts;
    memset(failure, 0, sizeof *failure);
    failure->certificate_flags = certificate_flags(error);
    if (failure->certificate_flags != 0) {
        (void)snprintf(failure->certificate_faults, sizeof failure->certificate_faults,
                       " The other peer's certificate was refused.");
    }
    /* A first ClientHello of DTLS 1.3 cannot go in fragments, since the server keeps no state. */
    if (error == BUFFER_ERROR && self->step_count == 0 && tlscost_is_client(self) &&
        self->scenario->variant.protocol == TLSCOST_DTLS13) {
        failure->small_buffer = "an MTU";
    }
    if (self->ssl != NULL && wolfSSL_get_alert_history(self->ssl, &alerts) == WOLFSSL_SUCCESS &&
        alerts.last_rx.level == alert_fatal) {
        failure->alert = (unsigned)alerts.last_rx.code;
    }
    (void)snprintf(failure->code, sizeof failure->code, "%d", error);
    (void)snprintf(failure->words, sizeof failure->words, "%s",
                   result == TLSCOST_TIMED_OUT
                       ? "the other peer fell silent"
                       : wolfSSL_ERR_reason_error_string((unsigned long)error));
    if (failure->alert != 0) {
        (void)snprintf(failure->words, sizeof failure->words,
                       "the other peer sent the fatal alert %u", failure->alert);
    }
}

static void send_close_notify(tlscost_connection *self)
{
    /* A second call would wait for the other peer's. */
    if (self->ssl != NULL && !self->ssl->options.sentNotify) {
        /* Outside a region, a `tlscost_unbilled_*` function would turn callgrind's counting on. */
        tlscost_send_unmetered(self);
        (void)wolfSSL_shutdown(self->ssl);
    }
}

static int keep_session(tlscost_connection *self, bool *has_ticket)
{
#if !defined(NO_SESSION_CACHE)
    self->session = wolfSSL_get1_session(self->ssl);
#endif
#if defined(HAVE_SESSION_TICKET)
    *has_ticket = self->session != NULL && self->session->ticketLen > 0;
#else
    *has_ticket = false;
#endif
    return result_of(self, self->session == NULL ? MEMORY_E : 0);
}

const tlscost_tls tlscost_linked_tls = {
    .library = &tlscost_linked_library,
    .most_bytes_sent = TLSCOST_FULL_RECORD_BYTES,
    .prepare = prepare,
    .open_shared = open_shared,
    .close_shared = tlscost_wolfssl_stop,
    .suites = tlscost_suites,
    .suite_name = tlscost_suite_name,
    .find_suite = tlscost_find_suite,
    .suite_needs = tlscost_suite_needs,
    .curve_bits = curve_bits,
    .unsupported = tlscost_unsupported,
    .locate_functions = locate_functions,
    .function_name = tlscost_function_name,
    .open = open_connection,
    .close = close_connection,
    .set_up = set_up,
    .step = step,
    .write = write_record,
    .read = read_record,
    .check_certificate = check_certificate,
    .step_name = tlscost_step_name,
    .peer_certificate = tlscost_chain_at,
    .unread_bytes = unread_bytes,
    .explain = explain,
    .send_close_notify = send_close_notify,
    .keep_session = keep_session,
    .reopen = reopen,
};
