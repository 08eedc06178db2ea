/* The options of mbedTLS that move a cost. A build by an SDK can tell them in no other way. */
#ifndef TLSCOST_BUILD_OPTIONS_H
#define TLSCOST_BUILD_OPTIONS_H

#include <stddef.h>

/* Writes ` NAME=value` for each, with a dash for one that the configuration leaves unset. */
void tlscost_list_build_options(char *text, size_t capacity);

#endif
