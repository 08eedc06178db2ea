/* Starts the application as the SDK would, on the process's own stack. */
#include "stub.h"

#include <assert.h>
#include <esp_app_desc.h>
#include <freertos/task.h>
#include <stdio.h>
#include <stdlib.h>

void app_main(void);

uint64_t stub_setting(const char *name)
{
    const char *text = getenv(name);
    assert(text != NULL);
    return strtoull(text, NULL, 10);
}

int esp_app_get_elf_sha256(char *text, size_t capacity)
{
    return snprintf(text, capacity, "%s", "0123456789abcdef0f1e2d3c4b5a6978");
}

BaseType_t xTaskCreatePinnedToCore(void (*task)(void *), const char *name, uint32_t stack_bytes,
                                   void *argument, unsigned priority, void *handle, int core)
{
    (void)name, (void)stack_bytes, (void)priority, (void)handle;
    assert(core >= 0 && core < portNUM_PROCESSORS);
    task(argument);
    abort(); /* as FreeRTOS does when a task returns */
}

int main(void)
{
    app_main();
}
