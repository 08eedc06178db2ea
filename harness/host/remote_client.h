/* The client's connection to a user's server. Its entropy and its clock are always the real ones.
 */
#ifndef TLSCOST_VISIT_H
#define TLSCOST_VISIT_H

#include "core/port.h"
#include "options.h"

bool tlscost_visit(const tlscost_options *options, const tlscost_meter *meter);

#endif
