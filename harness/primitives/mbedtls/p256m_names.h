#ifndef TLSCOST_P256M_NAMES_H
#define TLSCOST_P256M_NAMES_H

#include <stddef.h>

#define p256_ecdh_shared_secret tlscost_p256_ecdh_shared_secret
#define p256_ecdsa_sign tlscost_p256_ecdsa_sign
#define p256_ecdsa_verify tlscost_p256_ecdsa_verify
#define p256_gen_keypair tlscost_p256_gen_keypair
#define p256_generate_random tlscost_p256_generate_random
#define p256_public_from_private tlscost_p256_public_from_private
#define p256_validate_privkey tlscost_p256_validate_privkey
#define p256_validate_pubkey tlscost_p256_validate_pubkey

/* Takes the place of PSA's generator. */
int tlscost_p256m_random(unsigned char *output, size_t size);

#endif
