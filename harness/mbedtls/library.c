/* What every program asks of mbedTLS, with or without TLS. */

/* Other headers would fill in defaults, which the host's listing of the options leaves out. */
#include <mbedtls/version.h>

/* A macro that is not defined expands to its own name. */
#define TEXT_OF(macro) #macro
#define VALUE_OF(macro) TEXT_OF(macro)
#define OPTION(name)                                                                               \
    {                                                                                              \
#name, VALUE_OF(MBEDTLS_##name)                                                            \
    }

static const struct {
    const char *name;
    const char *value;
} OPTIONS[] = {
    OPTION(AES_FEWER_TABLES),    OPTION(AES_ROM_TABLES),        OPTION(DEBUG_C),
    OPTION(ECDSA_DETERMINISTIC), OPTION(ECP_FIXED_POINT_OPTIM), OPTION(ECP_NIST_OPTIM),
    OPTION(ECP_RESTARTABLE),     OPTION(ECP_WINDOW_SIZE),       OPTION(HAVE_ASM),
    OPTION(HAVE_TIME_DATE),      OPTION(MPI_WINDOW_SIZE),       OPTION(SHA256_SMALLER),
    OPTION(SHA512_SMALLER),      OPTION(SSL_ENCRYPT_THEN_MAC),  OPTION(SSL_EXTENDED_MASTER_SECRET),
    OPTION(SSL_IN_CONTENT_LEN),  OPTION(SSL_OUT_CONTENT_LEN),
};

#include "compat.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t (*read_uptime_ms)(void);
static tlscost_generator generator;

static void list_options(char *text, size_t capacity)
{
    text[0] = '\0';
    for (size_t i = 0; i < sizeof OPTIONS / sizeof *OPTIONS; i++) {
        const char *value = OPTIONS[i].value;
        const bool is_defined = strncmp(value, "MBEDTLS_", strlen("MBEDTLS_")) != 0;
        const size_t length = strlen(text);
        (void)snprintf(text + length, capacity - length, " %s=%s", OPTIONS[i].name,
                       is_defined ? value : "-");
    }
}

#if defined(TLSCOST_INSTALLED)
static void *(*allocate_block)(size_t count, size_t size) = calloc;
static void (*release_block)(void *memory) = free;
static time_t (*read_date)(time_t *copy) = time;

void *tlscost_installed_calloc(size_t count, size_t size)
{
    return allocate_block(count, size);
}

void tlscost_installed_free(void *memory)
{
    release_block(memory);
}

time_t tlscost_installed_time(time_t *copy)
{
    return read_date(copy);
}
#endif

static void use_allocator(void *(*allocate)(size_t count, size_t size), void (*release)(void *))
{
#if defined(TLSCOST_INSTALLED)
    allocate_block = allocate;
    release_block = release;
#else
    (void)mbedtls_platform_set_calloc_free(allocate, release);
#endif
}

static void use_clock(time_t (*date)(time_t *copy), uint64_t (*uptime_ms)(void))
{
#if defined(TLSCOST_INSTALLED)
    read_date = date;
#elif defined(MBEDTLS_PLATFORM_TIME_ALT)
    (void)mbedtls_platform_set_time(date);
#endif
    (void)date;
    read_uptime_ms = uptime_ms;
}

/* A ticket's age is in TLS 1.3's ClientHello. ESP-IDF defines this function itself. */
#if defined(TLSCOST_INSTALLED) && defined(MBEDTLS_HAVE_TIME)
#define DEFINES_MS_TIME
#define mbedtls_ms_time wrapped_ms_time
mbedtls_ms_time_t wrapped_ms_time(void) __asm__("__wrap_mbedtls_ms_time");
#elif defined(MBEDTLS_PLATFORM_MS_TIME_ALT) && !defined(ESP_PLATFORM)
#define DEFINES_MS_TIME
#endif
#if defined(DEFINES_MS_TIME)
mbedtls_ms_time_t mbedtls_ms_time(void)
{
    return read_uptime_ms == NULL ? 0 : (mbedtls_ms_time_t)read_uptime_ms();
}
#endif

const tlscost_library tlscost_linked_library = {"mbedTLS", MBEDTLS_VERSION_STRING, list_options,
                                                use_allocator, use_clock};

void *tlscost_calloc(size_t count, size_t size)
{
    return mbedtls_calloc(count, size);
}

void *tlscost_malloc(size_t size)
{
    return mbedtls_calloc(1, size);
}

void tlscost_free(void *memory)
{
    mbedtls_free(memory);
}

static bool seed(tlscost_random_fn entropy, void *context)
{
    tlscost_generator_init(&generator);
    return tlscost_generator_seed(&generator, entropy, context) == 0;
}

static void release(void)
{
    tlscost_generator_free(&generator);
}

const tlscost_drbg tlscost_linked_drbg = {&generator, seed, tlscost_generator_draw, release};
