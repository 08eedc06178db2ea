/* The table of tls.h for mbedTLS 2.7, 2.28, 3.6 and 4.x. */
#include "connection.h"

#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/aes.h>
#else
#include <mbedtls/aes.h>
#endif
#include <stdio.h>
#include <string.h>

#if !defined(TLSCOST_MOST_BYTES_SENT)
#define TLSCOST_MOST_BYTES_SENT TLSCOST_FULL_RECORD_BYTES
#endif

static tlscost_connection connections[2];
static uintptr_t prf_address;

static bool prepare(void)
{
    int result = 0;
#if defined(MBEDTLS_AES_C)
    static const unsigned char KEY[16] = {0};
    mbedtls_aes_context aes;
    mbedtls_aes_init(&aes);
    result = mbedtls_aes_setkey_enc(&aes, KEY, 8 * sizeof KEY);
    mbedtls_aes_free(&aes);
#endif
    (void)mbedtls_ssl_list_ciphersuites();
#if defined(MBEDTLS_ECP_C)
    (void)mbedtls_ecp_grp_id_list();
#endif
    return result == 0;
}

static size_t curve_bits(const char *name)
{
    const mbedtls_ecp_curve_info *curve = tlscost_compat_find_curve(name);
    return curve == NULL ? 0 : curve->bit_size;
}

/* The PRF is static, so an SDK's build learns its address by seeing which function a call enters.
 * A build that has made it global needs none of this, and defines TLSCOST_NAMES_PRF. */
#if !defined(TLSCOST_NAMES_PRF) && defined(MBEDTLS_SSL_PROTO_TLS1_2) && MBEDTLS_VERSION_MAJOR >= 3
static int call_prf(void *unused)
{
    unsigned char bytes[16] = {0};
    (void)unused;
    return mbedtls_ssl_tls_prf(MBEDTLS_SSL_TLS_PRF_SHA256, bytes, 8, "", bytes, 8, bytes + 8, 8);
}

static void locate_functions(tlscost_trace_fn trace)
{
    (void)tlscost_psa_start();
    prf_address = trace(call_prf);
    tlscost_psa_stop();
}
#else
static void locate_functions(tlscost_trace_fn trace)
{
    (void)trace;
}
#endif

static const char *function_name(uintptr_t address)
{
    return address == prf_address ? "tls_prf_generic" : tlscost_function_name(address);
}

static tlscost_connection *open_connection(const tlscost_scenario *scenario,
                                           const tlscost_port *port, const tlscost_meter *meter,
                                           tlscost_negotiated *negotiated)
{
    tlscost_connection *self = memset(&connections[scenario->role], 0, sizeof *self);
    tlscost_connection_init(self);
    self->scenario = scenario;
    self->port = *port;
    self->meter = *meter;
    self->negotiated = negotiated;
    return self;
}

static void close_connection(tlscost_connection *self)
{
    tlscost_connection_free(self);
    tlscost_resumption_free(&self->resumption);
}

static void reopen(tlscost_connection *self)
{
    tlscost_connection_free(self);
    tlscost_connection_init(self);
    self->step_count = 0;
}

/* From a count of bytes or an error of mbedTLS. */
static int result_of(tlscost_connection *self, int returned)
{
    if (returned >= 0) {
        return returned;
    }
    int result = -1;
    while (result != TLSCOST_LIBRARY_ERROR && TLSCOST_ERROR_OF[-result] != returned) {
        result--;
    }
    self->error = returned;
    return result;
}

static int measure(tlscost_connection *self, unsigned region, tlscost_work_fn work)
{
    tlscost_psa_draw_from(&self->generator);
    return self->meter.measure(self->meter.context, region, work, self);
}

int tlscost_measure_set_up(tlscost_connection *self, unsigned region, tlscost_work_fn work)
{
    const tlscost_scenario *scenario = self->scenario;
    (void)tlscost_suite_needs(scenario->suite_id, &scenario->variant, &self->needs);
    self->key_curve = tlscost_compat_find_curve(scenario->curve);
    self->curve = tlscost_compat_find_curve(tlscost_curve_of(scenario));
#if defined(TLSCOST_INSTALLED)
    tlscost_installed_begin(self);
#endif
    return result_of(self, measure(self, region, work));
}

static int set_up(tlscost_connection *self, unsigned region)
{
    return tlscost_measure_set_up(self, region, tlscost_set_up);
}

static int tlscost_glue_step(void *connection)
{
    return mbedtls_ssl_handshake_step(&((tlscost_connection *)connection)->ssl);
}

#if defined(TLSCOST_SETS_COOKIES)
static int tlscost_glue_start_over(void *connection)
{
    return tlscost_datagrams_start_over(connection);
}
#endif

static int step(tlscost_connection *self, unsigned region)
{
    self->step_states[self->step_count] = (unsigned char)self->ssl.state;
    int returned = measure(self, region, tlscost_glue_step);
#if defined(TLSCOST_SETS_COOKIES)
    if (returned == MBEDTLS_ERR_SSL_HELLO_VERIFY_REQUIRED) {
        returned = measure(self, region, tlscost_glue_start_over);
    }
#endif
#if defined(MBEDTLS_ECP_RESTARTABLE)
    /* The application has the processor back, so what follows is a step of its own. */
    if (returned == MBEDTLS_ERR_SSL_CRYPTO_IN_PROGRESS) {
        returned = 0;
    }
#endif
    if (returned == 0) {
        self->step_count++;
        tlscost_note_negotiated(self);
    }
    return result_of(self, returned);
}

static int tlscost_glue_write(void *connection)
{
    tlscost_connection *self = connection;
    return mbedtls_ssl_write(&self->ssl, self->data, self->size);
}

static int write_record(tlscost_connection *self, unsigned region, unsigned char *data, size_t size)
{
    self->data = data;
    self->size = size;
    return result_of(self, measure(self, region, tlscost_glue_write));
}

static int tlscost_glue_read(void *connection)
{
    tlscost_connection *self = connection;
    return mbedtls_ssl_read(&self->ssl, self->data, self->size);
}

static int read_record(tlscost_connection *self, unsigned region, unsigned char *data, size_t size)
{
    self->data = data;
    self->size = size;
    return result_of(self, measure(self, region, tlscost_glue_read));
}

static int check_certificate(tlscost_connection *self, unsigned region, unsigned index)
{
#if defined(TLSCOST_COSTS_CHAIN)
    return result_of(self, tlscost_chain_check(self, region, index));
#else
    (void)region, (void)index;
    return result_of(self, MBEDTLS_ERR_SSL_FEATURE_UNAVAILABLE);
#endif
}

static tlscost_bytes peer_certificate(const tlscost_connection *self, unsigned index)
{
#if defined(TLSCOST_COSTS_CHAIN)
    const mbedtls_x509_crt *sent = tlscost_chain_at(self, index);
    if (sent != NULL) {
        return (tlscost_bytes){sent->raw.p, sent->raw.len};
    }
#endif
    (void)self, (void)index;
    return (tlscost_bytes){NULL, 0};
}

static size_t unread_bytes(const tlscost_connection *self)
{
    return mbedtls_ssl_get_bytes_avail(&self->ssl);
}

#if MBEDTLS_VERSION_MAJOR >= 4
/* 4.x passes PSA's statuses on, and mbedtls_strerror would misread them as sums of its own. */
static const char *words_of_status(int status)
{
    switch (status) {
    case PSA_ERROR_NOT_SUPPORTED:
        return "PSA - This build lacks the algorithm or the kind of key";
    case PSA_ERROR_NOT_PERMITTED:
        return "PSA - The key's policy forbids that use";
    case PSA_ERROR_INVALID_ARGUMENT:
        return "PSA - Bad input parameters to function";
    case PSA_ERROR_BUFFER_TOO_SMALL:
        return "PSA - A buffer is too small";
    case PSA_ERROR_INSUFFICIENT_MEMORY:
        return "PSA - Memory allocation failed, or no key slot is free";
    case PSA_ERROR_INVALID_SIGNATURE:
        return "PSA - A signature or a MAC is wrong";
    default:
        return status <= PSA_ERROR_GENERIC_ERROR && status >= PSA_ERROR_DATA_INVALID
                   ? "an error of PSA"
                   : NULL;
    }
}
#endif

static void explain(const tlscost_connection *self, int result, tlscost_failure *failure)
{
    int error = result == TLSCOST_LIBRARY_ERROR ? self->error : 0;
    if (result < 0 && result > TLSCOST_LIBRARY_ERROR) {
        error = TLSCOST_ERROR_OF[-result];
    }
    const uint32_t flags = mbedtls_ssl_get_verify_result(&self->ssl);
    memset(failure, 0, sizeof *failure);
    failure->certificate_flags = flags == UINT32_MAX ? 0 : flags;
    failure->alert = error == MBEDTLS_ERR_SSL_FATAL_ALERT_MESSAGE ? self->ssl.in_msg[1] : 0;
    failure->small_buffer = tlscost_small_buffer(&self->ssl, error);
    (void)snprintf(failure->code, sizeof failure->code, "-0x%04X", (unsigned)-error);
#if defined(MBEDTLS_ERROR_C)
    mbedtls_strerror(error, failure->words, sizeof failure->words);
#else
    (void)snprintf(failure->words, sizeof failure->words, "an error of mbedTLS");
#endif
#if MBEDTLS_VERSION_MAJOR >= 4
    if (words_of_status(error) != NULL) {
        (void)snprintf(failure->words, sizeof failure->words, "%s", words_of_status(error));
    }
#endif
#if defined(MBEDTLS_ERROR_C) && defined(MBEDTLS_X509_CRT_PARSE_C) &&                               \
    !defined(MBEDTLS_X509_REMOVE_INFO)
    if (error == MBEDTLS_ERR_X509_CERT_VERIFY_FAILED) {
        (void)mbedtls_x509_crt_verify_info(failure->certificate_faults,
                                           sizeof failure->certificate_faults, " ", flags);
    }
#endif
}

static void send_close_notify(tlscost_connection *self)
{
    /* Outside a region, a `tlscost_unbilled_*` function would turn callgrind's counting on. */
    mbedtls_ssl_set_bio(&self->ssl, self, tlscost_port_send, tlscost_port_receive, NULL);
    (void)mbedtls_ssl_close_notify(&self->ssl);
}

static int keep_session(tlscost_connection *self, bool *has_ticket)
{
#if defined(MBEDTLS_SSL_CLI_C)
    const int returned = tlscost_resumption_keep(self);
#else
    const int returned = MBEDTLS_ERR_SSL_FEATURE_UNAVAILABLE;
#endif
#if defined(TLSCOST_TAKES_TICKETS)
    *has_ticket = self->resumption.as.session.ticket_len > 0;
#else
    *has_ticket = false;
#endif
    return result_of(self, returned);
}

const tlscost_tls tlscost_linked_tls = {
    .library = &tlscost_linked_library,
    .most_bytes_sent = TLSCOST_MOST_BYTES_SENT,
    .prepare = prepare,
    .open_shared = tlscost_psa_make_store,
    .close_shared = tlscost_psa_stop,
    .suites = mbedtls_ssl_list_ciphersuites,
    .suite_name = mbedtls_ssl_get_ciphersuite_name,
    .find_suite = tlscost_find_suite,
    .suite_needs = tlscost_suite_needs,
    .curve_bits = curve_bits,
    .unsupported = tlscost_unsupported,
    .locate_functions = locate_functions,
    .function_name = function_name,
    .open = open_connection,
    .close = close_connection,
    .set_up = set_up,
    .step = step,
    .write = write_record,
    .read = read_record,
    .check_certificate = check_certificate,
    .step_name = tlscost_step_name,
    .peer_certificate = peer_certificate,
    .unread_bytes = unread_bytes,
    .explain = explain,
    .send_close_notify = send_close_notify,
    .keep_session = keep_session,
    .reopen = reopen,
};
