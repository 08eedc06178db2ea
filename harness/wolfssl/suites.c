#include "connection.h"

#include <ctype.h>
#include <string.h>

/* Only wolfSSL's own table has both the ids and the names, and it warns any outsider who reads it.
 */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

#define MOST_SUITES 200

/* By how wolfSSL's name for a suite begins, in the order of the variant's key exchanges. */
static const struct {
    const char *prefix;
    tlscost_needs needs;
} KEY_EXCHANGES[] = {
    [TLSCOST_ECDHE_ECDSA] = {"ECDHE-ECDSA-", {TLSCOST_KEY_EC, TLSCOST_KEY_EC, .ecdh = true}},
    [TLSCOST_ECDHE_RSA] = {"ECDHE-RSA-", {TLSCOST_KEY_RSA, TLSCOST_KEY_RSA, .ecdh = true}},
    [TLSCOST_ECDHE_PSK] = {"ECDHE-PSK-", {.psk = true, .ecdh = true}},
    [TLSCOST_PSK] = {"PSK-", {.psk = true}},
};

static int id_of(const CipherSuiteInfo *suite)
{
    return (int)((unsigned)suite->cipherSuite0 << 8U | suite->cipherSuite);
}

/* A suite's other spellings follow its first. */
static const CipherSuiteInfo *suite_with(int id)
{
    for (int i = 0; i < GetCipherNamesSize(); i++) {
        if (id_of(&GetCipherNames()[i]) == id) {
            return &GetCipherNames()[i];
        }
    }
    return NULL;
}

const char *tlscost_wolfssl_suite_name(int id)
{
    const CipherSuiteInfo *suite = suite_with(id);
    return suite == NULL ? NULL : suite->name;
}

static const char *iana_name(const CipherSuiteInfo *suite)
{
#if defined(NO_ERROR_STRINGS)
    return suite->name;
#else
    return suite->name_iana;
#endif
}

const char *tlscost_suite_name(int id)
{
    const CipherSuiteInfo *suite = suite_with(id);
    return suite == NULL ? "unknown" : iana_name(suite);
}

bool tlscost_suite_needs(int id, const tlscost_variant *variant, tlscost_needs *needs)
{
    const char *name = tlscost_wolfssl_suite_name(id);
    /* The suites of a draft of ChaCha20-Poly1305, and those of the SM ciphers, are not IANA's. */
    if (name == NULL || strstr(name, "-OLD") != NULL || strstr(name, "-SM") != NULL) {
        return false;
    }
    if (id == 0xD001) {
        return false;
    }
    if (tlscost_is_tls13_suite(id)) {
        *needs = KEY_EXCHANGES[variant == NULL ? 0 : variant->key_exchange].needs;
        return true;
    }
    for (size_t i = 0; i < sizeof KEY_EXCHANGES / sizeof *KEY_EXCHANGES; i++) {
        if (strncmp(name, KEY_EXCHANGES[i].prefix, strlen(KEY_EXCHANGES[i].prefix)) == 0) {
            *needs = KEY_EXCHANGES[i].needs;
            return true;
        }
    }
    return false;
}

static bool is_preferred(const char *name)
{
    return strstr(name, "GCM") != NULL || strstr(name, "CHACHA") != NULL;
}

/* A client offers them in this order, and wolfSSL's table is in none. */
const int *tlscost_suites(void)
{
    static int ids[MOST_SUITES + 1];
    size_t count = 0;
    for (int pass = 0; pass < 2; pass++) {
        for (int i = 0; i < GetCipherNamesSize() && count < MOST_SUITES; i++) {
            const CipherSuiteInfo *suite = &GetCipherNames()[i];
            if (suite_with(id_of(suite)) == suite && is_preferred(suite->name) == (pass == 0)) {
                ids[count++] = id_of(suite);
            }
        }
    }
    return ids;
}

static int plain(char letter)
{
    return letter == '_' ? '-' : toupper((unsigned char)letter);
}

static bool spells(const char *text, const char *name)
{
    while (*text != '\0' && plain(*text) == plain(*name)) {
        text++, name++;
    }
    return *text == *name;
}

int tlscost_find_suite(const char *text)
{
    for (int i = 0; i < GetCipherNamesSize(); i++) {
        const CipherSuiteInfo *suite = &GetCipherNames()[i];
        if (spells(text, suite->name) || spells(text, iana_name(suite))) {
            return id_of(suite);
        }
    }
    return 0;
}
