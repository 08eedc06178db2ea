/* One SRAM, seen at two addresses: code runs at 0x40380000, and data is at 0x3fc80000.
 * The boot ROM uses what lies above 0x3fccae00 while it loads, so only the heap and the stack may
 * be there. It keeps its own variables above 0x3fcde710. */
ENTRY(_start)

CODE_BUS_OFFSET = 0x700000;
STACK_BYTES = 0x2800;

SECTIONS
{
    .text 0x40380000 : {
        KEEP(*(.text.start))
        *(.text .text.*)
        /* The processor fetches ahead. */
        . = ALIGN(16) + 16;
    }

    .data (. - CODE_BUS_OFFSET) : {
        *(.rodata .rodata.* .srodata .srodata.*)
        *(.data .data.*)
        __global_pointer$ = . + 0x800;
        *(.sdata .sdata.*)
        . = ALIGN(16);
    }
    ASSERT(. <= 0x3fccae00, "the code does not fit below the boot ROM's buffers")

    /* The C library keeps errno and its calendar in thread-local storage, all of it zeroed. */
    __bss_start = .;
    .tbss (NOLOAD) : ALIGN(16) {
        __tls_base = .;
        *(.tbss .tbss.*)
    }
    .tdata : { *(.tdata .tdata.*) }
    ASSERT(SIZEOF(.tdata) == 0, "nothing would initialise thread-local data")
    .bss (NOLOAD) : {
        . += SIZEOF(.tbss);
        *(.sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(16);
    }
    __bss_end = .;

    __heap_start = .;
    __stack = 0x3fcde710;
    __heap_end = __stack - STACK_BYTES;
    ASSERT(__heap_start < __heap_end, "the variables do not fit below the stack")

    /DISCARD/ : { *(.eh_frame .note .note.*) }
}
