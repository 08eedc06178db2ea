/* All that the device program asks of a TLS library, with none of that library's types.
 *
 * A configuration may hold one peer only. The other then runs on a stand-in: a second mbedTLS with
 * its own copy of the harness, linked into one object whose only global symbol is its table. */
#ifndef TLSCOST_ENDPOINT_H
#define TLSCOST_ENDPOINT_H

#include "core/port.h"
#include "core/scenario.h"

#include <stdint.h>

typedef struct {
    void (*use_allocator)(void *(*allocate)(size_t count, size_t size), void (*release)(void *));
    /* Does what the library does only once, and sets its clock. */
    void (*prepare)(uint32_t time);
    /* Allocates PSA's store of keys if the scenario needs it, and frees it. */
    void (*open_store)(const tlscost_scenario *scenario);
    void (*close_store)(void);
    bool (*has_suite)(int id);
    const char *(*function_name)(uintptr_t address);

    /* It has a peer for each role. */
    void (*begin)(const tlscost_scenario *scenario, const tlscost_port *port,
                  const tlscost_meter *meter, unsigned char *chunk, size_t chunk_capacity);
    int (*run)(tlscost_role role);
    void (*report)(tlscost_role role, void (*output)(const char *line), int result);
    void (*end)(tlscost_role role);
} tlscost_endpoint;

extern const tlscost_endpoint tlscost_own_endpoint;

/* TLSCOST_STAND_IN is the role that the stand-in takes, if there is one. */
static inline const tlscost_endpoint *tlscost_endpoint_of(tlscost_role role)
{
#if defined(TLSCOST_STAND_IN)
    extern const tlscost_endpoint tlscost_stand_in_endpoint;
    if (role == TLSCOST_STAND_IN) {
        return &tlscost_stand_in_endpoint;
    }
#endif
    (void)role;
    return &tlscost_own_endpoint;
}

#endif
