/* What every program asks of wolfSSL, with or without TLS, and the hooks that wolfSSL calls. */
#include "hooks.h"

#include "core/pool.h"

#include <stdio.h>
#include <string.h>
#include <wolfssl/version.h>
#include <wolfssl/wolfcrypt/memory.h>
#include <wolfssl/wolfcrypt/random.h>

/* A macro that is not defined expands to its own name. */
#define TEXT_OF(macro) #macro
#define OPTION(name)                                                                               \
    {                                                                                              \
#name, TEXT_OF(name)                                                                       \
    }

static const struct {
    const char *name;
    const char *value;
} OPTIONS[] = {
    OPTION(ECC_TIMING_RESISTANT), OPTION(WC_RSA_BLINDING),     OPTION(WOLFSSL_ARMASM),
    OPTION(WOLFSSL_HAVE_MLKEM),   OPTION(WOLFSSL_HAVE_SP_ECC), OPTION(WOLFSSL_HAVE_SP_RSA),
    OPTION(WOLFSSL_SMALL_STACK),  OPTION(WOLFSSL_SP_SMALL),
};

static struct {
    void *(*allocate)(size_t count, size_t size);
    void (*release)(void *memory);
    time_t (*date)(time_t *copy);
    uint64_t (*uptime_ms)(void);
    tlscost_random_fn entropy;
    void *entropy_context;
} hooks;

static WC_RNG generator;

static void list_options(char *text, size_t capacity)
{
    (void)snprintf(text, capacity, " library_name=wolfssl");
    for (size_t i = 0; i < sizeof OPTIONS / sizeof *OPTIONS; i++) {
        const bool is_defined = strcmp(OPTIONS[i].value, OPTIONS[i].name) != 0;
        const size_t length = strlen(text);
        (void)snprintf(text + length, capacity - length, " %s=%s", OPTIONS[i].name,
                       is_defined ? OPTIONS[i].value : "-");
    }
}

void *tlscost_malloc(size_t size)
{
    return hooks.allocate(1, size);
}

void *tlscost_calloc(size_t count, size_t size)
{
    void *memory = hooks.allocate(count, size);
#if defined(TLSCOST_LIBRARY_USES_MALLOC)
    return memory == NULL ? NULL : memset(memory, 0, count * size);
#else
    return memory;
#endif
}

void tlscost_free(void *memory)
{
    hooks.release(memory);
}

/* It always moves the block. Each of the harness's heaps keeps a block's size as the pool does. */
static void *reallocate(void *memory, size_t size)
{
    void *moved = tlscost_malloc(size);
    if (moved != NULL && memory != NULL) {
        const size_t old_size = tlscost_pool_size(memory);
        memcpy(moved, memory, old_size < size ? old_size : size);
        tlscost_free(memory);
    }
    return moved;
}

static void use_allocator(void *(*allocate)(size_t count, size_t size), void (*release)(void *))
{
    hooks.allocate = allocate;
    hooks.release = release;
    (void)wolfSSL_SetAllocators(tlscost_malloc, release, reallocate);
}

static void use_clock(time_t (*date)(time_t *copy), uint64_t (*uptime_ms)(void))
{
    hooks.date = date;
    hooks.uptime_ms = uptime_ms;
}

const tlscost_library tlscost_linked_library = {"wolfSSL", LIBWOLFSSL_VERSION_STRING, list_options,
                                                use_allocator, use_clock};

time_t tlscost_wolfssl_time(time_t *copy)
{
    return hooks.date(copy);
}

/* USER_TICKS leaves these two to the application. A time of 0 would mean that the clock failed. */
word32 LowResTimer(void)
{
    return (word32)hooks.date(NULL);
}

#if defined(WOLFSSL_32BIT_MILLI_TIME)
typedef word32 milliseconds;
#else
typedef sword64 milliseconds;
#endif

milliseconds TimeNowInMilliseconds(void)
{
    return (milliseconds)(1 + (hooks.uptime_ms == NULL ? 0 : hooks.uptime_ms()));
}

void tlscost_seed_from(tlscost_random_fn entropy, void *context)
{
    hooks.entropy = entropy;
    hooks.entropy_context = context;
}

int tlscost_wolfssl_seed(unsigned char *output, unsigned size)
{
    return hooks.entropy == NULL ? -1 : hooks.entropy(hooks.entropy_context, output, size);
}

static bool seed(tlscost_random_fn entropy, void *context)
{
    tlscost_seed_from(entropy, context);
    return wc_InitRng(&generator) == 0;
}

static int draw(void *state, unsigned char *output, size_t size)
{
    return wc_RNG_GenerateBlock(state, output, (word32)size);
}

static void release(void)
{
    (void)wc_FreeRng(&generator);
}

const tlscost_drbg tlscost_linked_drbg = {&generator, seed, draw, release};
