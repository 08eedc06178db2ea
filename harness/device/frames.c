#include "frames.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MARKER "~tlscost "
#define TAIL_FORMAT " *%08" PRIx32
#define TAIL_LENGTH 10U

static const tlscost_board *writer;
static uint32_t current_job;
static unsigned next_index;

/* zlib's, a bit at a time, to spare the table. */
uint32_t tlscost_crc32(uint32_t crc, const void *bytes, size_t size)
{
    crc = ~crc;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const unsigned char *)bytes)[i];
        for (int bit = 0; bit < 8; bit++) {
            crc = (crc >> 1U) ^ (crc & 1U ? UINT32_C(0xEDB88320) : 0);
        }
    }
    return ~crc;
}

char *tlscost_frame_open(char *line, uint32_t *job)
{
    char tail[TAIL_LENGTH + 1];
    char *text = strstr(line, MARKER);
    if (text == NULL || strlen(text) < strlen(MARKER) + TAIL_LENGTH) {
        return NULL;
    }
    text += strlen(MARKER);
    const size_t length = strlen(text) - TAIL_LENGTH;
    (void)snprintf(tail, sizeof tail, TAIL_FORMAT, tlscost_crc32(0, text, length));
    if (strcmp(text + length, tail) != 0) {
        return NULL;
    }
    text[length] = '\0';
    const unsigned long number = strtoul(text, &text, 10);
    if (strncmp(text, " 0 ", 3) != 0) {
        return NULL;
    }
    *job = (uint32_t)number;
    return text + 3;
}

void tlscost_frames_begin(const tlscost_board *board, uint32_t job)
{
    writer = board;
    current_job = job;
    next_index = 0;
}

void tlscost_frame_send(const char *line)
{
    char head[sizeof MARKER "4294967295 4294967295 "];
    char tail[TAIL_LENGTH + sizeof "\r\n"];
    const size_t length = strcspn(line, "\n");
    (void)snprintf(head, sizeof head, MARKER "%" PRIu32 " %u ", current_job, next_index++);
    const uint32_t crc = tlscost_crc32(0, head + strlen(MARKER), strlen(head) - strlen(MARKER));
    (void)snprintf(tail, sizeof tail, TAIL_FORMAT "\r\n", tlscost_crc32(crc, line, length));
    writer->write(head, strlen(head));
    writer->write(line, length);
    writer->write(tail, strlen(tail));
}
