/* 3.x asks a platform without POSIX for a clock in milliseconds. Like the date, it stands still. */
#include "mbedtls/compat.h"

#if defined(MBEDTLS_PLATFORM_MS_TIME_ALT)
mbedtls_ms_time_t mbedtls_ms_time(void)
{
    return 0;
}
#endif
