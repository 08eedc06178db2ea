/* The primitives as a worker on the host. Each packet of its standard input is one command, and
 * the answer closes with `end`. It is linked twice: with PAPI, as TLSCOST_TIMED, and without. */
#include "device/request.h"
#include "host/cold_start.h"
#include "host/counted/landmarks.h"
#include "host/platform.h"
#include "host/timed/papi_counters.h"
#include "runner.h"

#include <string.h>
#include <unistd.h>

#define WATCHED_STACK_BYTES 262144
#define PAGE_BYTES 4096U

static unsigned char stored[4096] __attribute__((aligned(16)));
static const tlscost_store STORE = {stored, sizeof stored};

static void leave_unmetered(tlscost_heap *meter)
{
    (void)meter;
    tlscost_use_heap(NULL);
}

#if defined(TLSCOST_TIMED)

static tlscost_papi papi;

static bool start(const char *events)
{
    const bool is_open = tlscost_papi_open(&papi, events);
    tlscost_print("end\n");
    return is_open;
}

static const char *count(const char *command, tlscost_primitive_request *request)
{
    static tlscost_probes probes;
    if (tlscost_has_field(command, "fresh_states")) {
        request->operation = tlscost_on_fresh_states(request->operation, request->runs);
        if (request->operation == NULL) {
            return "too_large";
        }
    }
    tlscost_probes_init(&probes, tlscost_papi_read, &papi, papi.count);
    const tlscost_runner runner = {tlscost_probes_meter(&probes), leave_unmetered, 0,
                                   tlscost_print};
    if (tlscost_measure_operation(request, &runner) &&
        (!papi.broken || tlscost_fail("PAPI could not read its counters"))) {
        tlscost_report_spans(tlscost_print, &probes);
    }
    return NULL;
}

#else

static bool start(const char *events)
{
    (void)events;
    tlscost_print("end\n");
    return true;
}

static void start_cold(void *context)
{
    (void)context;
    tlscost_cold_start();
}

/* Does nothing, but callgrind is told to write its counts on entry. */
__attribute__((noinline)) static void tlscost_dump_counts(void)
{
    __asm__ volatile("nop");
}

static const char *count(const char *command, const tlscost_primitive_request *request)
{
    (void)command;
    const tlscost_meter meter = {.measure = tlscost_in_region, .restart = start_cold};
    if (tlscost_measure_operation(request,
                                  &(tlscost_runner){meter, leave_unmetered, 0, tlscost_print})) {
        tlscost_dump_counts();
    }
    return NULL;
}

#endif

static void carry_on(void *context)
{
    (void)context;
}

/* A request with checks gives the memory, and one without gives the counts. */
static const char *run(const char *command)
{
    tlscost_primitive_request request;
    const char *refusal = tlscost_read_primitive_request(command, STORE, &request);
    if (refusal == NULL && request.is_checked) {
        const tlscost_meter meter = {.measure = tlscost_in_region, .restart = carry_on};
        (void)tlscost_measure_operation(
            &request,
            &(tlscost_runner){meter, tlscost_use_heap, WATCHED_STACK_BYTES, tlscost_print});
    } else if (refusal == NULL) {
        refusal = count(command, &request);
    }
    return refusal;
}

__attribute__((noinline)) static void serve(void)
{
    static char command[1024];
    ssize_t size = 0;
    while ((size = read(STDIN_FILENO, command, sizeof command - 1)) > 0) {
        const char *refusal = NULL;
        command[size] = '\0';
        if (strcmp(command, "hello") == 0) {
            tlscost_list_operations(tlscost_print);
        } else if (strncmp(command, "load ", strlen("load ")) == 0) {
            refusal = tlscost_load_credentials(command, STORE);
        } else {
            refusal = run(command);
        }
        if (refusal != NULL) {
            tlscost_report(tlscost_print, "refused reason=%s", refusal);
        }
        tlscost_print("end\n");
    }
}

/* The first argument lists PAPI's events. */
int main(int count_of_arguments, char **arguments)
{
    /* The lengths of paths and variables shift the stack, and with it a few counts. Undo that. */
    volatile char *gap = __builtin_alloca((uintptr_t)__builtin_frame_address(0) % PAGE_BYTES + 1);
    gap[0] = 0;
    if (count_of_arguments < 2 || !start(arguments[1])) {
        return 1;
    }
    serve();
    return gap[0];
}
