#include "landmarks.h"

/* clang-format off */
#define TEN(each, tens) \
    each(tens##0) each(tens##1) each(tens##2) each(tens##3) each(tens##4) \
    each(tens##5) each(tens##6) each(tens##7) each(tens##8) each(tens##9)
#define FORTY(each) TEN(each, 0) TEN(each, 1) TEN(each, 2) TEN(each, 3)

/* The assembly comment keeps the compiler from merging the copies, or leaving by a jump. */
#define LANDMARK(name) \
    static int name(tlscost_work_fn work, void *argument) \
    { \
        const int result = work(argument); \
        __asm__ volatile("/* " #name " */"); \
        return result; \
    }
#define DEFINE_BOTH(number) LANDMARK(tlscost_region_##number) LANDMARK(tlscost_reused_##number)
#define REGION(number) tlscost_region_##number,
#define REUSED(number) tlscost_reused_##number,

FORTY(DEFINE_BOTH)

static int (*const REGIONS[TLSCOST_MAX_REGIONS])(tlscost_work_fn, void *) = {FORTY(REGION)};
int (*const TLSCOST_REUSED_LANDMARKS[TLSCOST_MAX_LANDMARKS])(tlscost_work_fn, void *) = {
    FORTY(REUSED)};
/* clang-format on */

int tlscost_in_region(void *context, unsigned region, tlscost_work_fn work, void *argument)
{
    (void)context;
    return REGIONS[region](work, argument);
}
