/* What the harness asks of a platform. The harness itself knows no sockets, files or clocks. */
#ifndef TLSCOST_PORT_H
#define TLSCOST_PORT_H

#include <stdbool.h>
#include <stddef.h>

/* Curve operations that pause make many steps, and a device has no memory to spare otherwise. */
#if defined(TLSCOST_MANY_STEPS)
#define TLSCOST_MAX_REGIONS 1000
#else
#define TLSCOST_MAX_REGIONS 50
#endif

/* A peer's work is measured by region. Each handshake step has its own, in the order they ran,
 * and after them each transfer, or else each certificate of a user's chain. */
enum {
    TLSCOST_REGION_SETUP,
    TLSCOST_REGION_SEND,
    TLSCOST_REGION_RECEIVE,
    TLSCOST_REGION_FIRST_STEP
};

/* Why no bytes moved. */
enum {
    TLSCOST_WANT_READ = -1,
    TLSCOST_WANT_WRITE = -2,
    TLSCOST_END_OF_STREAM = -3,
    TLSCOST_TIMED_OUT = -4,
    TLSCOST_CONNECTION_RESET = -5
};

typedef int (*tlscost_work_fn)(void *argument);
/* Returns 0 if it has filled `output`. */
typedef int (*tlscost_random_fn)(void *context, unsigned char *output, size_t size);

typedef struct {
    void *context;
    /* Both return a byte count or one of the above. Either may block. */
    int (*send)(void *context, const unsigned char *data, size_t size);
    int (*receive)(void *context, unsigned char *data, size_t size);
    tlscost_random_fn entropy;
    /* Optional, for a port that cannot block: whether a whole record of data can go, or come, now.
     * Asking first keeps attempts that come to nothing out of a record's cost. */
    bool (*is_ready)(void *context, bool to_send);
    /* Optional: ends a first connection and opens a second. Without it, both use the same one. */
    int (*reconnect)(void *context);
} tlscost_port;

typedef struct {
    void *context;
    /* Runs `work`, adds its cost to `region`, and returns its result. */
    int (*measure)(void *context, unsigned region, tlscost_work_fn work, void *argument);
    /* Optional: these bracket the transport, which is no cost of TLS. */
    void (*pause)(void *context);
    void (*resume)(void *context);
    /* Forgets a first connection, so that only the one that resumes it is measured. */
    void (*restart)(void *context);
    /* Optional: the connection is over, so what follows must not raise its peaks of memory. */
    void (*seal)(void *context);
} tlscost_meter;

/* `event` is the meter's `pause` or `resume`. */
static inline void tlscost_notify(const tlscost_meter *meter, void (*event)(void *context))
{
    if (event != NULL) {
        event(meter->context);
    }
}

#endif
