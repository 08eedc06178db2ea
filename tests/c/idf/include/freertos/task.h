#ifndef STUB_FREERTOS_TASK_H
#define STUB_FREERTOS_TASK_H

#include <freertos/FreeRTOS.h>

BaseType_t xTaskCreatePinnedToCore(void (*task)(void *), const char *name, uint32_t stack_bytes,
                                   void *argument, unsigned priority, void *handle, int core);

#endif
