#ifndef STAND_IN_FREERTOS_TASK_H
#define STAND_IN_FREERTOS_TASK_H

#include <freertos/FreeRTOS.h>

BaseType_t xTaskCreatePinnedToCore(void (*task)(void *), const char *name, uint32_t stack_bytes,
                                   void *argument, unsigned priority, void *handle, int core);

#endif
