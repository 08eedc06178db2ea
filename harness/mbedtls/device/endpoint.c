#include "device/endpoint.h"

#include "core/report.h"
#include "core/seeded.h"
#include "function_names.h"
#include "mbedtls/psa_state.h"
#include "mbedtls/setup.h"

static tlscost_peer peers[2];

static void use_allocator(void *(*allocate)(size_t count, size_t size), void (*release)(void *))
{
    (void)mbedtls_platform_set_calloc_free(allocate, release);
}

static void prepare(uint32_t time)
{
    (void)tlscost_prepare_library();
    tlscost_set_fixed_time((time_t)time);
#if defined(MBEDTLS_PLATFORM_TIME_ALT)
    (void)mbedtls_platform_set_time(tlscost_fixed_time);
#endif
}

static void open_store(const tlscost_scenario *scenario)
{
    if (tlscost_uses_psa(scenario)) {
        (void)tlscost_psa_make_store();
    }
}

static bool has_suite(int id)
{
    tlscost_needs needs;
    const int *listed = mbedtls_ssl_list_ciphersuites();
    while (*listed != 0 && *listed != id) {
        listed++;
    }
    return *listed != 0 && tlscost_suite_needs(id, NULL, &needs);
}

static void begin(const tlscost_scenario *scenario, const tlscost_port *port,
                  const tlscost_meter *meter, unsigned char *chunk, size_t chunk_capacity)
{
    tlscost_peer_init(&peers[scenario->role], scenario, port, meter, chunk, chunk_capacity);
}

static int run(tlscost_role role)
{
    return tlscost_peer_run(&peers[role]);
}

static void report(tlscost_role role, tlscost_output_fn output, int result)
{
    tlscost_report_peer(output, &peers[role], result);
}

static void end(tlscost_role role)
{
    tlscost_peer_free(&peers[role]);
}

const tlscost_endpoint tlscost_own_endpoint = {
    .use_allocator = use_allocator,
    .prepare = prepare,
    .open_store = open_store,
    .close_store = tlscost_psa_stop,
    .has_suite = has_suite,
    .function_name = tlscost_function_name,
    .begin = begin,
    .run = run,
    .report = report,
    .end = end,
};
