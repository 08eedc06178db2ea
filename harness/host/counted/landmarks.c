#include "landmarks.h"

/* clang-format off */
#define TEN(each, tens) \
    each(tens##0) each(tens##1) each(tens##2) each(tens##3) each(tens##4) \
    each(tens##5) each(tens##6) each(tens##7) each(tens##8) each(tens##9)
#define FIFTY(each, hundreds) \
    TEN(each, hundreds##0) TEN(each, hundreds##1) TEN(each, hundreds##2) TEN(each, hundreds##3) \
    TEN(each, hundreds##4)
#define HUNDRED(each, hundreds) \
    FIFTY(each, hundreds) TEN(each, hundreds##5) TEN(each, hundreds##6) TEN(each, hundreds##7) \
    TEN(each, hundreds##8) TEN(each, hundreds##9)
#if defined(TLSCOST_MANY_STEPS)
#define EVERY_REGION(each) \
    HUNDRED(each, 0) HUNDRED(each, 1) HUNDRED(each, 2) HUNDRED(each, 3) HUNDRED(each, 4) \
    HUNDRED(each, 5) HUNDRED(each, 6) HUNDRED(each, 7) HUNDRED(each, 8) HUNDRED(each, 9)
#else
#define EVERY_REGION(each) FIFTY(each, 0)
#endif

/* The assembly comment keeps the compiler from merging the copies, or leaving by a jump. */
#define LANDMARK(name) \
    static int name(tlscost_work_fn work, void *argument) \
    { \
        const int result = work(argument); \
        __asm__ volatile("/* " #name " */"); \
        return result; \
    }
#define DEFINE_REGION(number) LANDMARK(tlscost_region_##number)
#define DEFINE_REUSED(number) LANDMARK(tlscost_reused_##number)
#define REGION(number) tlscost_region_##number,
#define REUSED(number) tlscost_reused_##number,

EVERY_REGION(DEFINE_REGION)
FIFTY(DEFINE_REUSED, 0)

static int (*const REGIONS[TLSCOST_MAX_REGIONS])(tlscost_work_fn, void *) = {EVERY_REGION(REGION)};
int (*const TLSCOST_REUSED_LANDMARKS[TLSCOST_MAX_LANDMARKS])(tlscost_work_fn, void *) = {
    FIFTY(REUSED, 0)};
/* clang-format on */

int tlscost_in_region(void *context, unsigned region, tlscost_work_fn work, void *argument)
{
    (void)context;
    return REGIONS[region](work, argument);
}
