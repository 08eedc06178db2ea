/* QEMU's mps2-an385 and mps2-an386. */
#define TIMERS 0x40000000U
#define FPGA_IO 0x40028000U
#define ALARM_LINE 9U
#define TIMER_HZ 25000000U
#define TICKS 16U
#define INSTRUCTIONS 5U

#include "mps2.h"
