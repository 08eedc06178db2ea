/* GCM, CCM and ChaCha20-Poly1305, each with a tag of 16 bytes. */
#include "steps.h"

#if defined(MBEDTLS_AES_C) && defined(MBEDTLS_GCM_C)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/gcm.h>
#else
#include <mbedtls/gcm.h>
#endif

LIFE_OF(gcm)

static int set_gcm_key(void *gcm, tlscost_call *call)
{
    return mbedtls_gcm_setkey(gcm, MBEDTLS_CIPHER_ID_AES, call->key.bytes, key_bits(call));
}

PREPARE_WITH(prepare_gcm, start_gcm, set_gcm_key)

static int encrypt_gcm(void *gcm, tlscost_call *call)
{
    const size_t size = call->input.size;
    call->output_size = size + FULL_TAG_BYTES;
    return mbedtls_gcm_crypt_and_tag(gcm, MBEDTLS_GCM_ENCRYPT, size, call->nonce.bytes,
                                     call->nonce.size, call->associated.bytes,
                                     call->associated.size, call->input.bytes, call->output,
                                     FULL_TAG_BYTES, call->output + size);
}

static int decrypt_gcm(void *gcm, tlscost_call *call)
{
    const size_t size = call->output_size = call->input.size - FULL_TAG_BYTES;
    return mbedtls_gcm_auth_decrypt(gcm, size, call->nonce.bytes, call->nonce.size,
                                    call->associated.bytes, call->associated.size,
                                    call->input.bytes + size, FULL_TAG_BYTES, call->input.bytes,
                                    call->output);
}

/* Test cases 4, 10 and 16 of McGrew and Viega's specification. */
#define GCM_KEY "feffe9928665731c6d6a8f9467308308"
#define GCM(bits, key, output)                                                                     \
    KEYED_CIPHER(aes##bits##_gcm, gcm, key, "cafebabefacedbaddecaf888",                            \
                 "feedfacedeadbeeffeedfacedeadbeefabaddad2",                                       \
                 "d9313225f88406e5a55909c5aff5269a86a7a9531534f7da2e4c303d8a318a72"                \
                 "1c3c0c95956809532fcf0e2449a6b525b16aedf5aa0de657ba637b39",                       \
                 output)

GCM(128, GCM_KEY,
    "42831ec2217774244b7221b784d0d49ce3aa212f2c02a4e035c17e2329aca12e21d514b25466931c"
    "7d8f6a5aac84aa051ba30b396a0aac973d58e091 5bc94fbc3221a5db94fae95ae7121a47");
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
GCM(192, GCM_KEY "feffe9928665731c",
    "3980ca0b3c00e841eb06fac4872a2757859e1ceaa6efd984628593b40ca1e19c7d773d00c144c525"
    "ac619d18c84a3f4718e2448b2fe324d9ccda2710 2519498e80f1478f37ba55bd6d27618c");
GCM(256, GCM_KEY GCM_KEY,
    "522dc1f099567d07f47f37a32a84427d643a8cdcbfe5c0c97598a2bd2555d1aa8cb08e48590dbb3d"
    "a7b08b1056828838c5f61e6393ba7a0abcc9f662 76fc6ece0f4e1768cddf8853bb2d551b");
#endif
#endif

#if defined(MBEDTLS_AES_C) && defined(MBEDTLS_CCM_C)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/ccm.h>
#else
#include <mbedtls/ccm.h>
#endif

LIFE_OF(ccm)

static int set_ccm_key(void *ccm, tlscost_call *call)
{
    return mbedtls_ccm_setkey(ccm, MBEDTLS_CIPHER_ID_AES, call->key.bytes, key_bits(call));
}

PREPARE_WITH(prepare_ccm, start_ccm, set_ccm_key)

static int encrypt_ccm(void *ccm, tlscost_call *call)
{
    const size_t size = call->input.size;
    call->output_size = size + FULL_TAG_BYTES;
    return mbedtls_ccm_encrypt_and_tag(ccm, size, call->nonce.bytes, call->nonce.size,
                                       call->associated.bytes, call->associated.size,
                                       call->input.bytes, call->output, call->output + size,
                                       FULL_TAG_BYTES);
}

static int decrypt_ccm(void *ccm, tlscost_call *call)
{
    const size_t size = call->output_size = call->input.size - FULL_TAG_BYTES;
    return mbedtls_ccm_auth_decrypt(ccm, size, call->nonce.bytes, call->nonce.size,
                                    call->associated.bytes, call->associated.size,
                                    call->input.bytes, call->output, call->input.bytes + size,
                                    FULL_TAG_BYTES);
}

/* From NIST's variable-payload tests, at 24 bytes. */
KEYED_CIPHER(aes128_ccm, ccm, "43c1142877d9f450e12d7b6db47a85ba", "76becd9d27ca8a026215f32712",
             "6a59aacadd416e465264c15e1a1e9bfa084687492710f9bda832e2571e468224",
             "b506a6ba900c1147c806775324b36eb376aa01d4c3eef6f5",
             "14b14fe5b317411392861638ec383ae40ba95fefe34255dc 2ec067887114bc370281de6f00836ce4");
#if !defined(MBEDTLS_AES_ONLY_128_BIT_KEY_LENGTH)
KEYED_CIPHER(aes192_ccm, ccm, "91f9d636a071c3aad1743137e0644a73de9e47bd76acd919",
             "1bf491ac320d660eb2dd45c6c3",
             "3bdfd7f18d2b6d0804d779f0679aaa2d7d32978c2df8015ae4b758d337be81dd",
             "4eaf9384cad976f65f98042d561d760b5a787330dc658f6c",
             "635530cab14e3d0a135bb6eebb5829412676e6dd4995f99c b7e17f235bd660e7e17b2c65320e9fd4");
KEYED_CIPHER(aes256_ccm, ccm, "4ad98dbef0fb2a188b6c49a859c920967214b998435a00b93d931b5acecaf976",
             "00d772b07788536b688ff2b84a",
             "5f8b1400920891e8057639618183c9c847821c1aae79f2a90d75f114db21e975",
             "9cea3b061e5c402d48497ea4948d75b8af7746d4e570c848",
             "f28ec535c2d834963c85814ec4173c0b8983dff8dc4a2d4e 0f73bfb28ad42aa8f75f549a93594dd4");
#endif
#endif

#if defined(MBEDTLS_CHACHAPOLY_C)
#if MBEDTLS_VERSION_MAJOR >= 4
#include <mbedtls/private/chachapoly.h>
#else
#include <mbedtls/chachapoly.h>
#endif

LIFE_OF(chachapoly)

static int set_chachapoly_key(void *chachapoly, tlscost_call *call)
{
    return mbedtls_chachapoly_setkey(chachapoly, call->key.bytes);
}

PREPARE_WITH(prepare_chachapoly, start_chachapoly, set_chachapoly_key)

static int encrypt_chachapoly(void *chachapoly, tlscost_call *call)
{
    const size_t size = call->input.size;
    call->output_size = size + FULL_TAG_BYTES;
    return mbedtls_chachapoly_encrypt_and_tag(chachapoly, size, call->nonce.bytes,
                                              call->associated.bytes, call->associated.size,
                                              call->input.bytes, call->output, call->output + size);
}

static int decrypt_chachapoly(void *chachapoly, tlscost_call *call)
{
    const size_t size = call->output_size = call->input.size - FULL_TAG_BYTES;
    return mbedtls_chachapoly_auth_decrypt(
        chachapoly, size, call->nonce.bytes, call->associated.bytes, call->associated.size,
        call->input.bytes + size, call->input.bytes, call->output);
}

/* RFC 7539, 2.8.2. */
KEYED_CIPHER(chacha20_poly1305, chachapoly,
             "808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9f",
             "070000004041424344454647", "50515253c0c1c2c3c4c5c6c7",
             "4c616469657320616e642047656e746c656d656e206f662074686520636c617373206f6620273939"
             "3a204966204920636f756c64206f6666657220796f75206f6e6c79206f6e652074697020666f7220"
             "746865206675747572652c2073756e73637265656e20776f756c642062652069742e",
             "d31a8d34648e60db7b86afbc53ef7ec2a4aded51296e08fea9e2b5a736ee62d63dbea45e8ca96712"
             "82fafb69da92728b1a71de0a9e060b2905d6a5b67ecd3b3692ddbd7f2d778b8c9803aee328091b58"
             "fab324e4fad675945585808b4831d7bc3ff4def08e4b7a9de576d26586cec64b6116"
             " 1ae10b594f09e26a7e902ecbd0600691");
#endif
