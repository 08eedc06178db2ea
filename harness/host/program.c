#include "program.h"

#include "cold_start.h"
#include "core/report.h"
#include "platform.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_WORDS 64
#define PAGE_BYTES 4096U

static bool receive_job(tlscost_options *options, tlscost_role role)
{
    static char packet[4096];
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control;
    struct iovec part = {packet, sizeof packet - 1};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    const ssize_t size = recvmsg(STDIN_FILENO, &message, 0);
    if (size <= 0) {
        return false;
    }
    char *words[MAX_WORDS + 1] = {NULL};
    size_t count = 0;
    packet[size] = '\0';
    for (char *word = packet; word < packet + size && count < MAX_WORDS; word += strlen(word) + 1) {
        words[count++] = word;
    }
    if (!tlscost_parse_options(options, role, words, true)) {
        return false;
    }
    if (message.msg_controllen > 0) {
        memcpy(&options->connection, CMSG_DATA(&control.header), sizeof(int));
    }
    return options->connection >= 0 || options->suite_id == 0 || options->address != NULL;
}

static void run_job(const tlscost_options *options)
{
    /* The outcome travels in the job's lines. */
    if (strcmp(options->job, "idle") != 0) {
        (void)tlscost_run_job(options);
    }
    if (options->connection >= 0) {
        (void)close(options->connection);
    }
}

/* The child reads the job, so that this loop takes the same branches whatever the jobs are. */
static bool serve_in_forks(tlscost_role role)
{
    const pid_t parent = getpid();
    int status = 0;
    while (status == 0) {
        tlscost_print("end\n");
        const pid_t child = fork();
        if (child == 0) {
            tlscost_options options;
            if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent ||
                !receive_job(&options, role)) {
                _exit(1);
            }
            run_job(&options);
            _exit(0);
        }
        if (child < 0 || waitpid(child, &status, 0) < 0) {
            return tlscost_fail("cannot start a process: %s", strerror(errno));
        }
    }
    if (WIFSIGNALED(status)) {
        return tlscost_fail("crashed: %s", strsignal(WTERMSIG(status)));
    }
    return false;
}

__attribute__((noinline)) static bool serve(tlscost_role role)
{
    tlscost_options options;
    tlscost_use_clock(true);
    while (receive_job(&options, role)) {
        if (strcmp(options.job, "freeze") == 0) {
            tlscost_cold_start();
            return serve_in_forks(role);
        }
        run_job(&options);
        tlscost_print("end\n");
    }
    return true;
}

/* Takes jobs from the profiler, so that one start of Valgrind serves many test cases.
 *
 * Standard input is a packet socket. A packet holds a job's arguments, each closed by a NUL, and
 * may carry the socket to the other peer. Every job's output closes with an `end` line.
 * Jobs run in this process until one named `freeze`. That empties the simulated caches, and from
 * then on each job runs in a fork, so all start from the same state. */
static bool serve_profiler(tlscost_role role)
{
    /* The lengths of paths and variables shift the stack, and with it a few counts. Undo that. */
    volatile char *gap = __builtin_alloca((uintptr_t)__builtin_frame_address(0) % PAGE_BYTES + 1);
    gap[0] = 0;
    const bool served = serve(role);
    return served && gap[0] == 0;
}

static void list_suites(const tlscost_tls *tls)
{
    tlscost_needs needs;
    tlscost_report(tlscost_print, "library version=%s", tls->library->version);
    for (const int *id = tls->suites(); *id != 0; id++) {
        if (tls->suite_needs(*id, NULL, &needs)) {
            tlscost_report(tlscost_print, "suite id=%d name=%s", *id, tls->suite_name(*id));
        }
    }
}

int tlscost_host_main(tlscost_role role, int argc, char **argv)
{
    const tlscost_tls *tls = &tlscost_linked_tls;
    const char *only_argument = argc == 2 ? argv[1] : "";
    tlscost_options options;
    if (strcmp(only_argument, "--help") == 0 || strcmp(only_argument, "-h") == 0) {
        tlscost_print(tlscost_usage(role));
        return 0;
    }
    if (strcmp(only_argument, "--list") == 0) {
        list_suites(tls);
        return 0;
    }
    if (!tls->prepare()) {
        (void)tlscost_fail("%s cannot fill its tables", tls->library->name);
        return 1;
    }
    if (strcmp(only_argument, "--worker") == 0) {
        return serve_profiler(role) ? 0 : 1;
    }
    if (!tlscost_parse_options(&options, role, argv + 1, false)) {
        (void)fputs(tlscost_usage(role), stderr);
        return 2;
    }
    return tlscost_run_job(&options) ? 0 : 1;
}
