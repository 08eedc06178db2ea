/* What comes before a handshake: seeding, parsing credentials, creating the context. */
#ifndef TLSCOST_SETUP_H
#define TLSCOST_SETUP_H

/* Has mbedTLS fill the tables that it builds once per boot, so that no connection pays for them. */
int tlscost_prepare_library(void);

/* A tlscost_work_fn; the argument is a tlscost_peer. */
int tlscost_set_up(void *argument);

#endif
