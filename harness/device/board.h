/* What a board, or an emulated core, gives the device program. A port fills this in and calls
 * tlscost_device_serve. It also links one implementation of memory.h. */
#ifndef TLSCOST_BOARD_H
#define TLSCOST_BOARD_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    /* A counter that may wrap. So many ticks make so many cycles, or instructions. */
    uint32_t (*ticks)(void);
    unsigned tick_ratio[2];
    /* A second clock, scaled to the first one's ticks. It may be coarse, but must not wrap. */
    uint64_t (*rough_ticks)(void);
    /* A loop of two instructions, run `rounds` times, from 1. */
    void (*spin)(uint32_t rounds);
    uint32_t clock_hz; /* 0 where the counter counts instructions */
} tlscost_clock;

/* A periodic interrupt, whose handler calls tlscost_interrupt_work. Times are in the counter's
 * instructions or cycles, and multiples of TLSCOST_PERIOD_STEP. */
#define TLSCOST_PERIOD_STEP 100U
typedef struct {
    void (*start)(uint32_t first, uint32_t period);
    void (*stop)(void);
    /* An interrupt that falls due between these two waits for the second. */
    void (*hold)(void);
    void (*release)(void);
} tlscost_timer;

void tlscost_interrupt_work(void);

/* Where credentials are kept: on a word, and of whole words. */
typedef struct {
    unsigned char *bytes;
    size_t size;
} tlscost_store;

typedef struct {
    /* Each is one word. */
    const char *chip;
    const char *firmware;
    const char *build;        /* differs whenever the code does */
    const char *optimisation; /* the compiler's flag */
    const char *accelerators; /* with commas between them, or "none" */

    tlscost_clock clock;
    const tlscost_timer *timer; /* optional */
    tlscost_store store;
    size_t stack_bytes; /* how much is free below tlscost_device_serve, less 2 kB for printing */

    /* Waits for a byte. Negative at the end of the input, which a serial port never reaches. */
    int (*read)(void);
    /* Returns once the bytes are on their way, with no interrupt still to come for them. */
    void (*write)(const char *bytes, size_t size);

    /* Optional: commands, one to a line, that run when a person types `start`. */
    const char *script;
} tlscost_board;

/* Obeys commands until the input ends. */
void tlscost_device_serve(const tlscost_board *board);

/* For a trap handler. */
void tlscost_device_report_fault(uint32_t cause, uint32_t address);

#endif
