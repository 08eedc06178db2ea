#include "worker.h"

#include "cold_start.h"
#include "platform.h"
#include "program.h"

#include <errno.h>
#include <signal.h>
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

bool tlscost_serve_profiler(tlscost_role role)
{
    /* The lengths of paths and variables shift the stack, and with it a few counts. Undo that. */
    volatile char *gap = __builtin_alloca((uintptr_t)__builtin_frame_address(0) % PAGE_BYTES + 1);
    gap[0] = 0;
    const bool served = serve(role);
    return served && gap[0] == 0;
}
