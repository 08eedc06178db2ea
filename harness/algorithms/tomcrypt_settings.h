/* LibTomCrypt as portable C, the same on every target, with only what the includer turns on. */
#ifndef TLSCOST_TOMCRYPT_SETTINGS_H
#define TLSCOST_TOMCRYPT_SETTINGS_H

#define LTC_SOURCE
#define LTC_NOTHING
#define LTC_NO_ASM
#define LTC_NO_FILE
#define LTC_NO_TEST
#define ARGTYPE 4 /* a null argument gives an error, not a signal */

#endif
