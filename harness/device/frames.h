/* The serial protocol's lines, in both directions: `~tlscost JOB INDEX body *CRC`.
 * The CRC-32 covers all between the marker's space and the space before the star. */
#ifndef TLSCOST_FRAMES_H
#define TLSCOST_FRAMES_H

#include "board.h"

uint32_t tlscost_crc32(uint32_t crc, const void *bytes, size_t size);

/* Returns the body of an intact frame, or NULL. Changes `line`, which has no line ending. */
char *tlscost_frame_open(char *line, uint32_t *job);

/* The frames that follow belong to `job`, and count from 0. */
void tlscost_frames_begin(const tlscost_board *board, uint32_t job);

/* A tlscost_output_fn. */
void tlscost_frame_send(const char *line);

#endif
