/* The published vectors that every library's operations are held to. Each KNOWN_* is the fields of
 * a tlscost_vector. */
#ifndef TLSCOST_VECTORS_H
#define TLSCOST_VECTORS_H

/* NIST SP 800-38A, F.1 and F.2; and SP 800-38B, for a message of one block. */
#define NIST_KEY_128 "2b7e151628aed2a6abf7158809cf4f3c"
#define NIST_KEY_192 "8e73b0f7da0e6452c810f32b809079e562f8ead2522c6b7b"
#define NIST_KEY_256 "603deb1015ca71be2b73aef0857d77811f352c073b6108d72d9810a30914dff4"
#define NIST_BLOCK "6bc1bee22e409f96e93d7e117393172a"
#define NIST_BLOCKS NIST_BLOCK "ae2d8a571e03ac9c9eb76fac45af8e51"
#define ECB_128 "3ad77bb40d7a3660a89ecaf32466ef97f5d3d58503b9699de785895a96fdbaaf"
#define ECB_192 "bd334f1d6e45f25ff712a214571fa5cc974104846d0ad3ad7734ecb3ecee4eef"
#define ECB_256 "f3eed1bdb5d2a03c064b5a7e3db181f8591ccb10d410ed26dc5ba74a31362870"
#define CBC_128 "7649abac8119b246cee98e9b12e9197d5086cb9b507219ee95db113a917678b2"
#define CBC_192 "4f021db243bc633d7178183a9fa071e8b4d9ada9ad7dedf4e5e738763f69145a"
#define CBC_256 "f58c4c04d6e5f1ba779eabfb5f7bfbd69cfc4e967edb808d679f777bc6702c7d"
#define CMAC_128 "070a16b46b4d4144f79bdd9dd04a287c"
#define CMAC_192 "9e99a7bf31e710900662f65e617c5184"
#define CMAC_256 "28a7023f452e8f82bd4bf28d8c37c35c"
#define KNOWN_ECB(bits) NIST_KEY_##bits, .input = NIST_BLOCKS, .output = ECB_##bits
#define KNOWN_ECB_BACKWARDS(bits) NIST_KEY_##bits, .input = ECB_##bits, .output = NIST_BLOCKS
#define KNOWN_CBC(bits)                                                                            \
    NIST_KEY_##bits, "000102030405060708090a0b0c0d0e0f", .input = NIST_BLOCKS, .output = CBC_##bits
#define KNOWN_CMAC(bits) NIST_KEY_##bits, .input = NIST_BLOCK, .output = CMAC_##bits

/* Test cases 4, 10 and 16 of McGrew and Viega's specification. */
#define GCM_KEY "feffe9928665731c6d6a8f9467308308"
#define GCM_INPUTS                                                                                 \
    "cafebabefacedbaddecaf888", "feedfacedeadbeeffeedfacedeadbeefabaddad2",                        \
        "d9313225f88406e5a55909c5aff5269a86a7a9531534f7da2e4c303d8a318a72"                         \
        "1c3c0c95956809532fcf0e2449a6b525b16aedf5aa0de657ba637b39"
#define KNOWN_GCM_128                                                                              \
    GCM_KEY, GCM_INPUTS,                                                                           \
        "42831ec2217774244b7221b784d0d49ce3aa212f2c02a4e035c17e2329aca12e21d514b25466931c"         \
        "7d8f6a5aac84aa051ba30b396a0aac973d58e091 5bc94fbc3221a5db94fae95ae7121a47"
#define KNOWN_GCM_192                                                                              \
    GCM_KEY "feffe9928665731c", GCM_INPUTS,                                                        \
        "3980ca0b3c00e841eb06fac4872a2757859e1ceaa6efd984628593b40ca1e19c7d773d00c144c525"         \
        "ac619d18c84a3f4718e2448b2fe324d9ccda2710 2519498e80f1478f37ba55bd6d27618c"
#define KNOWN_GCM_256                                                                              \
    GCM_KEY GCM_KEY, GCM_INPUTS,                                                                   \
        "522dc1f099567d07f47f37a32a84427d643a8cdcbfe5c0c97598a2bd2555d1aa8cb08e48590dbb3d"         \
        "a7b08b1056828838c5f61e6393ba7a0abcc9f662 76fc6ece0f4e1768cddf8853bb2d551b"

/* From NIST's variable-payload tests, at 24 bytes. */
#define KNOWN_CCM_128                                                                              \
    "43c1142877d9f450e12d7b6db47a85ba", "76becd9d27ca8a026215f32712",                              \
        "6a59aacadd416e465264c15e1a1e9bfa084687492710f9bda832e2571e468224",                        \
        "b506a6ba900c1147c806775324b36eb376aa01d4c3eef6f5",                                        \
        "14b14fe5b317411392861638ec383ae40ba95fefe34255dc 2ec067887114bc370281de6f00836ce4"
#define KNOWN_CCM_192                                                                              \
    "91f9d636a071c3aad1743137e0644a73de9e47bd76acd919", "1bf491ac320d660eb2dd45c6c3",              \
        "3bdfd7f18d2b6d0804d779f0679aaa2d7d32978c2df8015ae4b758d337be81dd",                        \
        "4eaf9384cad976f65f98042d561d760b5a787330dc658f6c",                                        \
        "635530cab14e3d0a135bb6eebb5829412676e6dd4995f99c b7e17f235bd660e7e17b2c65320e9fd4"
#define KNOWN_CCM_256                                                                              \
    "4ad98dbef0fb2a188b6c49a859c920967214b998435a00b93d931b5acecaf976",                            \
        "00d772b07788536b688ff2b84a",                                                              \
        "5f8b1400920891e8057639618183c9c847821c1aae79f2a90d75f114db21e975",                        \
        "9cea3b061e5c402d48497ea4948d75b8af7746d4e570c848",                                        \
        "f28ec535c2d834963c85814ec4173c0b8983dff8dc4a2d4e 0f73bfb28ad42aa8f75f549a93594dd4"

/* RFC 7539, 2.8.2. */
#define KNOWN_CHACHA20_POLY1305                                                                    \
    "808182838485868788898a8b8c8d8e8f909192939495969798999a9b9c9d9e9f",                            \
        "070000004041424344454647", "50515253c0c1c2c3c4c5c6c7",                                    \
        "4c616469657320616e642047656e746c656d656e206f662074686520636c617373206f6620273939"         \
        "3a204966204920636f756c64206f6666657220796f75206f6e6c79206f6e652074697020666f7220"         \
        "746865206675747572652c2073756e73637265656e20776f756c642062652069742e",                    \
        "d31a8d34648e60db7b86afbc53ef7ec2a4aded51296e08fea9e2b5a736ee62d63dbea45e8ca96712"         \
        "82fafb69da92728b1a71de0a9e060b2905d6a5b67ecd3b3692ddbd7f2d778b8c9803aee328091b58"         \
        "fab324e4fad675945585808b4831d7bc3ff4def08e4b7a9de576d26586cec64b6116"                     \
        " 1ae10b594f09e26a7e902ecbd0600691"

/* RFC 6229: the start of the stream of a 128-bit key. */
#define KNOWN_RC4                                                                                  \
    "0102030405060708090a0b0c0d0e0f10", .input = "00000000000000000000000000000000",               \
                                        .output = "9ac7cc9a609d1ef7b2932899cde41b97"

/* The digests of "abc" in RFC 1321 and FIPS 180. */
#define DIGEST_md5 "900150983cd24fb0d6963f7d28e17f72"
#define DIGEST_sha1 "a9993e364706816aba3e25717850c26c9cd0d89d"
#define DIGEST_sha256 "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"
#define DIGEST_sha384                                                                              \
    "cb00753f45a35e8bb5a03d699ac65007272c32ab0eded1631a8b605a43ff5bed"                             \
    "8086072ba1e7cc2358baeca134c825a7"
#define DIGEST_sha512                                                                              \
    "ddaf35a193617abacc417349ae20413112e6fa4e89a97ea20a9eeee64b55d39a"                             \
    "2192992a274fc1a836ba3c23a3feebbd454d4423643ce80e2a9ac94fa54ca49f"
#define KNOWN_HASH(name) .input = "616263", .output = DIGEST_##name

/* The first test case of RFC 2202 and RFC 4231. */
#define HMAC_SHORT_KEY "0b0b0b0b0b0b0b0b0b0b0b0b0b0b0b0b"
#define HMAC_KEY HMAC_SHORT_KEY "0b0b0b0b"
#define HMAC_VECTOR(key, tag) key, .input = "4869205468657265", .output = (tag)
#define KNOWN_HMAC_md5 HMAC_VECTOR(HMAC_SHORT_KEY, "9294727a3638bb1c13f48ef8158bfc9d")
#define KNOWN_HMAC_sha1 HMAC_VECTOR(HMAC_KEY, "b617318655057264e28bc0b6fb378c8ef146be00")
#define KNOWN_HMAC_sha256                                                                          \
    HMAC_VECTOR(HMAC_KEY, "b0344c61d8db38535ca8afceaf0bf12b881dc200c9833da726e9376c2e32cff7")
#define KNOWN_HMAC_sha384                                                                          \
    HMAC_VECTOR(HMAC_KEY, "afd03944d84895626b0825f4ab46907f15f9dadbe4101ec682aa034c7cebc59c"       \
                          "faea9ea9076ede7f4af152e8b2fa9cb6")
#define KNOWN_HMAC_sha512                                                                          \
    HMAC_VECTOR(HMAC_KEY, "87aa7cdea5ef619d4ff0b4241a1d6cb02379f4e2ce4ec2787ad0b30545e17cde"       \
                          "daa833b7d6b8a702038b274eaea3f4e4be9d914eeb61f1702e696c203a126854")

/* RFC 5903, 8.1: one side's scalar, the other's point, and their secret. */
#define P256_SCALAR "c88f01f510d9ac3f70a292daa2316de544e9aab8afe84049c62a9c57862d1433"
#define P256_POINT                                                                                 \
    "d12dfb5289c8d4f81208b70270398c342296970a0bccb74c736fc7554494bf63"                             \
    "56fbf3ca366cc23e8157854c13c58d6aac23f046ada30f8353e74f33039872ab"
#define P256_SECRET "d6840f6b42f6edafd13116e0e12565202fef8e9ece7dce03812464d04b9442de"
#define KNOWN_ECDH_P256 P256_SCALAR "04" P256_POINT, .output = P256_SECRET

/* RFC 7748, 6.1, in the same order. */
#define KNOWN_X25519                                                                               \
    "77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a"                             \
    "de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f",                            \
        .output = "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742"

#endif
