/* QEMU's mps2-an505. The core starts in the secure state, so these are the secure addresses. */
#define TIMERS 0x50000000U
#define FPGA_IO 0x50302000U
#define ALARM_LINE 4U
#define TIMER_HZ 20000000U
#define TICKS 64U
#define INSTRUCTIONS 25U

#include "mps2.h"
