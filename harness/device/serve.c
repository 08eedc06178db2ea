/* A device's main loop. Each command gets a response that closes with `end`. */
#include "board.h"
#include "frames.h"
#include "load.h"
#include "program.h"
#include "request.h"

#include <inttypes.h>
#include <string.h>

#define PROTOCOL_VERSION 1
#define LINE_CAPACITY 704
#define PROOF_ROUNDS 1000000

static const tlscost_board *device;
static tlscost_counter counter;
static tlscost_proof proof;

/* Every response with numbers in it starts with these lines. */
static void report_identity(void)
{
    char options[600] = "";
    tlscost_report(tlscost_frame_send,
                   "device protocol=%d chip=%s clock_hz=%" PRIu32 " library=%s accelerators=%s "
                   "firmware=%s build=%s compiler=%d.%d.%d optimisation=%s",
                   PROTOCOL_VERSION, device->chip, device->clock.clock_hz,
                   tlscost_linked_library.version, device->accelerators, device->firmware,
                   device->build, __GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__,
                   device->optimisation);
    tlscost_linked_library.list_options(options, sizeof options);
    tlscost_report(tlscost_frame_send, "options%s", options);
}

static void report_proof(const tlscost_proof *timed)
{
    const tlscost_decimal instructions = tlscost_in_decimal(2 * (uint64_t)timed->rounds);
    const tlscost_decimal counted = tlscost_in_decimal(timed->counted);
    const tlscost_decimal rough = tlscost_in_decimal(timed->rough);
    tlscost_report(tlscost_frame_send, "proof instructions=%s counted=%s rough=%s",
                   instructions.text, counted.text, rough.text);
}

static bool is_command(const char *command, const char *word)
{
    return strcspn(command, " ") == strlen(word) && strncmp(command, word, strlen(word)) == 0;
}

static const char *run(const char *command)
{
    const char *refusal = tlscost_program_read(command, device->store);
    if (refusal == NULL) {
        refusal = tlscost_load_prepare(command, device, &counter);
    }
    if (refusal == NULL) {
        /* With these, each response in a saved log can be read by itself. */
        tlscost_report(tlscost_frame_send, "%s", command);
        report_identity();
        report_proof(&proof);
        tlscost_load_report(tlscost_frame_send);
        tlscost_program_run(&counter, device->stack_bytes, tlscost_frame_send);
    }
    return refusal;
}

static const char *prove(const char *command)
{
    uint32_t rounds = 0;
    if (!tlscost_read_number(command, "rounds", &rounds) || rounds > 3U << 30U) {
        return "malformed";
    }
    tlscost_report(tlscost_frame_send, "%s", command);
    const tlscost_proof result = tlscost_counter_prove(&counter, rounds);
    report_proof(&result);
    return NULL;
}

static const char *weigh(const char *command)
{
    const char *refusal = tlscost_load_prepare(command, device, &counter);
    tlscost_load_report(tlscost_frame_send);
    return refusal;
}

static const char *hello(void)
{
    report_identity();
    report_proof(&proof);
    tlscost_program_list(tlscost_frame_send);
    return NULL;
}

/* Anything but an intact frame gets `idle`, which shows a person at a monitor that all is well. */
static void obey(char *line)
{
    uint32_t job = 0;
    const char *command = tlscost_frame_open(line, &job);
    tlscost_frames_begin(device, job);
    if (command == NULL) {
        tlscost_frame_send("idle");
        return;
    }
    const char *refusal = is_command(command, "hello") ? hello()
                          : is_command(command, "load")
                              ? tlscost_load_credentials(command, device->store)
                          : is_command(command, "run")   ? run(command)
                          : is_command(command, "prove") ? prove(command)
                          : is_command(command, "weigh") ? weigh(command)
                          : is_command(command, "ping")  ? NULL
                                                         : "unknown";
    if (refusal != NULL) {
        tlscost_report(tlscost_frame_send, "refused reason=%s", refusal);
    }
    tlscost_frame_send("end");
}

static void play_script(char *line)
{
    for (const char *rest = device->script; *rest != '\0'; rest += strspn(rest, "\r\n")) {
        const size_t length = strcspn(rest, "\r\n");
        const size_t kept = length < LINE_CAPACITY ? length : 0;
        memcpy(line, rest, kept);
        line[kept] = '\0';
        obey(line);
        rest += length;
    }
    tlscost_frames_begin(device, 0);
    tlscost_frame_send("idle message=the script has ended");
}

/* Drops what a line has beyond the capacity, which then fails its check. */
static bool read_line(char *line)
{
    size_t length = 0;
    int byte = device->read();
    for (; byte >= 0 && byte != '\n' && byte != '\r'; byte = device->read()) {
        if (byte != '\0' && length < LINE_CAPACITY - 1) {
            line[length++] = (char)byte;
        }
    }
    line[length] = '\0';
    return byte >= 0;
}

void tlscost_device_serve(const tlscost_board *board)
{
    static char line[LINE_CAPACITY];
    device = board;
    counter.clock = &board->clock;
    proof = tlscost_counter_prove(&counter, PROOF_ROUNDS);
    tlscost_frames_begin(board, 0);
    tlscost_frame_send(board->script != NULL ? "ready message=type start and Enter" : "ready");
    while (read_line(line)) {
        if (board->script != NULL && strcmp(line, "start") == 0) {
            play_script(line);
        } else {
            obey(line);
        }
    }
}

void tlscost_device_report_fault(uint32_t cause, uint32_t address)
{
    tlscost_report(tlscost_frame_send, "fault message=trap %" PRIu32 " at 0x%08" PRIx32, cause,
                   address);
}
